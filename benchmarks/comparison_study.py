"""The study of winners in docs/benchmarks.md, on simulated books whose truth is known.

python benchmarks/comparison_study.py [--repeats N] [--seed N] [STUDY ...]
python benchmarks/comparison_study.py --run DATA_DIR    # half price, on the book of a finished run
"""

import argparse
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from laws import LAWS
from scipy import stats

from covermap import CovermapWarning, compare_models, load_run
from covermap.book import rows_of
from covermap.comparison import LOCALISERS, SCORES, Evaluation, evaluate_comparison

NOISE = 0.5
POOL = 10_000
RATES = ["false_winner_rate", "selection_rate", "power"]
# Each study gives (the row's labels, its figures) for one repeat. The figures are then averaged.
Records = Iterator[tuple[dict[str, Any], dict[str, float]]]


@dataclass(frozen=True)
class Case:
    """A book whose first `pool` rows are compared on, and whose other rows test the result."""

    X: pd.DataFrame
    y: np.ndarray
    mean: np.ndarray
    models: dict[str, np.ndarray]
    pool: int

    def rows(self, part: slice) -> tuple[pd.DataFrame, np.ndarray, dict[str, np.ndarray]]:
        return self.X[part], self.y[part], {name: p[part] for name, p in self.models.items()}

    def run(self, **options: Any) -> Evaluation:
        fitted = compare_models(*self.rows(slice(self.pool)), **options)
        test = slice(self.pool, None)
        return evaluate_comparison(fitted, *self.rows(test), true_mean=self.mean[test])


def crossing(seed: int, width: int = 2, pool: int = POOL) -> Case:
    """Model a is exact left of x0 = 0.1 and b right of it; each errs more further off."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (pool + 3_000, width))).add_prefix("x")
    x = X.x0.to_numpy()
    mean = np.sin(3 * x)
    models = {"a": mean + 2 * np.maximum(x - 0.1, 0), "b": mean - 2 * np.maximum(0.1 - x, 0)}
    return Case(X, mean + NOISE * rng.normal(size=len(x)), mean, models, pool)


def certified(result: Evaluation) -> dict[str, float]:
    return result.rates.query("rule == 'conformal' and alpha == 0.1")[RATES].iloc[0].to_dict()


def false_winners(seed: int) -> Records:
    """False-winner rate of each rule, by α, with 10 neighbours."""
    for rule, rates in crossing(seed).run(localiser="knn", k=10).rates.groupby("rule"):
        false = rates.set_index("alpha").false_winner_rate
        yield {"rule": rule}, {f"α = {alpha}": false[alpha] for alpha in (0.01, 0.05, 0.1, 0.2)}


def global_and_local(seed: int) -> Records:
    """A model that is exact on nine tenths of the book, and far off on the rest."""
    case = crossing(seed)
    models = {"steady": case.mean + 0.9, "patchy": case.mean + 5 * (case.X.x0 > 0.8).to_numpy()}
    table = replace(case, models=models).run(alpha=0.2).models.set_index("model")
    for model, row in table[["mean_loss", "realised_share", "expected_share"]].iterrows():
        yield {"model": model}, row.to_dict()


def scores(seed: int) -> Records:
    """The effect of the score, for each localiser."""
    for localiser in LOCALISERS:
        for score in SCORES:
            result = crossing(seed).run(localiser=localiser, score=score)
            yield {"localiser": localiser, "score": score}, certified(result)


def neighbours(seed: int) -> Records:
    """The effect of k."""
    for k in (3, 10, math.isqrt(POOL // 2), 500, 2_500):
        yield {"k": k}, certified(crossing(seed).run(localiser="knn", k=k))


def dimension(seed: int) -> Records:
    """Selection rate over the oracle's, which knows each row's law, as noise features are added."""
    for width in (1, 5, 20, 100):
        case = crossing(seed, width)
        apart = np.abs(case.models["a"] - case.models["b"])[POOL:]
        oracle = np.mean(apart > 2 * NOISE * stats.norm.ppf(0.9))
        found = {name: certified(case.run(localiser=name)) for name in LOCALISERS}
        figures = {name: rates["selection_rate"] / oracle for name, rates in found.items()}
        worst = max(rates["false_winner_rate"] for rates in found.values())
        yield {"features": width}, {**figures, "most false winners": worst}


def drift(seed: int) -> Records:
    """Test outcomes shifted by some standard deviations of the noise."""
    case = crossing(seed)
    for shift in (0, 1, 2, 3):
        step = shift * NOISE * (np.arange(len(case.y)) >= POOL)
        result = replace(case, y=case.y + step, mean=case.mean + step).run()
        yield {"shift": shift}, certified(result)


def _priced(law: str, pool: int, seed: int, prices: Callable[[pd.DataFrame], dict]) -> Evaluation:
    """A comparison of models that are multiples of the true mean."""
    book = LAWS[law](pool + 3_000, seed)
    models = {name: book.mean * factor for name, factor in prices(book.X).items()}
    loss = "tweedie" if book.nonnegative else "squared"
    return Case(book.X, book.y, book.mean, models, pool).run(loss=loss)


def half_price(seed: int) -> Records:
    """Shares of the book won, where the champion is right and the challenger halves every price."""
    for law in ("motor", "two_perils", "heavy_tails"):
        for pool in (300, 3_000, 30_000):
            summary = _priced(law, pool, seed, lambda X: {"champion": 1, "half": 0.5}).summary
            yield {"law": law, "rows": pool}, _shares_won(summary)


def equally_good(seed: int) -> Records:
    """How often any expected winner is named. Half and twice the mean have equal Tweedie loss."""
    for law in ("motor", "two_perils", "heavy_tails", "counts"):
        named = {}
        for pool in (1_000, 10_000):
            books = (LAWS[law](pool, [seed, trial]) for trial in range(40))
            named[f"{pool:,} rows"] = np.mean([_any_winner(book) for book in books])
        yield {"law": law}, named


def _any_winner(book: Any) -> bool:
    models = {"dear": 2 * book.mean, "cheap": book.mean / 2}
    return len(compare_models(book.X, book.y, models, loss="tweedie").segments) > 0


def right_winner(seed: int) -> Records:
    """Each model is right on part of 60,000 rows, and halves the price on the rest."""

    def first_part(X: pd.DataFrame) -> np.ndarray:
        return (X.age < 35 if "age" in X else X.x0 < -0.4).to_numpy()

    def prices(X: pd.DataFrame) -> dict[str, np.ndarray]:
        return {"a": np.where(first_part(X), 1, 0.5), "b": np.where(first_part(X), 0.5, 1)}

    for law in LAWS:
        result = _priced(law, 60_000, seed, prices)
        named = result.winners.expected_winner
        right = np.where(first_part(LAWS[law](63_000, seed).X[60_000:]), "a", "b")
        figures = {
            "right": np.mean(named == right),
            "wrong": np.mean(named.notna() & (named != right)),
            "false realised winners": result.summary["false_winner_rate"],
        }
        yield {"law": law}, figures


def half_price_on(data_dir: str, seed: int) -> Records:
    """Shares of a run's test rows won by a challenger that halves the champion's prices."""
    prepared = load_run(data_dir)["prepared_book"]
    whole = rows_of(prepared, "calibration")
    test = rows_of(prepared, "test")
    for size in sorted({min(most, len(whole)) for most in (500, 3_000, len(whole))}):
        pool = whole.take(np.random.default_rng(seed).choice(len(whole), size, replace=False))
        known, fresh = ({"champion": rows.point, "half": rows.point / 2} for rows in (pool, test))
        fitted = compare_models(
            pool.X, pool.y, known, loss="tweedie", groups=pool.groups, seed=seed
        )
        summary = evaluate_comparison(fitted, test.X, test.y, fresh).summary
        yield {"rows": size}, _shares_won(summary)


def _shares_won(summary: dict[str, Any]) -> dict[str, float]:
    return {
        "half price, realised": summary["realised_share"]["half"],
        "half price, expected": summary["expected_share"]["half"],
        "champion, expected": summary["expected_share"]["champion"],
    }


STUDIES = {
    study.__name__: study
    for study in (
        *(false_winners, global_and_local, scores, neighbours, dimension, drift),
        *(half_price, equally_good, right_winner),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}; all by default")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--run", metavar="DATA_DIR", help="try half price on this run's book")
    options = parser.parse_args()
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"unknown study: {', '.join(unknown)}")
    warnings.simplefilter("ignore", CovermapWarning)  # the smallest books are meant to be too small
    chosen = {name: STUDIES[name] for name in options.studies or STUDIES}
    if options.run:
        chosen = {"half_price": partial(half_price_on, options.run)}
    for name, study in chosen.items():
        seeds = range(options.seed, options.seed + options.repeats)
        records = [record for seed in seeds for record in study(seed)]
        table = pd.DataFrame([labels | figures for labels, figures in records])
        means = table.groupby(list(records[0][0]), sort=False).mean()
        print(f"{name}: {STUDIES[name].__doc__}\n{means.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main()
