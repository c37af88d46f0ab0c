"""Measure covermap against known truth, beside its peers, on every law in laws.py.

    python benchmarks/accuracy.py {eta,tests,bounds,intervals,select} [--seed 0]

Prints Markdown tables. The peers need the extra `peers`.
"""

import argparse
import logging
import time
import warnings

import numpy as np
import pandas as pd
import peers
from laws import LAWS, planted_fault
from scipy.stats import gmean

from covermap import IntervalPredictor, assess_coverage, cc_select
from covermap.assessment import interval_summary

TARGET = 0.9


def timed(function, *args, **options):
    start = time.perf_counter()
    return function(*args, **options), time.perf_counter() - start


def show(table: pd.DataFrame) -> None:
    def cell(value) -> str:
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    table = table.reset_index()
    for row in [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]:
        print("|", " | ".join(map(cell, row)), "|")
    print()


def whole_assessment(book, lower, upper, **options):
    """Everything, the tables that are computed on first use included."""
    found = assess_coverage(book.X, book.y, lower, upper, point=book.point, **options)
    _ = found.summary(), found.tables, found.reliability, found.profile, found.drivers
    return found.eta_hat


def eta(seed: int) -> None:
    """Mean absolute error of eta_hat against true coverage, and the time taken."""
    tools = {
        "covermap": whole_assessment,
        "lightgbm_isotonic": lambda *case: whole_assessment(*case, estimator="lightgbm_isotonic"),
        "insurance-conformal": peers.eta_hat,
        "MAPIE's recipe": peers.boosted_eta_hat,
    }
    rows = []
    for name, law in LAWS.items():
        for n in (2_000, 20_000):
            book = law(n, seed)
            for exponent in (0, 0.75) if book.nonnegative else (0,):
                bounds = book.scaled_interval(exponent)
                for tool, estimate in tools.items():
                    found, seconds = timed(estimate, book, *bounds)
                    error = np.abs(found - book.coverage(*bounds)).mean()
                    rows.append((name, n, exponent, tool, error, seconds))
    table = pd.DataFrame(rows, columns=["law", "rows", "exponent", "tool", "error", "seconds"])
    show(table.pivot_table("error", ["law", "rows"], "tool", sort=False))
    cases = table.set_index(["law", "rows", "exponent", "tool"]).unstack()
    errors, times = (cases[k].div(cases[k]["covermap"], axis=0) for k in ("error", "seconds"))
    ratios = {"error ratio": errors.apply(gmean), "least": errors.min()}
    show(pd.DataFrame(ratios | {"time ratio": times.apply(gmean)}))


def tests(seed: int) -> None:
    """How often each test rejects at the 5% level, with and without a fault."""

    def exact_on(law):
        def case(trial):
            book = law(2_000, trial)
            bounds = dict(zip(("lower", "upper"), book.central_interval(), strict=True))
            return {"X": book.X, "y": book.y, "point": book.point, **bounds}, None

        return case

    cases = {
        "no fault, 2,000 rows": lambda trial: planted_fault(2_000, trial, 0.9),
        "no fault, 500 policies four times": lambda trial: planted_fault(2_000, trial, 0.9, 4),
        "no fault, true quantiles of severity": exact_on(LAWS["severity"]),
        "no fault, true quantiles of changing_skew": exact_on(LAWS["changing_skew"]),
        "young men get 70%, 2,000 rows": lambda trial: planted_fault(2_000, trial, 0.7),
        "young men get 70%, 10,000 rows": lambda trial: planted_fault(10_000, trial, 0.7),
    }
    rows = {}
    for name, case in cases.items():
        trials = []
        for trial in range(1000 * seed, 1000 * seed + 400):
            arguments, group = case(trial)
            a = assess_coverage(**arguments)
            overlap = (a.flagged & group).sum() / (a.flagged | group).sum() if "70" in name else 0
            trials.append((a.p_value < 0.05, a.p_under < 0.05, a.flagged.any(), overlap))
        rows[name] = np.mean(trials, axis=0)
    show(pd.DataFrame(rows, index=["p_value", "p_under", "a segment", "overlap"]).T)


def intervals(seed: int) -> None:
    """The chosen intervals' true CVI above the floor, width and interval score, and the peers'."""
    fit = slice(0, 20_000)
    pool = slice(20_000, 30_000)
    fresh = slice(30_000, None)
    rows = {}
    for name, law in LAWS.items():
        book = law(40_000, seed)
        floor = np.maximum(book.coverage(0 * book.y, 0 * book.y)[fresh] - TARGET, 0).mean()
        chosen = cc_select(*book.rows(pool), fit_data=book.rows(fit))
        own = chosen.predictor.predict(book.X, book.point)[["lower", "upper"]].to_numpy().T
        found = {}
        for tool, (lower, upper) in ({"own": own} | peers.intervals(book, fit, pool)).items():
            truth = book.coverage(lower, upper)[fresh]
            seen = interval_summary(book.y[fresh], np.minimum(lower, upper)[fresh], upper[fresh])
            found[tool] = seen | {
                "cvi": np.abs(truth - TARGET).mean() - floor,
                "true": truth.mean(),
            }
        ours, theirs = found.pop("own"), pd.DataFrame(found).T
        best = theirs.loc[theirs["cvi"].idxmin()]
        rows[name] = {
            "chosen": chosen.best,
            "coverage": ours["true"],
            "CVI": ours["cvi"],
            "best peer": best.name,
            "its CVI": best["cvi"],
            "ratio": best["cvi"] / ours["cvi"],
            "width / its": ours["mean_width"] / best["mean_width"],
            "score / its": ours["interval_score"] / best["interval_score"],
            "score / lowest": ours["interval_score"] / theirs["interval_score"].min(),
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    show(table)
    print(f"Geometric mean of the ratio: {gmean(table['ratio']):.2f}")


def select(seed: int) -> None:
    """How often the choice is within 10%, or 0.002, of the least true CVI; and its coverage."""
    fit = slice(0, 6_000)
    pool = slice(6_000, 10_000)
    fresh = slice(10_000, None)
    rows = []
    for name, law in LAWS.items():
        for trial in range(10):
            book = law(16_000, 100 * seed + trial)
            chosen = cc_select(*book.rows(pool), fit_data=book.rows(fit))
            truth = {}
            for method in chosen.ranking["predictor_name"]:
                own = IntervalPredictor(method).fit(*book.rows(fit)).calibrate(*book.rows(pool))
                bounds = own.predict(book.X, book.point)
                truth[method] = book.coverage(bounds["lower"], bounds["upper"])[fresh]
            cvi = {method: np.abs(eta - TARGET).mean() for method, eta in truth.items()}
            least = min(cvi.values())
            is_best = cvi[chosen.best] <= max(1.1 * least, least + 0.002)
            rows.append((name, is_best, truth[chosen.best].mean()))
    table = pd.DataFrame(rows, columns=["law", "a best method", "true coverage"])
    show(table.groupby("law", sort=False).mean())
    book = LAWS["motor"](4_000, seed)
    scores = ["raw", "pearson", "pearson_weighted", "deviance"]
    ours = timed(cc_select, book.X, book.y, book.point, methods=scores)[1]
    theirs = timed(peers.cc_select, book, scores)[1]
    print(f"A best method in {table['a best method'].mean():.0%} of trials.")
    print(f"Four scores on 4,000 rows: {ours:.2f} s; insurance-conformal {theirs:.1f} s.")


def bounds(seed: int) -> None:
    """The true CVI beside its estimates and bounds, for plain and for perfect intervals."""
    rows = []
    for name, law in LAWS.items():
        for n in (2_000, 20_000):
            book = law(n, seed)
            cases = {"plain": book.scaled_interval(0)}
            if name in ("severity", "heteroscedastic", "changing_skew", "waves", "plain_noise"):
                cases["perfect"] = book.central_interval()
            for kind, ends in cases.items():
                true = np.abs(book.coverage(*ends) - TARGET).mean()
                a = assess_coverage(book.X, book.y, *ends, point=book.point)
                held = a.cvi_low - 1e-6 <= true <= a.cvi_high
                rows.append((kind, n, true, a.cvi, a.cvi_fair, a.cvi_low, a.cvi_high, held))
    columns = ["intervals", "rows", "true", "cvi", "cvi_fair", "cvi_low", "cvi_high", "held"]
    show(pd.DataFrame(rows, columns=columns).groupby(columns[:2]).mean())


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (eta, tests, intervals, bounds, select)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers are talkative
    logging.disable(logging.INFO)
    measures[arguments.measure](arguments.seed)
