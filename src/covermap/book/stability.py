"""Has the population moved since the previous refresh?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from covermap.book.table import Rows, whole_book
from covermap.features.bands import FixedBands
from covermap.reading.columns import type_of
from covermap.stats.stability import NO_FACTORS, SHIFTS, psi
from covermap.utils.arrays import Ints

MODERATE_PSI, LARGE_PSI = 0.1, 0.25  # the customary thresholds


def variables_of(rows: Rows) -> dict[str, pd.Series]:
    features = {str(name): column for name, column in rows.X_with_groups.items()}
    return features | dict(zip(NO_FACTORS, map(pd.Series, (rows.point, rows.y)), strict=True))


def population_profile(prepared: pd.DataFrame) -> pd.DataFrame:
    """The book's rows by band of each variable, for the next refresh to compare with."""
    tables = []
    for name, column in variables_of(whole_book(prepared)).items():
        bands = FixedBands.learn(column)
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
    now = variables_of(whole_book(prepared))
    counts = count_in_bands(previous_profile, now)
    shifts = {name: shift for name, *shift in shifts_from(previous_profile, counts)}
    found = [(name, *shifts.get(name, (np.nan, "new"))) for name in now]
    found += [
        (name, np.nan, "dropped")
        for name in previous_profile["variable"].unique()
        if name not in now
    ]
    return pd.DataFrame(found, columns=["variable", "psi", "reading"])


def count_in_bands(profile: pd.DataFrame, variables: dict[str, pd.Series]) -> dict[str, Ints]:
    """For each variable that the profile has with the same type, the rows in each of its bands."""
    counts = {}
    for name, old in profile.groupby("variable", sort=False):
        if name in variables and old["type"].iloc[0] == type_of(variables[str(name)]):
            bands = FixedBands(list(old["up_to"].dropna()), list(old["level"].dropna()))
            counts[str(name)] = bands.counts(variables[str(name)])
    return counts


def shifts_from(
    profile: pd.DataFrame, counts: Mapping[str, np.ndarray]
) -> list[tuple[str, float, str]]:
    """Each variable's name, its index and the reading. Chance alone gives about bands / rows."""
    found = []
    for name, old in profile.groupby("variable", sort=False)["n"]:
        if (now := counts.get(str(name))) is not None:
            index = psi(old.to_numpy(float), now.astype(float))
            by_chance = 3 * len(now) * (1 / now.sum() + 1 / old.sum())
            size = SHIFTS[int(index >= LARGE_PSI)]
            found.append(
                (str(name), index, size if index >= max(MODERATE_PSI, by_chance) else "stable")
            )
    return found
