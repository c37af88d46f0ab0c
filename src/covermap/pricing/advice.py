"""One piece of advice on the models. It rests on shape alone: every tariff is rebased first.

A tariff is *better* than another if the paired test of their deviances says so, with large losses
capped and loaded. The challengers share the level. For the challenger with the most to offer:

    adopt         it is better than the champion, and no mixture is better than it
    route, blend  that mixture is better than the champion
    keep          it is worse than the champion, or has the same shape
    cannot tell   none of these

A mixture is picked on the rows that test it. That costs little: the best blend's gain is half of
what its slope promises, so its z is about half that of a test that picks nothing.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from covermap.comparison.inputs import CHAMPION
from covermap.pricing.rows import PricedRows
from covermap.stats.gains import Gains, outcomes_to_test
from covermap.stats.losses import Loss
from covermap.stats.mean_bounds import MIN_CLAIMS, TWO_SIDED_95, count_claims
from covermap.stats.shape import are_alike
from covermap.utils.arrays import Floats

Advice = Literal["adopt", "route", "blend", "keep", "cannot tell"]
BLEND_STEPS = 20  # weights in steps of 5%, as a committee would set them
# A worse model is mixed in only for a gain of this share of what it loses alone. A smaller gain
# comes from its errors happening to offset the champion's.
MIN_GAIN_FROM_WORSE = 0.25


@dataclass(frozen=True, eq=False)
class Choice:
    """The advice, and the rebased tariffs behind it. `proposal` is what a switch would bring."""

    advice: Advice
    challenger: int
    same_shape: bool
    blend_weight: float
    blend: Floats
    proposal: Floats


@dataclass(frozen=True, eq=False)
class Adviser:
    book: PricedRows
    loss: Loss

    def gains(self, ours: Floats, theirs: Floats, y: Floats | None = None) -> Gains:
        rows = self.book.rows
        y = outcomes_to_test(self.loss, self.book.large, ours, theirs) if y is None else y
        return Gains.of(self.loss, y, ours, theirs, rows.weights, rows.repeats)

    def is_better(self, ours: Floats, theirs: Floats) -> bool:
        rows = self.book.rows
        level = TWO_SIDED_95 / (len(self.book.models) - 1)
        if count_claims(rows.y, rows.clusters) < MIN_CLAIMS or are_alike(ours, theirs, rows.y):
            return False
        return self.gains(ours, theirs).p_value <= level

    def total_loss(self, tariff: Floats) -> float:
        return float(self.loss(self.book.large.loaded, tariff[None]).sum())

    def best_blend(self, challenger: Floats) -> tuple[float, Floats]:
        """The challenger's weight, and the blend. The deviance has one minimum, so bisect."""
        champion = self.book.shapes[CHAMPION]

        def blend(step: int) -> Floats:
            return champion + step / BLEND_STEPS * (challenger - champion)

        def is_past_best(step: int) -> bool:
            return self.total_loss(blend(step + 1)) >= self.total_loss(blend(step))

        step = bisect_left(range(BLEND_STEPS), True, key=is_past_best)
        return step / BLEND_STEPS, blend(step)

    def choose(self, routed: Floats) -> Choice:
        """Of the challengers' advice, a switch comes first, then doubt, then keeping."""
        order = {"cannot tell": 1, "keep": 2}
        choices = [self._against(model, routed) for model in range(1, len(self.book.models))]
        return min(choices, key=lambda c: (order.get(c.advice, 0), self.total_loss(c.proposal)))

    def _against(self, model: int, routed: Floats) -> Choice:
        champion, challenger = self.book.shapes[[CHAMPION, model]]
        if are_alike(challenger, champion, self.book.rows.y):
            return Choice("keep", model, True, 0.0, champion, challenger)
        weight, blend = self.best_blend(challenger)
        is_better = self.is_better(challenger, champion)
        is_worse = self.is_better(champion, challenger)
        bar = self.total_loss(champion)
        if is_worse:
            bar -= MIN_GAIN_FROM_WORSE * max(self.total_loss(challenger) - bar, 0)
        mixtures: dict[Advice, Floats] = {"route": self.book.rebased(routed), "blend": blend}
        for advice, tariff in sorted(mixtures.items(), key=lambda item: self.total_loss(item[1])):
            to_beat = [champion, challenger] if is_better else [champion]
            if self.total_loss(tariff) < bar and all(self.is_better(tariff, t) for t in to_beat):
                return Choice(advice, model, False, weight, blend, tariff)
        advice = "adopt" if is_better else "keep" if is_worse else "cannot tell"
        return Choice(advice, model, False, weight, blend, challenger)
