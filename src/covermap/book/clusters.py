"""Which rows are no independent draws: those that share an id, and copies made by a join."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import sparse

from covermap.book.table import FEATURE
from covermap.utils.arrays import Floats, Ints
from covermap.utils.errors import InputError, name_rows
from covermap.utils.folds import as_clusters

# One id with this share of the rows, and this many times any other's, would make up a whole part.
DOMINANT_SHARE, DOMINANT_RATIO, MIN_DOMINANT = 0.05, 20, 50
COPIED_SHARE = 0.05  # of the claims, beyond chance. Real books reach 0.01
MAX_COPIES, MIN_COPIED = 30, 10  # a join makes a few copies of a row, and chance makes a few twins


def find_clusters(
    table: pd.DataFrame, id_name: str | None, vouched_for: Collection[str]
) -> tuple[Ints | None, list[str]]:
    """Each row's cluster, or None where every row stands alone; and notes for the user."""
    clusters = as_clusters(table.get("id"), table.index, fillers=True)
    notes = []
    if id_name:
        if id_name not in vouched_for:
            _refuse_dominant_id(table, clusters, id_name)
        alone = np.bincount(clusters)[clusters] == 1
        placeholders = table["id"][alone].dropna()
        if len(placeholders := placeholders[placeholders.duplicated(keep=False)]):
            notes.append(
                f"{len(placeholders):,} rows have a placeholder for an id, such as "
                f"{str(placeholders.iloc[0])!r}. Each counts as a policy of its own."
            )
    if (copies := _copies(table, clusters)) is not None:
        notes.append(
            f"{len(table) - copies.max() - 1:,} rows repeat another policy, as after "
            f"a join. Copies stay in one part and count once in every test, but sums of money "
            f"include them all: remove them if they are no real policies."
        )
        clusters = _joined(clusters, copies)
    return (clusters if clusters.max() + 1 < len(table) else None), notes


def _refuse_dominant_id(table: pd.DataFrame, clusters: Ints, id_name: str) -> None:
    sizes = np.bincount(clusters)
    is_large = sizes >= max(DOMINANT_SHARE * len(table), MIN_DOMINANT)
    usual = sizes[~is_large].max(initial=0)
    if usual and is_large.any() and sizes.max() >= DOMINANT_RATIO * usual:
        rows = table[clusters == sizes.argmax()]
        raise InputError(
            f"The id {str(rows['id'].iloc[0])!r} in {id_name!r} stands on {len(rows):,} rows "
            f"({name_rows(rows['row'])}), and the usual ones on at most {usual:,}. If it is a "
            f"placeholder, empty those cells. If it is one customer, list {id_name!r} in "
            f"book.vouched_for."
        )


def _copies(table: pd.DataFrame, clusters: Ints) -> Ints | None:
    """A code that copies share, or None where rows are alike only by chance or under one id."""
    known = [name for name in table if name.startswith(FEATURE) or name == "date"]
    y = table["y"].to_numpy()
    # Claims alone decide, and are few: most books are cleared without hashing every row.
    claims = np.flatnonzero(y != 0)
    known = _policy_columns(table[[*known, "y"]].iloc[claims])
    claim_cells = _codes(table[known].iloc[claims])
    twins = pd.DataFrame(
        {"cell": claim_cells, "y": y[claims], "id": clusters[claims]}
    ).drop_duplicates()
    if twins.duplicated(["cell", "y"], keep=False).sum() < max(
        MIN_COPIED, COPIED_SHARE * len(twins)
    ):
        return None
    cells = _codes(table[known])
    alike = _codes(pd.DataFrame({"cell": cells, "y": y}))
    sizes = np.bincount(alike)
    if (common := int(np.gcd.reduce(sizes))) > 1 and len(sizes) > MAX_COPIES:
        most = common
    elif _rare_amounts_repeat(twins) or _cells_agree(cells, alike, y):
        most = int(np.quantile(sizes[np.unique(alike[claims])], 0.99, method="higher"))
    else:
        return None
    # Rows without a claim may also be alike by chance. Any division of identical rows will do.
    turn = pd.Series(alike).groupby(alike).cumcount().to_numpy() // max(most, 2)
    return _codes(pd.DataFrame({"alike": alike, "turn": turn}))


def _rare_amounts_repeat(claims: pd.DataFrame) -> bool:
    """Do rare amounts recur with the same features, more often than if they were shuffled?"""
    rare = claims[claims.groupby("y")["y"].transform("size") <= MAX_COPIES]
    shuffled = rare.assign(y=rare["y"].sample(frac=1, random_state=0).to_numpy())
    seen, by_chance = (
        rows.duplicated(["cell", "y"], keep=False).sum() for rows in (rare, shuffled)
    )
    return bool(
        seen - by_chance > max(MIN_COPIED + 3 * np.sqrt(by_chance), COPIED_SHARE * len(claims))
    )


def _cells_agree(cells: Ints, alike: Ints, y: Floats) -> bool:
    """For counts: does a claim nearly always recur in the few rows that have its features?"""
    company = np.bincount(cells)[cells] - 1
    agreeing = np.bincount(alike)[alike] - 1
    claims = (y != 0) & (company > 0) & (company < MAX_COPIES)
    if claims.sum() < max(MIN_COPIED, COPIED_SHARE * np.count_nonzero(y)):
        return False
    same_count = pd.factorize(y)[0]
    by_chance = np.mean(np.bincount(same_count)[same_count][claims]) / len(y)
    return bool(np.mean(agreeing[claims] / company[claims]) > (2 + by_chance) / 3)


def _codes(columns: pd.DataFrame) -> Ints:
    return np.asarray(pd.factorize(pd.util.hash_pandas_object(columns, index=False))[0])


def _joined(first: Ints, second: Ints) -> Ints:
    """The coarsest clusters that keep both kinds together."""
    from scipy.sparse.csgraph import connected_components

    offset, size = first.max() + 1, first.max() + second.max() + 2
    links = sparse.coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return np.asarray(pd.factorize(connected_components(links, directed=False)[1][first])[0])


def _policy_columns(claims: pd.DataFrame) -> list[str]:
    """The columns that copies share. A join may add others, such as one row for each driver."""
    known = list(claims.columns.drop("y"))
    sizes = claims.groupby("y")["y"].transform("size")
    recurring = claims[(sizes > 1) & (sizes <= MAX_COPIES)]
    if len(recurring) < max(MIN_COPIED, COPIED_SHARE * len(claims)):
        return known
    shared = [name for name in known if recurring.duplicated(["y", name], keep=False).mean() > 0.9]
    # A fixed benefit recurs with its sum insured alone.
    return shared if len(shared) > max(len(known) / 2, 2) else known
