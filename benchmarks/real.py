"""Measure covermap on real tables, beside an expert's own models.

    python benchmarks/real.py {eta,intervals,totals,distributions} [--tables development|untouched]
    [--seed 0]

Needs the extra `peers`.
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import experts
import numpy as np
import pandas as pd
from crepes import ConformalPredictiveSystem
from experts import TARGET, Bounds
from scipy import stats
from tables import DEVELOPMENT, UNTOUCHED, Tables

import covermap

MAX_ROWS = 40_000


@dataclass(frozen=True)
class Trial:
    """A table whose first fifth trained the point model; the rest fits, calibrates and tests."""

    name: str
    X: pd.DataFrame
    y: np.ndarray
    point: np.ndarray
    fit: slice
    cal: slice
    test: slice

    def rows(self, part: slice) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        return self.X[part], self.y[part], self.point[part]

    def rivals(self) -> dict[str, Bounds]:
        return experts.intervals(self.X, self.y, self.point, self.fit, self.cal)

    def judged(self, bounds: Bounds) -> tuple[np.ndarray, np.ndarray]:
        """Which test rows are covered, and the outside judge's eta for each."""
        (X, y, point) = self.rows(self.test)
        (lower, upper) = (b[self.test] for b in bounds)
        scale = point if self.y.min() >= 0 else 1
        covered = ((lower <= y) & (y <= upper)).astype(float)
        return covered, experts.judge(
            X.assign(point=point, low=lower / scale, width=(upper - lower) / scale), covered
        )


def trials(tables: Tables, seed: int) -> Iterator[Trial]:
    for name, load in tables.items():
        table = load().shuffled(seed, MAX_ROWS)
        ends = [int(share * len(table.y)) for share in (0.2, 0.5, 0.65, 1)]
        point = experts.point_model(table.X[: ends[0]], table.y[: ends[0]]).predict(table.X)
        yield Trial(name, table.X, table.y, point, *(slice(a, b) for a, b in pairwise(ends)))


def ends(frame: pd.DataFrame) -> Bounds:
    return frame["lower"].to_numpy(), frame["upper"].to_numpy()


def interval_score(y: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return upper - lower + 2 / (1 - TARGET) * (np.maximum(lower - y, 0) + np.maximum(y - upper, 0))


def eta(tables: Tables, seed: int) -> tuple[bool, str]:
    """Brier gain over the constant t. Between two estimates, it differs as their squared errors to
    the truth do.
    """
    gains, behind = {"good": [], "plain": []}, []
    for trial in trials(tables, seed):
        plain = covermap.IntervalPredictor("pearson_weighted" if trial.y.min() >= 0 else "raw")
        plain_bounds = ends(plain.calibrate(*trial.rows(trial.cal)).predict(trial.X, trial.point))
        for kind, bounds in {"good": trial.rivals()["LightGBM"], "plain": plain_bounds}.items():
            (X, y, point) = trial.rows(trial.test)
            (covered, theirs) = trial.judged(bounds)
            ours = covermap.assess_coverage(
                X, y, *(b[trial.test] for b in bounds), point=point
            ).eta_hat
            our_loss, their_loss, flat_loss = (
                (covered - np.asarray(e)) ** 2 for e in (ours, theirs, TARGET)
            )
            gains[kind].append([np.mean(flat_loss - our_loss), np.mean(flat_loss - their_loss)])
            if any(
                np.mean(our_loss - loss) > 2 * stats.sem(our_loss - loss)
                for loss in (their_loss, flat_loss)
            ):
                behind.append(f"{trial.name} {kind}")
            print(
                f"{trial.name}, {kind} intervals: gain {gains[kind][-1][0]:.5f} (judge "
                f"{gains[kind][-1][1]:.5f})"
            )
    good, plain = (np.divide(*np.sum(gains[kind], 0)) for kind in gains)
    print("Clearly behind the judge, or the constant:", ", ".join(behind) or "none")
    return (
        good >= 1.5 and plain >= 1.05 and not behind,
        f"Brier gain over the judge's: {good:.2f}x on good intervals (1.5), {plain:.2f}x on plain "
        f"ones (1.05); clearly behind in {len(behind)} of {2 * len(tables)} (0)",
    )


def intervals(tables: Tables, seed: int) -> tuple[bool, str]:
    """Miscoverage that the outside judge finds (L1 ERT, above the floor of zeros), and the interval
    score.
    """
    found, ratios = [], []
    for trial in trials(tables, seed):
        chosen = covermap.cc_select(*trial.rows(trial.cal), fit_data=trial.rows(trial.fit))
        every = {"covermap": ends(chosen.predictor.predict(trial.X, trial.point)), **trial.rivals()}
        floor = 0.0
        if np.mean(trial.y == 0) > 0.5:
            is_zero, chance = trial.judged((0 * trial.y, 0 * trial.y))
            floor = np.mean((chance > TARGET) * (is_zero - TARGET))
        misses, scores = {}, {}
        for name, bounds in every.items():
            covered, judged = trial.judged(bounds)
            misses[name] = np.mean(np.sign(judged - TARGET) * (covered - TARGET)) - floor
            scores[name] = interval_score(trial.y, *bounds)[trial.test].mean()
        found.append(misses)
        ratio = scores.pop("covermap") / min(scores.values())
        ratios += [ratio] * bool(
            np.mean(trial.y == 0) < 0.15
        )  # elsewhere the score rewards over-coverage
        print(
            f"{trial.name}: {chosen.best}; score {ratio:.3f} of the best; miscoverage "
            + ", ".join(f"{name} {value:.4f}" for name, value in misses.items())
        )
    means = pd.DataFrame(found).mean()
    gain = means.drop("covermap").min() / max(means["covermap"], 1e-4)
    return (
        gain >= 1.5 and stats.gmean(ratios) <= 0.97 and max(ratios) <= 1.01,
        f"miscoverage {gain:.2f}x lower than the best expert's (1.5); interval score "
        f"{stats.gmean(ratios):.3f} of the best (0.97), at worst {max(ratios):.3f} (1.01)",
    )


def totals(tables: Tables, seed: int) -> tuple[bool, str]:
    """Runs of like rows, beside a compound bootstrap. The score is the pinball loss."""
    levels, found = np.array([0.05, 0.95, 0.995]), []
    for trial in trials(tables, seed):
        if trial.y.min() < 0:
            continue
        known, (X, y, point) = (
            trial.rows(slice(trial.fit.start, trial.cal.stop)),
            trial.rows(trial.test),
        )
        model = covermap.TotalsModel(seed).fit(*known)
        for size in (30, 100):
            group = X.iloc[:, 0].argsort(kind="stable").argsort().to_numpy() // size
            actual = np.bincount(group, y)[:, None]
            ours = model.predict(X, point, by=group, quantiles=levels)[levels].to_numpy()
            theirs = experts.totals(*known[1:], np.bincount(group, point), levels)
            scores = [np.mean((actual - q) * (levels - (actual < q))) for q in (ours, theirs)]
            low, high, top = (actual > ours).mean(axis=0)
            found.append((low - high, top, scores[0] / scores[1]))
            print(
                f"{trial.name}, groups of {size}: held, above the top, score",
                np.round(found[-1], 3),
            )
    held, above, ratios = np.transpose(found)
    return (
        held.mean() >= 0.87 and above.mean() <= 0.01,
        f"90% ranges hold {held.mean():.1%} (least {held.min():.1%}), {above.mean():.2%} pass the "
        f"99.5% bound, score {stats.gmean(ratios):.2f} of the bootstrap's",
    )


def distributions(tables: Tables, seed: int) -> tuple[bool, str]:
    """CRPS, from 49 quantiles, beside the best of crepes' conformal predictive systems."""
    levels, ratios = np.arange(2, 100, 2) / 100, []
    for trial in trials(tables, seed):
        known, (X, y, point) = (
            trial.rows(slice(trial.fit.start, trial.cal.stop)),
            trial.rows(trial.test),
        )
        laws = covermap.DistributionModel(seed=seed).fit(*known).predict(X, point)
        ours = np.column_stack([laws.quantile(level) for level in levels])
        theirs = predictive_systems(*known[1:], point, levels)
        errors = [y[:, None] - quantiles for quantiles in (ours, *theirs)]
        crps = [2 * np.mean(error * (levels - (error < 0))) for error in errors]
        ratios.append(crps[0] / min(crps[1:]))
        print(f"{trial.name}: CRPS {ratios[-1]:.3f} of crepes' best")
    return max(
        ratios
    ) <= 1, f"CRPS {stats.gmean(ratios):.3f} of crepes' best, at worst {max(ratios):.3f}"


def predictive_systems(
    y: np.ndarray, point: np.ndarray, new: np.ndarray, levels: np.ndarray
) -> Iterator[np.ndarray]:
    """Standard, normalised by the prediction, and Mondrian by its tenths."""
    edges = np.quantile(point, np.arange(1, 10) / 10)
    for name, of in ((None, None), ("sigmas", np.abs), ("bins", edges.searchsorted)):
        known, asked = ({name: of(own)} if name else {} for own in (point, new))
        system = ConformalPredictiveSystem().fit(y - point, **known)
        yield system.predict(new, higher_percentiles=list(100 * levels), **asked)


if __name__ == "__main__":
    measures = {
        "eta": eta,
        "intervals": intervals,
        "totals": totals,
        "distributions": distributions,
    }
    sets = {"development": DEVELOPMENT, "untouched": UNTOUCHED}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--tables", choices=sets, default="untouched")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(measures[arguments.measure](sets[arguments.tables], arguments.seed)[1])
