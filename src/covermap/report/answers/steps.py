"""What to do next."""

from covermap.report.answers.answer import name
from covermap.report.answers.changes import shifted
from covermap.report.answers.intervals import failed_levels, falls_short, is_unbounded
from covermap.report.results import Results
from covermap.wording.coverage import do_not_quote, says_little
from covermap.wording.numbers import listed
from covermap.wording.prices import SWITCHES


def steps(run: Results) -> tuple[str, ...]:
    """One line on the intervals, one on the prices, and one on the book, where each has any."""
    lines = [_on_intervals(run), " ".join(_on_prices(run)), " ".join(_on_the_book(run))]
    return tuple(filter(None, lines))


def _on_intervals(run: Results) -> str:
    found, chosen = run.headline, name(run.chosen)
    if falls_short(run):
        return "Do not rely on these intervals. Look for drift, or calibrate on more rows."
    if is_unbounded(run):
        return "Lower the level or calibrate on more rows, until the bounds are finite."
    if says_little(found):
        return do_not_quote(found)
    if failed := failed_levels(run):
        return f"Do not rely on the bounds at {listed(failed)}. Look for drift in large claims."
    if found["segments"]:
        return f"Use {chosen}, but review the under-covered segments first; quotes flag them."
    if found["verdict"] == "under-covered":
        return (
            f"Use {chosen} with care: look at the weakest groups, and at each quote's chance "
            f"of cover (eta_hat)."
        )
    if found["verdict"] == "insufficient evidence":
        return "Gather more data before relying on the intervals for any one group."
    if run.has_drifted:
        return f"Do not assume that {chosen} will cover new business as it covers this book."
    return (
        f"Use the {chosen} intervals for new business like this book's, and monitor them monthly."
    )


def _on_prices(run: Results) -> list[str]:
    if (decision := run.headline.get("decision")) is None:
        return []
    lines = []
    if decision["advice"] in SWITCHES:
        lines.append("Weigh who would move before switching; then refresh on the new prices.")
    in_use = {"adopt": decision["challenger"]}.get(decision["advice"], decision["champion"])
    mispriced = any(segment["model"] == in_use for segment in decision["segments"])
    if mispriced and decision["advice"] not in ("route", "blend"):
        lines.append(f"Mend {name(in_use)} where it is mispriced.")
    if off := [level["model"] for level in decision["levels"] if level["rebase"]]:
        lines.append(f"Rebase {listed(off, 3)}.")
    return lines


def _on_the_book(run: Results) -> list[str]:
    found, lines = run.headline, []
    if run.has_drifted:
        lines.append("The book has drifted: check it with an out-of-time split.")
    if moved := shifted(run):
        lines.append(f"Find out why the population has shifted in {listed(moved, 2)}.")
    if failing := [o["method"] for o in found["own_intervals"] if o["verdict"] == "under-covered"]:
        lines.append(f"Revise or replace your under-covered intervals: {listed(failing, 2)}.")
    return lines
