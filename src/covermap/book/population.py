"""Has the population moved: within a book, or since the previous refresh?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from covermap.book.columns import type_of
from covermap.book.table import Rows, rows_of
from covermap.core.arrays import Floats, Ints
from covermap.core.features import EPOCH
from covermap.core.folds import sample

LEVEL = 0.05
# The share of rows that must change band for a shift to matter. It bounds the change in coverage.
MATERIAL_SHIFT = {"residual": 0.01, "prediction": 0.05, "feature": 0.05}
QUANTILES = [0.05, *np.arange(1, 10) / 10, 0.95]
MOST_LEVELS, FEWEST_IN_A_BAND, MOST_SORTED = 20, 20, 200_000
MODERATE_PSI, LARGE_PSI = 0.1, 0.25
DRIFT_COLUMNS = {"variable": str, "role": str, "psi": float, "shift": float, "p_value": float}


@dataclass(frozen=True, eq=False)
class Drift:
    """One test for each variable, and whether the coverage guarantee is in doubt."""

    table: pd.DataFrame
    in_doubt: bool
    sentence: str


def detect_drift(prepared: pd.DataFrame) -> Drift:
    """Compare calibration with test: the champion's residuals, its predictions and each feature.

    A random split hides drift, so there the earlier half of those rows meets the later half.
    The tests are chi-squared, on one row for each id, with Holm's correction.
    """
    rows, later, between = _sides(prepared)
    tests = []
    if later is not None:
        # The chi-squared law needs independent rows.
        chosen = np.random.default_rng(0).permutation(len(rows))
        if rows.groups is not None:
            chosen = chosen[np.unique(rows.groups[chosen], return_index=True)[1]]
        rows, later = rows.take(np.sort(chosen)), later[np.sort(chosen)]
    if later is not None and min(later.sum(), (~later).sum()) >= FEWEST_IN_A_BAND:
        variables = [
            ("outcome against prediction", "residual", _residual_bands(rows)),
            ("prediction", "prediction", _bands(pd.Series(rows.point))),
            *((n, "feature", _bands(c)) for n, c in rows.X.items() if type_of(c) != "date"),
        ]
        tests = [(name, role, *_compare(bands, later)) for name, role, bands in variables]
    table = pd.DataFrame(tests, columns=list(DRIFT_COLUMNS)).astype(DRIFT_COLUMNS)
    ordered = table["p_value"].sort_values()
    table["p_adjusted"] = (ordered * np.arange(len(table), 0, -1)).cummax().clip(upper=1)
    material = table["shift"] >= table["role"].map(MATERIAL_SHIFT).astype(float)
    table["drifted"] = (table["p_adjusted"] < LEVEL) & material
    drifted = list(table["variable"][table["drifted"]])
    if table.empty:
        sentence = "Drift was not tested: it needs book.date, and rows from different dates."
    elif drifted:
        named = ", ".join(drifted[:5]) + (f" and {len(drifted) - 5} more" * (len(drifted) > 5))
        sentence = (
            f"There is drift between {between} ({named}), so the coverage guarantee is in doubt "
            f"for new policies."
        )
    else:
        sentence = f"No material drift was found between {between}."
    return Drift(table, bool(drifted), sentence)


def _sides(prepared: pd.DataFrame) -> tuple[Rows, np.ndarray | None, str]:
    rows = rows_of(prepared, "calibration", "test")
    is_test = np.isin(rows.row, rows_of(prepared, "test").row)
    if "given_part" in prepared or _is_out_of_time(rows, is_test):
        return rows, is_test, "the calibration and test rows"
    if rows.date is None or rows.date.nunique() < 2:
        return rows, None, ""
    rows = rows.take(rows.date.notna().to_numpy())
    assert rows.date is not None
    middle = rows.date.quantile(0.5, interpolation="lower")
    later = rows.date > middle if middle < rows.date.max() else rows.date == middle
    return rows, later.to_numpy(), "the book's earlier and later policies"


def _is_out_of_time(rows: Rows, is_test: np.ndarray) -> bool:
    if rows.date is None:
        return False
    last = rows.date if rows.groups is None else rows.date.groupby(rows.groups).transform("max")
    return bool(last[is_test].min() > last[~is_test].max())


def _residual_bands(rows: Rows) -> Ints:
    """Bands of outcome over prediction, with the zeros in one of their own."""
    is_relative = np.all(rows.point > 0)
    residuals = rows.y / rows.point if is_relative else rows.y - rows.point
    return _bands(pd.Series(np.where(rows.y == 0, np.nan, residuals)))


def _bands(column: pd.Series) -> Ints:
    return _Bands.learn(column).codes(column)


def _compare(bands: Ints, later: np.ndarray) -> tuple[float, float, float]:
    """The stability index, the total variation distance, and the p-value."""
    counts = np.array(
        [np.bincount(bands[side], minlength=bands.max() + 1) for side in (~later, later)]
    )
    counts = counts[:, counts.sum(axis=0) > 0]
    shares = counts / counts.sum(axis=1, keepdims=True)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    usable = expected.min(axis=0) >= 3
    statistic = np.sum(((counts - expected) ** 2 / expected)[:, usable])
    freedom = usable.sum() - usable.all()
    p_value = float(chdtrc(freedom, statistic)) if freedom else 1.0
    return _psi(*counts), float(np.abs(shares[0] - shares[1]).sum() / 2), p_value


def _psi(before: Floats, now: Floats) -> float:
    """Σ (p − q) log(p / q) over bands, with half a row in each band that only one side has."""
    used = (before > 0) | (now > 0)
    p, q = (np.maximum(counts[used], 0.5) / counts.sum() for counts in (before, now))
    return float((p - q) @ np.log(p / q))


@dataclass(frozen=True, eq=False)
class _Bands:
    """Band 0 is missing. Then a number's bands end at `edges`, or the commonest `levels` each
    have one. The last band takes the rest."""

    edges: list[float]
    levels: list[str]

    @classmethod
    def learn(cls, column: pd.Series) -> "_Bands":
        if type_of(column) == "category":
            counts = column.value_counts().head(MOST_LEVELS)
            return cls([], list(counts.index[counts >= FEWEST_IN_A_BAND]))
        values = _numbers(column)
        values = values[sample(np.flatnonzero(np.isfinite(values)), MOST_SORTED, 0)]
        if not len(values):
            return cls([], [])
        quantiles = QUANTILES if len(values) >= 20 * FEWEST_IN_A_BAND else [0.25, 0.5, 0.75]
        edges = np.quantile(values, quantiles, method="lower")
        # An edge just below the top value keeps a heavy tie there, such as exposure 1, apart.
        below_top = values[values < edges[-1]].max(initial=-np.inf)
        edges[edges == values.max()] = below_top if np.isfinite(below_top) else edges[-1]
        return cls(np.unique(edges).tolist(), [])

    def codes(self, column: pd.Series) -> Ints:
        if type_of(column) == "category":
            column = column.astype("category")  # Parquet forgets the type of one with no levels
            places = pd.Index(self.levels).get_indexer(column.cat.categories)
            by_level = np.where(places < 0, len(self.levels), places) + 1
            return np.asarray(np.append(by_level, 0)[column.cat.codes.to_numpy()])
        values = _numbers(column)
        return np.where(np.isnan(values), 0, np.searchsorted(self.edges, values) + 1)

    def counts(self, column: pd.Series) -> Ints:
        return np.bincount(self.codes(column), minlength=len(self.edges) + len(self.levels) + 2)


def _numbers(column: pd.Series) -> Floats:
    if type_of(column) == "date":
        column = (column - EPOCH) / pd.Timedelta(days=1)
    return column.to_numpy(float)


def _variables(prepared: pd.DataFrame) -> dict[str, pd.Series]:
    rows = Rows(prepared, np.arange(len(prepared)))
    features = {str(name): column for name, column in rows.X_with_groups.items()}
    return features | {"(prediction)": pd.Series(rows.point), "(outcome)": pd.Series(rows.y)}


def population_profile(prepared: pd.DataFrame) -> pd.DataFrame:
    """The book's rows by band of each variable, for the next refresh to compare with."""
    tables = []
    for name, column in _variables(prepared).items():
        bands = _Bands.learn(column)
        counts = bands.counts(column)
        table = pd.DataFrame({"variable": name, "type": type_of(column), "n": counts})
        table["band"] = table.index
        for key, values, dtype in (
            ("up_to", bands.edges, float),
            ("level", bands.levels, "string"),
        ):
            table[key] = pd.Series(values, index=range(1, len(values) + 1), dtype=dtype)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def population_stability(previous_profile: pd.DataFrame, prepared: pd.DataFrame) -> pd.DataFrame:
    """Each variable's population stability index, on the previous refresh's bands."""
    now, before = _variables(prepared), dict(list(previous_profile.groupby("variable", sort=False)))
    found = []
    for name, column in now.items():
        old = before.get(name)
        if old is None or old["type"].iloc[0] != type_of(column):
            found.append((name, np.nan, "new"))
            continue
        bands = _Bands(list(old["up_to"].dropna()), list(old["level"].dropna()))
        psi = _psi(old["n"].to_numpy(float), bands.counts(column).astype(float))
        size = "large shift" if psi >= LARGE_PSI else "moderate shift"
        found.append((name, psi, size if psi >= MODERATE_PSI else "stable"))
    found += [(str(name), np.nan, "dropped") for name in before if name not in now]
    return pd.DataFrame(found, columns=["variable", "psi", "reading"])
