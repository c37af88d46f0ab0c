"""Measure the price review and the base models.

    python benchmarks/prices.py review
    python benchmarks/prices.py models --book motor.parquet --target amount --exposure expo \\
        --features age sex power
"""

import argparse
import warnings

import experts
import numpy as np
import pandas as pd
from laws import LAWS
from sklearn.metrics import mean_tweedie_deviance

import covermap
from covermap import book as books
from covermap.stats.target import TWEEDIE_POWER
from covermap.wording.prices import SWITCHES

TRIALS = 40


def review(options: argparse.Namespace) -> None:
    """Plant the error that the review says it can detect, on the youngest fifth of the cost.

    This is a hard case: in `motor` and `severity`, the young have the most variable claims.
    """
    records = []
    for law, rows in (
        ("motor", 20_000),
        ("motor", 100_000),
        ("severity", 5_000),
        ("counts", 20_000),
    ):
        for seed in range(options.seed, options.seed + TRIALS):
            book = LAWS[law](rows, seed)
            sound = covermap.review_prices(book.X, book.y, {"true": book.mean})
            first = book.X.iloc[:, 0].to_numpy()
            edge = np.quantile(first, 0.2, weights=book.mean, method="inverted_cdf")
            detectable = sound.decision["detectable"]["true"]
            cheap = book.mean * np.where(first <= edge, 1 - detectable, 1)
            found = covermap.review_prices(book.X, book.y, {"cheap": cheap}).segments
            advice = [
                covermap.review_prices(book.X, book.y, {"now": now, "new": new}).advice
                for now, new in ((cheap, book.mean), (book.mean, cheap))
            ]
            records.append(
                {
                    "law": law,
                    "rows": rows,
                    "false segment": len(sound.segments) > 0,
                    "detectable": detectable,
                    "found": found["rule"].str.contains(book.X.columns[0]).any(),
                    "switches to the truth": advice[0] in SWITCHES,
                    "switches from it": advice[1] in SWITCHES,
                }
            )
    print(pd.DataFrame(records).groupby(["law", "rows"]).mean().round(3).to_string())


def models(options: argparse.Namespace) -> None:
    """Test deviance over that of an expert's LightGBM on the same rows, in five splits."""
    roles = {role: getattr(options, role) for role in ("target", "exposure", "features")}
    cleaned = books.clean_book(books.read_book(options.book), books.BookSettings(**roles))
    power, ratios = TWEEDIE_POWER[cleaned.schema.kind], []
    for seed in range(options.seed, options.seed + 5):
        parts = books.split_book(cleaned.table, seed=seed).table
        table = books.fit_base_models(parts, cleaned.schema, seed=seed).table
        training, test = (books.rows_of(table, part) for part in ("training", "test"))
        expert = experts.point_model(training.X, training.y).predict(test.X)
        y = np.maximum(test.y, 0)
        deviance = {
            name: mean_tweedie_deviance(y, own, power=power)
            for name, own in {"expert": expert, **test.predictions}.items()
        }
        ratios.append(pd.Series(deviance) / deviance["expert"])
    print(pd.DataFrame(ratios).mean().round(4).to_string())


if __name__ == "__main__":
    measures = {"review": review, "models": models}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seed", type=int, default=0)
    for option in ("--book", "--target", "--exposure"):
        parser.add_argument(option)
    parser.add_argument("--features", nargs="+")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    measures[arguments.measure](arguments)
