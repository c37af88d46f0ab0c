"""Does the outcome grow with the exposure, as a total does?

Write E[y] ∝ exposure^b. In proportion, b = 1; real totals reach 0.4 to 0.9, since short policies
are the riskier ones. A rate has one less. Where there are zeros, b is the sum of two slopes, of the
chance of a claim and of its size, and the second is the sharper sign: about 0 for a total, and
about −1 for a rate, because the same claim is divided by a smaller exposure.
"""

import re
from dataclasses import dataclass

import numpy as np

from covermap.book.settings import BookSettings
from covermap.reading.columns import words_of
from covermap.stats.regression import fit_regression
from covermap.stats.target import LARGEST_TYPICAL_COUNT
from covermap.utils.arrays import Floats
from covermap.utils.errors import InputError
from covermap.utils.folds import sample

MIN_CLAIMS = 15  # for a slope
MAX_ROWS = 100_000  # fixes the slope within 0.05 at usual claim rates
MIN_SPREAD = 0.05  # of log exposure; with less, a rate and a total are nearly the same thing
CLEAR = 2.5  # standard errors
CAPPED_SHARE = 0.02  # of the claims, so that one huge claim sets no slope
ROUNDING = 0.02  # how far from a whole count a rounded frequency times a rounded exposure lands


@dataclass(frozen=True)
class Growth:
    """The slope b and its standard error; and the same for the size of a claim alone."""

    slope: float = np.nan
    error: float = np.nan
    size_slope: float = np.nan
    size_error: float = np.nan
    has_zeros: bool = False

    @property
    def is_clear(self) -> bool:
        """Outcomes clearly grow, at least as fast as the slowest real totals."""
        return self.slope > 0.3 and self.slope > CLEAR * self.error

    @property
    def is_absent(self) -> bool:
        """Outcomes clearly grow more slowly than any real total. Zeros blur the slope."""
        bound = self.slope + CLEAR * self.error
        return bound < 0.2 if self.has_zeros else self.slope < 0.25 and bound < 0.6

    @property
    def is_inverse(self) -> bool:
        """Claims are clearly the larger, the smaller the exposure."""
        return self.size_slope < -0.55 and self.size_slope + CLEAR * self.size_error < -0.1


def measure_growth(y: Floats, exposure: Floats) -> Growth:
    """Every comparison with the result is false where the rows can say nothing."""
    rows = sample(np.flatnonzero((y >= 0) & (exposure > 0)), MAX_ROWS, 0)
    y, log_exposure, claimed = y[rows], np.log(exposure[rows]), y[rows] > 0
    if claimed.sum() < MIN_CLAIMS or log_exposure[claimed].std() < MIN_SPREAD:
        return Growth()
    log_exposure -= log_exposure.mean()
    amounts, among_claims = y[claimed], [log_exposure[claimed]]
    if claimed.mean() > 0.95:
        # The mean of logs would rise for an average of more claims, though the mean does not.
        trend = np.exp(
            among_claims[0] * fit_regression(among_claims, np.log(amounts), power=0).coefficients[1]
        )
        capped = np.minimum(amounts, trend * np.quantile(amounts / trend, 1 - CAPPED_SHARE))
        size = fit_regression(among_claims, capped, power=2)
        slope = float(size.coefficients[1])
        error = float(size.errors[1])
        return Growth(slope, error, slope, error)
    size = fit_regression(among_claims, np.log(amounts), power=0)
    chance = fit_regression([log_exposure], claimed.astype(float), power=1)
    slope = size.coefficients[1] + chance.coefficients[1]
    error = np.hypot(size.errors[1], chance.errors[1])
    return Growth(slope, error, size.coefficients[1], size.errors[1], has_zeros=True)


def is_frequency(y: Floats, exposure: Floats) -> bool:
    """Whether y is no count, and y × exposure is one."""
    claims = y > 0
    fractional = y[claims] % 1 != 0
    counts = (y * exposure)[claims]
    return bool(
        fractional.sum() >= MIN_CLAIMS / 3 and _are_counts(counts) and not _are_counts(y[claims])
    )


def _are_counts(values: Floats) -> bool:
    whole = np.round(values)
    is_near = np.abs(values - whole) <= ROUNDING * np.minimum(whole, 5)
    return bool(np.median(whole) <= LARGEST_TYPICAL_COUNT and is_near.mean() > 0.98)


def sounds_like_rate(name: str) -> bool:
    """
    >>> [sounds_like_rate(name) for name in ("PurePremium", "avg_cost", "claim_freq", "damage")]
    [True, True, True, False]
    """
    pattern = r"\b(pure ?prem\w*|burn\w*|freq\w*|rate|per|average|avg|mean|severity|annual\w*)\b"
    return re.search(pattern, words_of(name)) is not None


def as_totals(rates: Floats, exposure: Floats) -> Floats:
    """Rates times exposure. Where those are counts but for rounding, the counts themselves."""
    totals = rates * exposure
    claims = totals[totals > 0]
    return np.round(totals) if len(claims) and _are_counts(claims) else totals


def check_basis(y: Floats, exposure: Floats, book: BookSettings) -> list[str]:
    """Refuse a target that contradicts its basis, and note one that only the user vouches for."""
    growth = measure_growth(y, exposure)
    target = repr(book.target)
    if book.target_basis == "rate":
        if growth.slope - CLEAR * growth.error > 0.5:
            raise InputError(
                f"book.target_basis is rate, but {target} grows with {book.exposure!r} as a total "
                f"does (to the power {growth.slope:.1f}). Set book.target_basis to total."
            )
        return [
            f"{target} is a rate. Intervals and quotes are rates too; widths, losses and sums of "
            f"money are of the rate times {book.exposure!r}."
        ]
    is_contradicted = growth.is_inverse or growth.is_absent or is_frequency(y, exposure)
    found = f"The target {target} does not grow with {book.exposure!r} as a total does"
    if book.target_basis == "total":
        return [f"{found}. It was taken for one, as book.target_basis says."] * bool(
            is_contradicted
        )
    if not is_contradicted:
        # Where the rows cannot tell, the name decides whether to ask.
        if (
            growth.is_clear
            or exposure.std() < MIN_SPREAD * exposure.mean()
            or not sounds_like_rate(str(book.target))
        ):
            return []
        found = f"The target {target} has the name of a rate, and too few claims to show its basis"
    raise InputError(
        f"{found}. If it is per unit of exposure, such as a pure premium, a frequency or an "
        f"average claim, set book.target_basis to rate. If it is the size of one claim, leave "
        f"book.exposure out. If it is a total after all, set book.target_basis to total."
    )
