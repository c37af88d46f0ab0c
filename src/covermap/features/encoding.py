"""Rating factors as users have them, binned once for every learner."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from covermap.utils.arrays import Bools, Floats, Ints, in_pandas, to_floats
from covermap.utils.errors import InputError
from covermap.utils.state import storable

MISSING = 0
NUMBER_BINS = 128  # finer than any tariff
LEVEL_BINS = 1000  # learners pool rarer levels; tables do not
EPOCH = pd.Timestamp("1970-01-01")
_BOOLEAN_TWINS = {"True": "1", "False": "0", "1": "True", "0": "False"}
# Evenly spaced normal scores give the tails, where intervals fail, finer bins than the middle.
_EDGE_QUANTILES = ndtr(np.linspace(-3.1, 3.1, NUMBER_BINS - 1))


def label(value: Any) -> str:
    """A level's name, the same whether a code was read as 7, 7.0 or "7"."""
    if isinstance(value, Decimal) and value.is_finite():
        return str(int(value)) if value == int(value) else label(float(value))
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)


@storable("category")
@dataclass(frozen=True, eq=False)
class Category:
    """Bin 0 is missing; then the commonest levels; the last bin takes rare and unseen ones."""

    name: str
    levels: list[str]

    @classmethod
    def learn(cls, name: str, column: pd.Series) -> Category:
        counts = column.value_counts()
        counts = counts[counts > 0]
        totals = counts.groupby([label(level) for level in counts.index]).sum()
        return cls(name, list(totals.sort_values(ascending=False, kind="stable").index))

    @property
    def n_bins(self) -> int:
        return min(len(self.levels), LEVEL_BINS) + 2

    def positions(self, column: pd.Series) -> Ints:
        """Each row's place in `levels`, from 1; 0 if missing, and one past the end if unseen."""
        codes, found = pd.factorize(column)
        own = {level: place for place, level in enumerate(self.levels, start=1)}
        known = {twin: own[level] for level, twin in _BOOLEAN_TWINS.items() if level in own} | own
        places = [known.get(label(level), len(own) + 1) for level in found]
        return np.array([*places, MISSING])[codes]

    def bins(self, column: pd.Series) -> Ints:
        return np.minimum(self.positions(column), self.n_bins - 1)

    def unfamiliar(self, column: pd.Series) -> Bools:
        return self.positions(column) > len(self.levels)


@storable("number")
@dataclass(frozen=True, eq=False)
class Number:
    """Bin 0 is missing; bin b holds edges[b-2] <= value < edges[b-1]. Dates count in days.

    Edges lie midway between observed values, so a change of unit moves no row to another bin.
    `centres` and `shares` give the mean value and the share of known values in bins 1 and up.
    """

    name: str
    unit: Literal["number", "date"]
    edges: Floats
    centres: Floats
    shares: Floats
    low: float
    high: float
    discrete: bool

    @classmethod
    def learn(cls, name: str, column: pd.Series, unit: Literal["number", "date"]) -> Number:
        values = _numbers(name, column, unit)
        values = np.sort(values[np.isfinite(values)])
        if not len(values):
            values = np.zeros(1)
        starts = np.flatnonzero(np.diff(values) > 1e-12 * np.abs(values[1:])) + 1
        discrete = len(starts) < NUMBER_BINS
        if not discrete:
            after = np.searchsorted(starts, _EDGE_QUANTILES * len(values))
            # The start before each quantile too gives a heavy tie, such as exposure 1, its own bin.
            tied = after[np.diff(starts, prepend=0, append=len(values))[after] > len(values) / 50]
            starts = starts[np.unique(np.clip([*after, *(tied - 1)], 0, len(starts) - 1))]
        counts = np.diff(starts, prepend=0, append=len(values))
        centres = np.add.reduceat(values, np.r_[0, starts]) / counts
        edges = (values[starts - 1] + values[starts]) / 2
        low, high = float(values[0]), float(values[-1])
        return cls(name, unit, edges, centres, counts / len(values), low, high, discrete)

    @property
    def n_bins(self) -> int:
        return len(self.edges) + 2

    def values(self, column: pd.Series) -> Floats:
        return _numbers(self.name, column, self.unit)

    def bins(self, column: pd.Series) -> Ints:
        return self.bins_of(self.values(column))

    def bins_of(self, values: Floats) -> Ints:
        return np.where(np.isnan(values), MISSING, np.searchsorted(self.edges, values, "right") + 1)

    def unfamiliar(self, column: pd.Series) -> Bools:
        values = self.values(column)
        return (values < self.low) | (values > self.high)

    def show(self, value: float) -> str:
        """The value as the user would write it."""
        if self.unit == "date":
            moment = str(np.datetime64(round(value * 86400), "s"))
            return moment.replace("T", " ").removesuffix(" 00:00:00")
        return np.format_float_positional(value, precision=10, fractional=False, trim="-")


Feature = Category | Number


def _numbers(name: str, column: pd.Series, unit: str) -> Floats:
    if unit == "number":
        return to_floats(f"Feature {name!r}", column)
    dates = pd.to_datetime(column, utc=column.dtype.kind != "M", format="ISO8601")
    dates = dates.dt.tz_localize(None)
    return ((dates - EPOCH) / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)


def _learn(name: str, column: pd.Series) -> Feature:
    match pd.api.types.infer_dtype(column):
        case "floating" | "integer" | "mixed-integer-float" | "decimal":
            return Number.learn(name, column, "number")
        case "datetime64" | "datetime" | "date":
            return Number.learn(name, column, "date")
    return Category.learn(name, column)


def as_frame(X: Any) -> pd.DataFrame:
    """X as a DataFrame whose column names are distinct text."""
    if isinstance(X, Features):
        return X.frame
    X = in_pandas(X)
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"X has two columns called {repeated!r}. Rename or drop one.")
    return frame


def index_of(X: Any) -> pd.Index:
    return X.index if isinstance(X, Features | pd.DataFrame | pd.Series) else pd.RangeIndex(len(X))


@storable("encoder")
@dataclass(frozen=True, eq=False)
class Encoder:
    """The bins of every feature. It is learnt from X alone, never from outcomes."""

    features: list[Feature]

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> Encoder:
        return cls([_learn(name, frame[name]) for name in frame.columns])

    def __eq__(self, other: object) -> bool:
        """A stored or copied encoder bins alike, so its rows need no binning again."""
        return isinstance(other, Encoder) and self._identity == other._identity

    @cached_property
    def _identity(self) -> list[tuple[Any, ...]]:
        return [
            (f.name, f.levels) if isinstance(f, Category) else (f.name, f.unit, f.edges.tobytes())
            for f in self.features
        ]

    def __getitem__(self, name: str) -> Feature:
        return self.features[self.names.index(name)]

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def require(self, frame: pd.DataFrame) -> None:
        if absent := [name for name in self.names if name not in frame.columns]:
            raise InputError(
                f"Missing feature column: {', '.join(map(repr, absent))}. "
                f"Supply every column that was used in fitting."
            )

    def encode(self, frame: pd.DataFrame) -> Features:
        """Bin the frame's columns, which are matched by name; others are ignored."""
        self.require(frame)
        bins = np.empty((len(frame), len(self.features)), np.uint16, order="F")
        for j, feature in enumerate(self.features):
            bins[:, j] = feature.bins(frame[feature.name])
        return Features(self, bins, frame)

    def unfamiliar(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For each row and feature: is the level unseen, or the value out of the known range?"""
        flags = {f.name: f.unfamiliar(frame[f.name]) for f in self.features}
        return pd.DataFrame(flags, index=frame.index)


@dataclass(frozen=True, eq=False)
class Features:
    """Binned rows. Every library call takes these in place of X, and then bins nothing again."""

    encoder: Encoder
    bins: Ints
    _source: pd.DataFrame = field(repr=False)
    _rows: Ints | None = field(default=None, repr=False)
    _derived: dict[str, Floats] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.bins)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows as the user gave them, and any derived columns."""
        given = self._source if self._rows is None else self._source.iloc[self._rows]
        if not self._derived:
            return given
        return pd.concat([given, pd.DataFrame(self._derived, index=given.index)], axis=1)

    @property
    def index(self) -> pd.Index:
        return self._source.index if self._rows is None else self._source.index[self._rows]

    def numbers(self, name: str) -> Floats:
        """One numeric feature's values, unbinned."""
        if name in self._derived:
            return self._derived[name]
        values = to_floats(f"Feature {name!r}", self._source[name])
        return values if self._rows is None else values[self._rows]

    def take(self, rows: Ints | Bools) -> Features:
        """The rows at these positions, or under this mask."""
        places = np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows, dtype=np.intp)
        in_source = places if self._rows is None else self._rows[places]
        bins = self.bins.T.take(places, axis=1).T
        derived = {name: values[places] for name, values in self._derived.items()}
        return Features(self.encoder, bins, self._source, in_source, derived)

    def with_number(self, feature: Number, values: Floats) -> Features:
        """These features and one more, such as the prediction."""
        if feature.name in self._source.columns or feature.name in self._derived:
            raise InputError(f"The column name {feature.name!r} is reserved. Rename it in X.")
        bins = np.vstack([self.bins.T, feature.bins_of(values).astype(np.uint16)]).T
        encoder = Encoder([*self.encoder.features, feature])
        derived = {feature.name: values}
        return replace(self, encoder=encoder, bins=bins, _derived=self._derived | derived)

    def beside(self, others: Features | None) -> Features:
        """These features, and those of the others that have another name."""
        if others is None:
            return self
        others = others.only(~np.isin(others.encoder.names, self.encoder.names))
        encoder = Encoder([*self.encoder.features, *others.encoder.features])
        added = {name: others.frame[name].array for name in others.encoder.names}
        frame = pd.concat([self.frame[self.encoder.names], pd.DataFrame(added, self.index)], axis=1)
        return Features(encoder, np.vstack([self.bins.T, others.bins.T]).T, frame)

    def only(self, columns: Bools) -> Features:
        """The features under this mask."""
        encoder = Encoder(list(compress(self.encoder.features, columns)))
        count = len(encoder.features)
        # Most often the last few are dropped, which needs no copy.
        bins = self.bins[:, :count] if np.all(columns[:count]) else self.bins[:, columns]
        return replace(self, encoder=encoder, bins=bins)


def learn_number(name: str, values: Floats) -> Number:
    """Bins for a derived column, to pass to `Features.with_number`."""
    return Number.learn(name, pd.Series(values, copy=False), "number")


def as_features(X: Any, encoder: Encoder | None = None) -> Features:
    """X binned by the given encoder, or by one learnt from X."""
    if isinstance(X, Features) and encoder in (None, X.encoder):
        return X
    X = in_pandas(X)
    frame = as_frame(X)
    if encoder is None and len(frame) == 0:
        raise InputError("X has no rows.")
    is_unnamed = not isinstance(X, Features | pd.DataFrame)
    if encoder and is_unnamed and frame.shape[1] != len(encoder.names):
        raise InputError(
            f"X has {frame.shape[1]} columns, but had {len(encoder.names)} in fitting."
        )
    return (encoder or Encoder.learn(frame)).encode(frame)
