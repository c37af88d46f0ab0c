"""From a book as it arrives to typed rows with parts and predictions."""

from covermap.book.base_models import BaseModels, fit_base_models, refit_base_models
from covermap.book.cleaning import clean_book
from covermap.book.diagnostics import model_diagnostics
from covermap.book.draft import draft_environment
from covermap.book.files import fingerprint, read_book, read_policies
from covermap.book.policies import Policies, prepare_policies
from covermap.book.population import detect_drift, population_profile, population_stability
from covermap.book.schema import BookSchema
from covermap.book.settings import BookSettings, ReadingSettings, SplitSettings
from covermap.book.simulator import simulate_book
from covermap.book.splits import split_book
from covermap.book.table import Rows, rows_of

__all__ = [
    "BaseModels",
    "BookSchema",
    "BookSettings",
    "Policies",
    "ReadingSettings",
    "Rows",
    "SplitSettings",
    "clean_book",
    "detect_drift",
    "draft_environment",
    "fingerprint",
    "fit_base_models",
    "model_diagnostics",
    "population_profile",
    "population_stability",
    "prepare_policies",
    "read_book",
    "read_policies",
    "refit_base_models",
    "rows_of",
    "simulate_book",
    "split_book",
]
