"""Review one model's prices, or several: who is mispriced, and whether to switch."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from covermap.comparison.expected.confirmation import confirm_winners, routed
from covermap.comparison.expected.segments import WinnerSegment
from covermap.comparison.inputs import CHAMPION, ComparedRows, Predictions, model_names
from covermap.features.bands import as_groups
from covermap.features.encoding import Features, as_features
from covermap.pricing.advice import Advice, Adviser, Choice
from covermap.pricing.evidence import (
    DISLOCATION_COLUMNS,
    dislocation,
    gaps_table,
    mispricing_removed,
    rows_to_decide,
)
from covermap.pricing.rows import PricedRows
from covermap.pricing.segments import find_mispricing
from covermap.pricing.tables import price_levels, price_tables
from covermap.stats.large_losses import check_cap
from covermap.stats.losses import Loss, suited_loss
from covermap.stats.target import TargetKind, kind_for
from covermap.utils.arrays import as_floats, as_positive, check_fraction, check_seed
from covermap.utils.display import as_html, as_text, typed
from covermap.wording.prices import SWITCHES, price_sentences

BLEND, ROUTED = "(best blend)", "(routed)"


@dataclass(frozen=True, eq=False, repr=False)
class PriceReview:
    """What `review_prices` found. docs/outputs.md defines every column.

    Attributes:
        tables: Actual over expected, with bounds, for each model, variable and level.
        segments: The segments that a model is confirmed to misprice, against the rest of the book.
        levels: Each model's actual over expected on the whole book, and whether to rebase it.
        gaps: Deviance and Gini of each model and of the best blend, against the champion.
        dislocation: Who would move by over 10% and 20%, and their actual over expected.
        decision: The advice and its figures, with `sentences` in plain words.
    """

    tables: pd.DataFrame
    segments: pd.DataFrame
    levels: pd.DataFrame
    gaps: pd.DataFrame
    dislocation: pd.DataFrame
    decision: dict[str, Any]

    @property
    def advice(self) -> Advice:
        """`adopt`, `route`, `blend`, `keep` or `cannot tell`. With one model it is `keep`."""
        return self.decision["advice"]

    def __repr__(self) -> str:
        return as_text(self.decision["sentences"], pd.DataFrame())

    def _repr_html_(self) -> str:
        return as_html(self.decision["sentences"], pd.DataFrame())


def review_prices(
    X: Any,
    y: ArrayLike,
    predictions: Predictions,
    *,
    exposure: ArrayLike | None = None,
    premium: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    by: pd.DataFrame | None = None,
    cap: float | None = None,
    kind: TargetKind | None = None,
    family_alpha: float = 0.05,
    seed: int = 0,
) -> PriceReview:
    """Who is mispriced, and whether to switch, from rows that no model was trained on.

    Args:
        X, y: The rating factors, and each policy's total outcome.
        predictions: One or more models by name, each a total like y. The first is the champion.
        exposure: For the tables, and to order the risks by rate for the Gini index.
        premium: The premium charged, for loss ratios. Rows without one are left out of those.
        groups: Ids. Rows that share one count as one draw.
        by: Further columns to tabulate and to search by, such as the broker.
        cap: The amount at which each outcome is capped, or infinity for none. By default, amounts
            are capped at the 99th percentile of claims, or at five times their prediction if more.
        kind: `cost`, `severity`, `count` or `real`; by default, as y suggests.
        family_alpha: The chance allowed that any segment is named wrongly.
        seed: Taken as by every other call. The review draws nothing, so no seed changes it.
    """
    check_fraction("family_alpha", family_alpha)
    check_cap(cap)
    check_seed(seed)
    models, X = model_names(predictions, 1), as_features(X)
    rows = ComparedRows.checked(X, y, predictions, groups, models, Loss.named("squared"))
    book = PricedRows(
        rows,
        models,
        kind_for(rows.y, kind),
        None if exposure is None else as_positive("exposure", exposure, X.index),
        None if premium is None else as_floats("premium", premium, X.index, missing=True),
        as_groups(by, X.index),
        cap,
    )
    return review_rows(book, X.beside(book.by), family_alpha)


def review_rows(
    book: PricedRows,
    searched: Features,
    family_alpha: float,
    routes: list[WinnerSegment] | None = None,
) -> PriceReview:
    """`routes` are the confirmed expected winners, if those are already known."""
    found = find_mispricing(book, searched, family_alpha)
    levels = price_levels(book)
    large = book.large
    name, _ = suited_loss(book.kind, dict(zip(book.models, book.rows.predictions, strict=True)))
    adviser = Adviser(book, Loss.named(name))
    tariffs = dict(zip(book.models, book.shapes, strict=True))
    moves = typed([], DISLOCATION_COLUMNS)
    decision: dict[str, Any] = {
        "advice": "keep",
        "champion": book.models[CHAMPION],
        "challenger": None,
        "n": len(book.rows),
        "kind": book.kind,
        "loss": str(adviser.loss),
        "cap": large.cap if large.is_large.any() else None,
        "n_capped": int(large.is_large.sum()),
        "load": large.load,
        "shortfall": found.shortfall,
        "detectable": found.detectable,
        "levels": levels.to_dict("records"),
        "segments": found.segments.to_dict("records"),
    }
    if len(book.models) > 1:
        if routes is None:
            routes, _ = confirm_winners(
                book.rows, adviser.loss, book.kind, book.models, family_alpha, book.cap
            )
        choice = adviser.choose(routed(routes, book.rows))
        tariffs[BLEND] = choice.blend
        if choice.advice == "route":
            tariffs[ROUTED] = choice.proposal
        moves = dislocation(book, choice.proposal)
        decision |= _figures(adviser, choice, routes, moves)
    gaps = gaps_table(adviser, tariffs)
    if proposal := decision.get("proposal"):
        decision["gaps"] = gaps.set_index("tariff").loc[proposal].to_dict()
    decision["sentences"] = price_sentences(decision)
    return PriceReview(price_tables(book), found.segments, levels, gaps, moves, decision)


def _figures(
    adviser: Adviser, choice: Choice, routes: list[WinnerSegment], moves: pd.DataFrame
) -> dict[str, Any]:
    book, shares = adviser.book, moves["share"].to_numpy()
    challenger, is_open = book.models[choice.challenger], choice.advice == "cannot tell"
    return {
        "advice": choice.advice,
        "challenger": challenger,
        "proposal": {"route": ROUTED, "blend": BLEND}.get(choice.advice, challenger),
        "same_shape": choice.same_shape,
        "blend_weight": choice.blend_weight,
        "routes": [
            {"rule": str(r), "model": book.models[r.model]} for r in routes if r.model != CHAMPION
        ],
        "moved_over_10": float(shares[[0, 1, 3, 4]].sum()) if len(shares) else None,
        "moved_over_20": float(shares[[0, 4]].sum()) if len(shares) else None,
        "mispricing_removed": mispricing_removed(book, choice)
        if choice.advice in SWITCHES
        else None,
        "use_meanwhile": book.models[CHAMPION] if is_open else None,
        "rows_to_decide": rows_to_decide(adviser, choice) if is_open else None,
    }
