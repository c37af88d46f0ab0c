"""The monitor's tests, whose chance of a false alarm holds over any number of looks.

Each is an e-value (see `stats.e_values`) for one kind of event in one segment, mixed over the month
in which a change began. The tests share the level. Each allows a tolerance, for what is too small
to matter and for the luck of the refresh's own calibration, since a large file would detect both.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from covermap.monitoring.watchlist import WHOLE
from covermap.stats.e_values import start_weights, too_high, too_many
from covermap.stats.target import TargetKind
from covermap.utils.arrays import Bools, Floats

FALSE_ALARMS = 0.05
WHOLE_BOOK_SHARE = 0.6  # of the level; the segments share the rest
# Too small to matter on the whole book: so many more breaches or claims, and claims this many
# standard deviations larger. The refresh's law is less sure of a segment, which gets more.
BREACHES, CLAIMS, SIZES, IN_A_SEGMENT = 0.1, 0.05, 0.03, 3
# Frequency and size offset each other where each is this many standard errors out. Then either
# counts only where their net effect is as clear as any alarm must be.
Z_OFFSET, Z_NET = 1.0, 3.0
CALIBRATION_ERRORS = 1.5  # standard errors of the refresh's own calibration
MIN_BREACH_SHARE = 0.25  # of α, on each side: the share that recoveries may use


@dataclass(frozen=True, eq=False)
class Test:
    """One kind of event. The arrays go by first month and segment, and run to the last month."""

    what: str
    level: float | None
    seen: Floats
    expected: Floats
    log_e: Floats


@dataclass(frozen=True)
class Alarm:
    what: str
    level: float | None
    segment: int
    start: int
    seen: float
    expected: float
    strength: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """`sums` go by month and segment. `n_calibrating` rows calibrated the refresh."""

    sums: dict[str, Floats]
    levels: list[float]
    kind: TargetKind
    n_calibrating: int
    design_effect: float

    def _since(self, name: str) -> Floats:
        """From each month onwards, in independent rows' worth."""
        return np.cumsum(self.sums[name][::-1], axis=0)[::-1] / self.design_effect

    def _tolerance(self, base: float, expected: Floats) -> Floats:
        """By segment. `expected` gives how many such events the calibration rows held."""
        events = expected[0] / self._since("n")[0, WHOLE] * self.n_calibrating / self.design_effect
        is_whole = np.arange(len(events)) == WHOLE
        return base * np.where(is_whole, 1, IN_A_SEGMENT) + CALIBRATION_ERRORS / np.sqrt(
            events + 1e-9
        )

    def _count(self, what: str, level: float | None, sign: int) -> Test:
        name = what if level is None else f"{what} {level}"
        n = self._since("n")
        seen = self._since(name)
        expected = self._since(f"expected_{name}")
        allowed = (
            expected if level is None else np.maximum(expected, MIN_BREACH_SHARE * (1 - level) * n)
        )
        allowed = (
            allowed * (1 + self._tolerance(CLAIMS if level is None else BREACHES, allowed)) ** sign
        )
        what = what if sign > 0 else f"fewer {what}"
        return Test(what, level, seen, expected, too_many(seen, allowed, n, sign))

    def _sizes(self, sign: int) -> Test:
        claims = self._since("claims")
        tolerance = self._tolerance(SIZES, self._since("expected_claims"))
        log_e = too_high(sign * self._since("scores") - tolerance * claims, claims)
        return Test(
            "larger" if sign > 0 else "smaller",
            None,
            self._since("actual"),
            self._since("expected"),
            log_e,
        )

    def _of_claims(self, sign: int) -> list[Test]:
        """A count has no size, and a severity no frequency."""
        frequency = [self._count("claims", None, sign)] if self.kind in ("cost", "count") else []
        tests = frequency + ([self._sizes(sign)] if self.kind != "count" else [])
        if self.kind == "cost" and self._offset_each_other():
            counts = self._net_is_clear(sign)
            tests = [replace(test, log_e=np.where(counts, test.log_e, -np.inf)) for test in tests]
        return tests

    def _offset_each_other(self) -> bool:
        """Whether the whole book has fewer claims but larger ones, or the reverse.

        That is how a rate rise looks, since the law reads a higher price partly as more claims.
        """
        claims, expected, scores = (
            self._since(name)[0, WHOLE] for name in ("claims", "expected_claims", "scores")
        )
        z = np.array([claims - expected, scores]) / np.sqrt(expected + 1)
        return bool(z.prod() < 0 and np.abs(z).min() > Z_OFFSET)

    def _net_is_clear(self, sign: int) -> Bools:
        """Whether log frequency + log size has clearly moved."""
        claims = self._since("claims") + 0.5
        net = np.log(claims / (self._since("expected_claims") + 0.5))
        net += self._since("log_sizes") / claims
        error = np.sqrt(claims + self._since("spreads")) / claims
        tolerance = self._tolerance(CLAIMS, self._since("expected_claims"))
        return np.asarray(sign * net > tolerance + Z_NET * error)

    def high(self) -> list[Test]:
        return [*(self._count("above", level, 1) for level in self.levels), *self._of_claims(1)]

    def below(self) -> list[Test]:
        return [self._count("below", level, 1) for level in self.levels]

    def low(self) -> list[Test]:
        """What claims that are still coming in would show."""
        return self._of_claims(-1)


def raise_alarms(tests: list[Test], *, whole_only: bool = False) -> list[Alarm]:
    """At most one for each test, strongest first: where its evidence is greatest."""
    alarms = []
    for test in tests:
        months, segments = test.log_e.shape
        weighted = test.log_e + np.log(start_weights(months))[:, None]
        log_e = logsumexp(weighted, axis=0)
        shares = np.full(segments, (1 - WHOLE_BOOK_SHARE) / max(segments - 1, 1))
        shares[WHOLE] = WHOLE_BOOK_SHARE
        fired = log_e >= -np.log(FALSE_ALARMS * shares / len(tests))
        fired &= (np.arange(segments) == WHOLE) | (not whole_only)
        if fired.any():
            segment = int(np.where(fired, log_e, -np.inf).argmax())
            start = int(weighted[:, segment].argmax())
            figures = (float(own[start, segment]) for own in (test.seen, test.expected))
            seen, expected = figures
            alarms.append(
                Alarm(test.what, test.level, segment, start, seen, expected, float(log_e[segment]))
            )
    return sorted(alarms, key=lambda alarm: -alarm.strength)
