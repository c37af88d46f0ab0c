"""The largest and smallest books that a run takes."""

from covermap.core.errors import InputError

MOST_ROWS = 20_000_000
MOST_COLUMNS = 5_000
MOST_FEATURES = 500
MOST_LEVELS = 100_000
MOST_CSV_BYTES = 4 * 2**30
MOST_EXCEL_BYTES = 300 * 2**20
FEWEST_ROWS_IN_A_PART = 20


def check_limit(what: str, size: int, most: int, remedy: str) -> None:
    """Refuse a size past its limit. `what` has a place for the size."""
    if size > most:
        size_named = what.replace("{}", f"{size:,}")
        raise InputError(f"{size_named}, and the limit is {most:,}. {remedy}")


def check_shape(rows: int, columns: int) -> None:
    check_limit("The book has {} rows", rows, MOST_ROWS, "Use a sample of the policies.")
    check_limit("The book has {} columns", columns, MOST_COLUMNS, "Keep those that have a role.")
