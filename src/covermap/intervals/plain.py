"""Scores that depend on the prediction alone."""

from abc import abstractmethod

import numpy as np

from covermap.intervals.method import Method, Pair, Policies, register_method
from covermap.stats.target import TargetKind
from covermap.stats.tweedie import ratio_at, root_deviance
from covermap.utils.arrays import Floats, refuse_rows, side_by_side


def unsuitable_for_scaling(kind: TargetKind, point: Floats) -> str | None:
    if kind == "real":
        return "It assumes amounts or counts, and this target takes any real value."
    if (point <= 0).any():
        return "It divides by the prediction, and some predictions are not above zero."
    return None


def positive_point(policies: Policies) -> Floats:
    refuse_rows(
        policies.point <= 0,
        "This method divides by the prediction, but point is not above zero",
        "Correct those predictions, or use raw, cqr or distributional.",
    )
    return policies.point


class Residual(Method):
    """A signed residual that rises with y; the score is its size."""

    @abstractmethod
    def residual(self, prepared: Floats, y: Floats) -> Floats: ...

    @abstractmethod
    def outcome(self, prepared: Floats, residual: Floats) -> Floats: ...

    def scores(self, prepared: Floats, y: Floats) -> Pair:
        residual = self.residual(prepared, y)
        return -residual, residual

    def bounds(self, prepared: Floats, q: Floats) -> Pair:
        return self.outcome(prepared, -q), self.outcome(prepared, q)


class Scaled(Residual):
    """(y − μ) / scale, with μ and the scale in the first two prepared columns."""

    def residual(self, prepared: Floats, y: Floats) -> Floats:
        return (y - prepared[:, 0]) / prepared[:, 1]

    def outcome(self, prepared: Floats, residual: Floats) -> Floats:
        return prepared[:, 0] + residual * prepared[:, 1]


def tweedie_scale(policies: Policies, power: float) -> Floats:
    """μ^(p/2), the standard deviation of a Tweedie outcome up to a constant."""
    return positive_point(policies) ** (power / 2) if power else np.ones(len(policies.point))


@register_method("raw")
class Raw(Scaled):
    """|y − μ|"""

    needs_fit = False

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        return side_by_side(policies.point, tweedie_scale(policies, 0))


class ForAmounts(Method):
    needs_fit = False

    def unsuitable(self, kind: TargetKind, point: Floats) -> str | None:
        return unsuitable_for_scaling(kind, point)


@register_method("pearson")
class Pearson(ForAmounts, Scaled):
    """|y − μ| / √μ"""

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        return side_by_side(policies.point, tweedie_scale(policies, 1))


@register_method("pearson_weighted")
class PearsonWeighted(ForAmounts, Scaled):
    """|y − μ| / μ^(p/2)"""

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        return side_by_side(policies.point, tweedie_scale(policies, self.design.power))


class OfRatio(ForAmounts, Residual):
    """A residual of the form μ^(1 − p/2) f(y / μ)."""

    def prepare(self, policies: Policies, alpha: float) -> Floats:
        point = positive_point(policies)
        return side_by_side(point, point ** (1 - self.design.power / 2))

    def ratio(self, prepared: Floats, y: Floats) -> Floats:
        refuse_rows(
            y < 0,
            "This method needs amounts or counts, but y is negative",
            "For a target that takes any real value, use raw, cqr or distributional.",
        )
        return y / prepared[:, 0]


@register_method("deviance")
class Deviance(OfRatio):
    """The root of the Tweedie unit deviance."""

    def unsuitable(self, kind: TargetKind, point: Floats) -> str | None:
        if kind in ("cost", "count") and self.design.power >= 2:
            return "With a power of 2 or more, the deviance of a zero outcome is infinite."
        return super().unsuitable(kind, point)

    def residual(self, prepared: Floats, y: Floats) -> Floats:
        return prepared[:, 1] * root_deviance(self.ratio(prepared, y), self.design.power)

    def outcome(self, prepared: Floats, residual: Floats) -> Floats:
        return prepared[:, 0] * ratio_at(residual / prepared[:, 1], self.design.power)


@register_method("anscombe")
class Anscombe(OfRatio):
    """|y^k − μ^k| / (k μ^(p/6)), with k = 1 − p/3."""

    def residual(self, prepared: Floats, y: Floats) -> Floats:
        k = 1 - self.design.power / 3
        return prepared[:, 1] * (self.ratio(prepared, y) ** k - 1) / k

    def outcome(self, prepared: Floats, residual: Floats) -> Floats:
        k = 1 - self.design.power / 3
        return prepared[:, 0] * np.maximum(1 + k * residual / prepared[:, 1], 0) ** (1 / k)
