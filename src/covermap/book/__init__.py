"""From a book as it arrives to typed rows with parts and predictions."""

from covermap.book.cleaning import clean_book
from covermap.book.diagnostics import model_diagnostics
from covermap.book.draft import draft_environment
from covermap.book.drift import detect_drift
from covermap.book.policies import NewPolicies, prepare_policies
from covermap.book.predictions import fit_base_models, refit_base_models
from covermap.book.schema import BookSchema
from covermap.book.settings import BookSettings, SplitSettings
from covermap.book.splits import split_book
from covermap.book.stability import population_profile, population_stability
from covermap.book.table import Rows, rows_of
from covermap.models.base_models import BaseModels
from covermap.models.simulator import simulate_book
from covermap.reading.files import fingerprint, read_book, read_policies
from covermap.reading.settings import ReadingSettings

__all__ = [
    "BaseModels",
    "BookSchema",
    "BookSettings",
    "NewPolicies",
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
