"""Match the settings' column names to the book's, and refuse roles that contradict each other."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from covermap.book.settings import BookSettings, SplitSettings
from covermap.reading.columns import ColumnType, find_column
from covermap.utils.errors import InputError

_TYPES: dict[str, ColumnType] = {
    "book.target": "number",
    "book.exposure": "number",
    "book.premium": "number",
    "book.predictions": "number",
    "book.intervals": "number",
    "book.date": "date",
    "book.trained_on": "category",
    "split.column": "category",
    "book.categories": "category",
}
_ONLY_DESCRIBE = {"book.categories", "book.vouched_for"}


@dataclass(frozen=True, eq=False)
class Roles:
    """The columns in use, each under the first spelling that the settings gave it."""

    columns: dict[str, pd.Series]
    settings: dict[str, list[str]]  # by column: the settings that name it
    spellings: dict[str, str]

    def of(self, setting: str) -> list[str]:
        return [name for name in self.columns if setting in self.settings[name]]

    def one(self, setting: str) -> str | None:
        return next(iter(self.of(setting)), None)

    @property
    def types(self) -> dict[str, ColumnType]:
        return {name: _TYPES[setting] for setting in _TYPES for name in self.of(setting)}


def find_roles(raw: pd.DataFrame, book: BookSettings, split: SplitSettings) -> Roles:
    roles, first_spelling = Roles({}, {}, {}), dict[int, str]()
    for setting, names in _named(book, split).items():
        for given in filter(None, names):
            place = find_column(raw, given, setting)
            if place not in first_spelling and setting in _ONLY_DESCRIBE:
                continue
            name = roles.spellings[given] = first_spelling.setdefault(place, given)
            roles.columns[name] = raw.iloc[:, place]
            roles.settings.setdefault(name, []).append(setting)
    for name, settings in roles.settings.items():
        others = sorted(set(settings) - {"book.vouched_for"}, key=settings.index)
        has_two_types = len({_TYPES[setting] for setting in others if setting in _TYPES}) > 1
        if has_two_types or ("book.target" in others and len(others) > 1):
            raise InputError(f"Column {name!r} is in {' and '.join(others)}. Give it one role.")
    if split.how == "out_of_time" and not book.date:
        raise InputError("An out-of-time split needs dates. Name their column in book.date.")
    if split.immature_from and not book.date:
        raise InputError("split.immature_from needs dates. Name their column in book.date.")
    return roles


def columns_in_use(book: BookSettings, split: SplitSettings) -> list[str]:
    """Every column that the settings name."""
    return [name for names in _named(book, split).values() for name in names if name]


def _named(book: BookSettings, split: SplitSettings) -> dict[str, Iterable[str | None]]:
    return {
        "book.target": [book.target],
        "book.features": book.features,
        "book.groups": book.groups,
        "book.exposure": [book.exposure],
        "book.premium": [book.premium],
        "book.id": [book.id],
        "book.date": [book.date],
        "book.predictions": book.predictions.values(),
        "book.intervals": [end for i in book.intervals.values() for end in (i.lower, i.upper)],
        "book.trained_on": [book.trained_on],
        "split.column": [split.column],
        "book.categories": book.categories,
        "book.vouched_for": book.vouched_for,
    }
