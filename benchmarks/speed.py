"""Time each feature, with its peak memory, through the library and through `kedro run`.

    python benchmarks/speed.py                                  # everything
    python benchmarks/speed.py --only library --rows 2000 --shapes narrow
    python benchmarks/speed.py --only deviance anscombe --rows 100000
    python benchmarks/speed.py --only whole --book motor.parquet --target amount \\
        --exposure expo --features age sex power

Each measurement has a process of its own, and one runs at a time. A library call is timed after
imports and a warm-up on a few rows; a command is timed whole. The peers need the extra `peers`.
Linux and macOS only.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLAIN_SCORES = ["raw", "pearson", "pearson_weighted", "deviance", "anscombe"]
WITH_PEER = ["base_models", *PLAIN_SCORES, "lw_pearson", "mondrian", "cqr", "assess_coverage",
             "cc_select_plain", "compare_models", "assess_beside_expert", "cc_select_all",
             "totals"]  # fmt: skip
PIPELINES = ["preparation", "calibration", "cvi_assessment", "cc_select", "local_comparison",
             "price_review", "forecast", "reporting"]  # fmt: skip
PARTS = {
    "imports": ["import"],
    "library": [
        "read_csv",
        "read_parquet",
        *WITH_PEER,
        "distributional",
        "review_prices",
        "distribution",
    ],
    "whole": ["run_plain", "run_default"],
    "pipelines": [
        *(f"run_{name}" for name in PIPELINES),
        "run_quote",
        "run_quote_folder",
        "run_monitor",
        "load_run",
    ],
}
MIB = 2**20 if sys.platform == "darwin" else 2**10  # in the unit of ru_maxrss


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


def measure(command: list[str], timeout: float | None = None) -> Cost | None:
    """A command's cost, or None if it runs out of time. It may print its own `seconds=`.

    This process imports nothing large, because a child starts with its parent's peak memory.
    """
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=HERE.parent, stdout=output, stderr=output)
        timer = threading.Timer(timeout or threading.TIMEOUT_MAX, child.kill)
        timer.daemon = True
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        timer.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        lines = output.read().splitlines()
    if timeout and seconds >= timeout:
        return None
    if child.returncode:
        sys.exit("\n".join([f"Failed: {' '.join(command)}", *lines[-20:]]))
    own = [float(line.removeprefix("seconds=")) for line in lines if line.startswith("seconds=")]
    return Cost(own[-1] if own else seconds, usage.ru_maxrss / MIB)


def script(name: str, *arguments: object) -> list[str]:
    return [sys.executable, str(HERE / f"{name}.py"), *map(str, arguments)]


def commands(feature: str, folder: Path) -> tuple[list[str], list[str] | None]:
    """Our command for a feature, and the peer's if there is one."""
    python = [sys.executable, "-c"]
    run = [sys.executable, "-m", "kedro", "run", f"--conf-source={folder}", "--env=book"]
    match feature:
        case "import":
            ours = "from covermap import IntervalPredictor, assess_coverage, cc_select"
            return [*python, ours], [*python, "from insurance_conformal import CCSelect"]
        case "load_run":
            return [*python, f"import covermap; covermap.load_run(r'{folder}')['intervals']"], None
        case "run_default":
            return run, script("speed_peer_script", folder)
        case "run_quote_folder":
            return [*run, "--pipelines=quote", f"--params=quotes_path={folder / 'pieces'}"], None
        case "run_plain":
            methods = f"--params=calibration.methods=[{','.join(PLAIN_SCORES)}]"
            return [*run, methods], script("speed_peer_script", folder)
    if feature.startswith("run_"):
        return [*run, f"--pipelines={feature.removeprefix('run_')}"], None
    peer = script("speed_calls", feature, "peer", folder) if feature in WITH_PEER else None
    return script("speed_calls", feature, "ours", folder), peer


class Bench:
    """Measures, prints a Markdown table as it goes, and learns what the peers cannot bear."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.results: list[dict] = []
        self.peer_costs: dict[tuple[str, ...], Cost | None] = {}
        self.too_slow: set[tuple[str, str]] = set()
        limits = [f"{k}={v}" for k, v in os.environ.items() if k.endswith("_NUM_THREADS")]
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}",
              *limits, "\n")  # fmt: skip
        print(
            "| book | rows | feature | seconds | peak MiB | peer's seconds | peer's MiB | ratio |"
        )
        print("|---|--:|---|--:|--:|--:|--:|--:|")

    def best(self, command: list[str], timeout: float | None = None) -> Cost | None:
        costs = []
        for _ in range(self.options.repeats):
            if (cost := measure(command, timeout)) is None:
                return None
            costs.append(cost)
        return min(costs, key=lambda cost: cost.seconds)

    def time(self, feature: str, book: str, rows: int | None, folder: Path) -> None:
        command, peer_command = commands(feature, folder)
        ours, peer, beside = self.best(command), None, "| |"
        if peer_command and self.options.peer_seconds:
            key = tuple(peer_command)
            if key not in self.peer_costs and (book, feature) not in self.too_slow:
                self.peer_costs[key] = self.best(peer_command, self.options.peer_seconds)
            if peer := self.peer_costs.get(key):
                ratio = peer.seconds / ours.seconds
                beside = f"{peer.seconds:.4g} | {peer.peak_mib:.0f} | {ratio:.1f}"
            else:
                self.too_slow.add((book, feature))
                beside = f"over {self.options.peer_seconds:g} | |"
        size = f"{rows:,}" if rows else ""
        cells = [book, size, feature, f"{ours.seconds:.4g}", f"{ours.peak_mib:.0f}", beside]
        print(f"| {' | '.join(cells)} |", flush=True)
        costs = {"ours": asdict(ours), "peer": peer and asdict(peer)}
        self.results.append({"book": book, "rows": rows, "feature": feature, **costs})

    def time_book(self, book: str, source: dict, features: list[str]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            measure(script("speed_books", folder, json.dumps(source)))
            rows = int((folder / "rows.txt").read_text())
            if set(features) & set(PARTS["pipelines"]) and "run_default" not in features:
                measure(commands("run_default", folder)[0])  # for the others to build on
            for feature in features:
                self.time(feature, book, rows, folder)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    names = [*PARTS, *(feature for part in PARTS.values() for feature in part)]
    add = parser.add_argument
    add("--only", nargs="+", choices=names, default=list(PARTS), metavar="PART", help=str(names))
    add("--rows", nargs="+", type=int, default=[2_000, 100_000, 1_000_000])
    add("--shapes", nargs="+", choices=["narrow", "wide"], default=["narrow", "wide"])
    add("--seed", type=int, default=0, help="another seed gives other books, under another law")
    add("--repeats", type=int, default=1, help="report the quickest of so many")
    add("--peer-seconds", type=float, default=300, help="a peer's time limit; 0 leaves peers out")
    add("--json", type=Path, help="also write the results here")
    add("--book", type=Path, help="a Parquet or CSV book of claim costs, instead of simulated ones")
    add("--target")
    add("--exposure")
    add("--features", nargs="+")
    options = parser.parse_args()
    if options.book and not (options.target and options.features):
        parser.error("--book needs --target and --features")
    return options


def main() -> None:
    options = parse_options()
    wanted = {feature for name in options.only for feature in PARTS.get(name, [name])}
    features = [feature for part in PARTS.values() for feature in part if feature in wanted]
    bench = Bench(options)
    if "import" in features:
        features.remove("import")
        bench.time("import", "", None, HERE)
    if features and options.book:
        roles = {role: getattr(options, role) for role in ("target", "exposure", "features")}
        source = {"path": str(options.book.resolve()), "roles": roles}
        bench.time_book(options.book.stem, source, features)
    elif features:
        for shape in options.shapes:
            for rows in sorted(options.rows):
                source = {"shape": shape, "rows": rows, "seed": options.seed}
                bench.time_book(shape, source, features)
    if options.json:
        options.json.write_text(json.dumps(bench.results, indent=2))


if __name__ == "__main__":
    main()
