"""One library call for speed.py, ours or the peer's: `speed_calls.py FEATURE ours|peer FOLDER`.

A call learns on 40% of the book, calibrates on 30% and predicts 30%, as a refresh does;
`assess_coverage` and `cc_select` take the 30% that they would take there.
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from speed import PLAIN_SCORES
from speed_books import read_roles

WARM_UP_ROWS = 1_000
Call = Callable[[], object]


class Book:
    def __init__(self, folder: Path, roles: dict, table: pd.DataFrame) -> None:
        self.folder = folder
        self.roles = roles
        self.table = table
        n = len(table)
        self.X = table[roles["features"]]
        self.y = table[roles["target"]].to_numpy(dtype=float)
        self.exposure = table[roles["exposure"]].to_numpy() if roles["exposure"] else np.ones(n)
        # Two rough models stand in for fitted ones, so that no side's fit favours it.
        noise = np.random.default_rng(0).lognormal(0, 0.3, (2, n))
        self.point, self.other = self.exposure * self.y.mean() * noise
        first, second = n * 4 // 10, n * 7 // 10
        self.fit = slice(0, first)
        self.pool = slice(first, second)
        self.test = slice(second, n)

    def rows(self, part: slice) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        return self.X.iloc[part], self.y[part], self.point[part]

    def schemes(self) -> np.ndarray:
        """Ten groups of the test rows, to total."""
        return np.arange(self.test.stop - self.test.start) % 10

    def plain_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        point = self.point[self.test]
        return 0 * point, np.quantile(self.y / self.point, 0.9) * point


def ours(feature: str, book: Book) -> Call:
    import covermap
    from covermap import book as books

    fit, pool, test = (book.rows(part) for part in (book.fit, book.pool, book.test))
    roles = books.BookSettings(**book.roles)
    match feature:
        case "read_csv" | "read_parquet":
            path = book.folder / f"read.{feature.removeprefix('read_')}"
            (book.table.to_csv if feature == "read_csv" else book.table.to_parquet)(
                path, index=False
            )
            return lambda: books.clean_book(books.read_book(path), roles)
        case "base_models":
            clean = books.clean_book(book.table, roles)
            parts = books.split_book(clean.table, books.SplitSettings(), seed=0).table
            return lambda: books.fit_base_models(parts, clean.schema, seed=0)
        case "assess_coverage" | "assess_beside_expert":
            (X, y, point), bounds = test, book.plain_bounds()
            return lambda: covermap.assess_coverage(X, y, *bounds, point=point).summary()
        case "cc_select_plain":
            return lambda: covermap.cc_select(*pool, methods=PLAIN_SCORES)
        case "cc_select_all":
            return lambda: covermap.cc_select(*pool, fit_data=fit)
        case "review_prices":
            models = {"a": book.point, "b": book.other}
            return lambda: covermap.review_prices(book.X, book.y, models)
        case "totals":
            model, by = covermap.TotalsModel(), book.schemes()
            return lambda: model.fit(*pool).predict(test[0], test[2], by=by)
        case "distribution":
            laws = covermap.DistributionModel()
            return lambda: laws.fit(*fit).predict(test[0], test[2]).quantile(0.99)
        case "compare_models":
            known, new = ({"a": book.point[p], "b": book.other[p]} for p in (book.pool, book.test))
            return lambda: covermap.compare_models(*pool[:2], known).predict(test[0], new)
    predictor = covermap.IntervalPredictor(feature)
    return lambda: predictor.fit(*fit).calibrate(*pool).predict(test[0], test[2])


def peer(feature: str, book: Book) -> Call:
    import experts
    import speed_peer_script as script
    from crepes import ConformalRegressor
    from insurance_conformal import CCSelect, ConditionalValidityIndex, TweedieConformPredictor
    from lightgbm import LGBMRegressor
    from mapie.regression import ConformalizedQuantileRegressor
    from peers import LastColumn

    X, y, point = script.as_numbers(book.X), book.y, book.point
    A, fit, pool, test = np.c_[X, point], book.fit, book.pool, book.test

    def mondrian() -> object:
        bands = np.searchsorted(np.quantile(point[fit], np.arange(1, 10) / 10), point)
        regressor = ConformalRegressor().fit((y - point)[pool], bins=bands[pool])
        return regressor.predict_int(point[test], bins=bands[test], confidence=0.9)

    def cqr() -> object:
        trees = LGBMRegressor(objective="quantile", alpha=0.5, verbose=-1, random_state=0)
        regressor = ConformalizedQuantileRegressor(trees, confidence_level=0.9).fit(A[fit], y[fit])
        return regressor.conformalize(A[pool], y[pool]).predict_interval(A[test])

    def lw_pearson() -> object:
        predictor = TweedieConformPredictor(LastColumn(), p=1.5, score="lw_pearson")
        predictor.fit(A[fit], y[fit]).calibrate(A[pool], y[pool])
        return predictor.predict_interval(A[test], alpha=0.1)

    def plain_score() -> object:
        predictor = script.predictors()[feature].calibrate(A[pool], y[pool])
        return predictor.predict_interval(A[test], alpha=0.1)

    gap = (y - point) ** 2 - (y - book.other) ** 2
    bounds = book.plain_bounds()
    index = ConditionalValidityIndex(random_state=0)
    choice = CCSelect(random_state=0)
    frame = book.X.astype(dict.fromkeys(book.X.select_dtypes("str"), "category"))
    covered = (y[test] <= bounds[1]).astype(float)
    return {
        "assess_beside_expert": lambda: experts.judge(
            frame[test].assign(point=point[test]), covered
        ),
        "cc_select_all": lambda: experts.intervals(frame, y, point, fit, pool),
        "totals": lambda: experts.totals(
            y[pool], point[pool], np.bincount(book.schemes(), point[test]), [0.05, 0.95]
        ),
        **dict.fromkeys(PLAIN_SCORES, plain_score),
        "lw_pearson": lw_pearson,
        "mondrian": mondrian,
        "cqr": cqr,
        "base_models": lambda: script.fit_models(book.X, y, book.exposure, np.arange(fit.stop)),
        "assess_coverage": lambda: index.evaluate(X[test], *bounds, y[test], 0.1),
        "cc_select_plain": lambda: choice.fit(script.predictors(), A[pool], y[pool], 0.1),
        "compare_models": lambda: script.certify(X[pool], gap[pool], X[test]),
    }[feature]


def main(feature: str, side: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    prepare = {"ours": ours, "peer": peer}[side]
    roles = read_roles(folder)
    table = pd.read_parquet(folder / "book.parquet")
    prepare(feature, Book(folder, roles, table.head(WARM_UP_ROWS)))()
    call = prepare(feature, Book(folder, roles, table))
    started = time.perf_counter()
    call()
    print(f"seconds={time.perf_counter() - started}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
