"""The largest and smallest books that a run takes."""

from covermap.utils.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_FEATURES = 500
MAX_LEVELS = 100_000
MAX_CSV_BYTES = 4 * 2**30
MAX_EXCEL_BYTES = 300 * 2**20
MIN_ROWS_IN_A_PART = 20


def check_limit(what: str, size: int, most: int, remedy: str) -> None:
    """Refuse a size past its limit. `what` has a place for the size."""
    if size > most:
        size_named = what.replace("{}", f"{size:,}")
        raise InputError(f"{size_named}, and the limit is {most:,}. {remedy}")


def check_shape(rows: int, columns: int) -> None:
    check_limit("The book has {} rows", rows, MAX_ROWS, "Use a sample of the policies.")
    check_limit("The book has {} columns", columns, MAX_COLUMNS, "Keep those that have a role.")
