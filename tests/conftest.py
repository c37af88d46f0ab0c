"""A user's folder, with a small book and a finished refresh, for tests of any area."""

import contextlib
import logging
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
import pytest
import yaml

import covermap
from covermap.book.cleaning import clean_book
from covermap.book.predictions import fit_base_models
from covermap.book.settings import BookSettings, SplitSettings
from covermap.book.splits import split_book

ROLES = {
    "target": "amount",
    "features": ["age", "sex", "region", "vehicle_group"],
    "exposure": "expo",
    "id": "policy_id",
    "predictions": {"current": "price_v7", "proposed": "price_v8"},
}

# These mostly repeat small simulations. The other areas keep to the default, which is threads.
SIMULATING_AREAS = {
    "assessment",
    "distribution",
    "intervals",
    "monitoring",
    "pricing",
    "selection",
    "totals",
    "trend",
}


@pytest.fixture(scope="session", autouse=True)
def quiet_kedro():
    """As in conf/logging.yml. Kedro's default renders every load and save, which is slow."""
    from kedro.framework.project import LOGGING, configure_logging

    loggers = LOGGING["loggers"] | {"kedro": {"level": "WARNING"}}
    configure_logging(dict(LOGGING) | {"loggers": loggers})


@pytest.fixture(autouse=True)
def simulations_on_one_thread(request):
    """pytest's workers already fill the cores, so more threads would only contend."""
    is_simulating = request.path.parent.name in SIMULATING_AREAS
    with joblib.parallel_config(n_jobs=1) if is_simulating else contextlib.nullcontext():
        yield


def motor_book(n, seed):
    """Claim costs. The current price is far too low for the young, and the proposed for the old."""
    random = np.random.default_rng(seed)
    age, group = random.integers(18, 80, n), random.integers(1, 21, n)
    exposure = random.uniform(0.5, 1, n).round(2)
    mean = exposure * np.where(age < 30, 900, 300) * (1 + group / 40)
    days = pd.to_timedelta(random.integers(0, 730, n), unit="D")
    return pd.DataFrame(
        {
            "policy_id": [f"{number:06d}" for number in range(n)],
            "start_date": (pd.Timestamp("2024-01-01") + days).strftime("%Y-%m-%d"),
            "age": age,
            "sex": random.choice(["female", "male"], n),
            "region": random.choice(["North", "South", "East", "West"], n),
            "vehicle_group": group,
            "expo": exposure,
            "price_v7": (mean * np.where(age < 30, 0.35, 1)).round(2),
            "price_v8": (mean * np.where(age > 60, 0.35, 1)).round(2),
            "amount": ((random.random(n) < 0.6) * random.gamma(3, mean / 1.8)).round(2),
        }
    )


class Echo(logging.Handler):
    """Writes to whatever is the standard output at the time."""

    def emit(self, record):
        print(record.getMessage())


@dataclass(frozen=True)
class Workspace:
    root: Path

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content), "utf-8")

    def configure(self, env, book_path="books/motor.csv", **parameters):
        self.write(f"conf/{env}/globals.yml", {"book_path": book_path})
        text = yaml.safe_dump({"book": ROLES, **parameters}, sort_keys=False)
        self.write(f"conf/{env}/parameters.yml", text)

    def read(self, name="books/motor.csv"):
        return pd.read_csv(self.root / name, dtype={"policy_id": str})

    def latest(self, **which):
        return covermap.load_run(self.root / "data", **which)

    @contextlib.contextmanager
    def inside(self):
        """Work in the folder, and forget afterwards any methods imported from it."""
        from covermap.intervals import METHODS

        with contextlib.chdir(self.root), patch.dict(METHODS), patch("sys.path", [*sys.path]):
            try:
                yield
            finally:
                for module in self.root.glob("*.py"):
                    sys.modules.pop(module.stem, None)

    def command(self, line, status=0):
        """The output of `covermap LINE`, run in this process to save the time of imports."""
        from click.testing import CliRunner

        from covermap.cli import cli

        log = logging.getLogger("covermap")
        with self.inside(), patch.multiple(log, handlers=[Echo()], propagate=False):
            result = CliRunner().invoke(cli, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def start(self, line, **options):
        """`covermap LINE` as a process of its own."""
        return subprocess.Popen(
            [sys.executable, "-m", "covermap", *shlex.split(line)],
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def process(self, line, status=0, **options):
        with self.start(line, **options) as child:
            output = child.communicate()[0]
        assert child.returncode == status, output
        return output

    def copy_to(self, root):
        return Workspace(Path(shutil.copytree(self.root, root, dirs_exist_ok=True)))


@pytest.fixture(scope="session")
def unrun(tmp_path_factory):
    """The book, new policies and the environment `mybook`. Shared, so not to be changed."""
    space = Workspace(tmp_path_factory.mktemp("unrun"))
    space.write("books/motor.csv", motor_book(4_000, seed=0).to_csv(index=False))
    space.write("next_month.csv", motor_book(60, seed=1).drop(columns="amount").to_csv(index=False))
    space.configure("mybook", calibration={"levels": [0.95]})
    return space


@pytest.fixture(scope="session")
def refreshed(unrun, tmp_path_factory):
    """The same after one whole run. Shared, so not to be changed."""
    space = unrun.copy_to(tmp_path_factory.mktemp("refreshed"))
    space.write("output.txt", space.command("run --env mybook"))
    return space


@pytest.fixture(scope="session")
def demo(unrun, tmp_path_factory):
    """The same after a small run of the demo instead. Shared, so not to be changed."""
    space = unrun.copy_to(tmp_path_factory.mktemp("demo"))
    space.write("conf/local/parameters.yml", {"book": {"simulated_policies": 5_000}})
    space.write("output.txt", space.command("run"))
    return space


@pytest.fixture(scope="session")
def refresh(refreshed):
    return refreshed.latest()


@pytest.fixture
def workspace(refreshed, tmp_path):
    """A copy of the folder with its finished refresh, to change at will."""
    return refreshed.copy_to(tmp_path)


@pytest.fixture
def fresh(unrun, tmp_path):
    """A copy of the folder before any run."""
    return unrun.copy_to(tmp_path)


@pytest.fixture(scope="session")
def differing():
    """A function that names the results in which two runs differ, byte for byte."""
    about_the_run = {"run_manifest", "headline", "refresh_changes", "population_stability"}

    def compare(one, other):
        assert set(one) == set(other)
        reports = {name for name in one if one.path(name).suffix in (".html", ".xlsx")}
        names = sorted(set(one) - about_the_run - reports)
        return [n for n in names if one.path(n).read_bytes() != other.path(n).read_bytes()]

    return compare


SMALL_BOOK_ROLES = {
    "target": "amount",
    "features": ["age", "region", "value"],
    "exposure": "exposure",
    "id": "policy_id",
    "date": "start_date",
}


@pytest.fixture
def make_book():
    def make(n=600, seed=0):
        random = np.random.default_rng(seed)
        age, exposure = random.integers(18, 80, n), random.uniform(0.1, 1, n).round(3)
        frequency = 0.8 * exposure * np.exp(-(age - 18) / 40)
        return pd.DataFrame(
            {
                "policy_id": [f"{i:06d}" for i in range(n)],
                "start_date": np.datetime64("2023-01-01")
                + random.integers(0, 700, n).astype("timedelta64[D]"),
                "age": age,
                "region": random.choice(["Liège", "NA", "None", "North, East"], n),
                "value": random.integers(900, 60_000, n),
                "exposure": exposure,
                "price": (frequency * 2_000).round(2),
                "amount": random.gamma(2 * random.poisson(frequency), 1_000).round(2),
            }
        )

    return make


@pytest.fixture
def book(make_book):
    return make_book()


@pytest.fixture
def clean():
    return lambda raw, split=None, **roles: clean_book(
        raw, BookSettings(**SMALL_BOOK_ROLES | roles), split
    )


@pytest.fixture
def prepare(clean):
    """The schema, the prepared table and the models."""

    def run(raw, split=None, seed=0, **roles):
        settings = SplitSettings(**split or {"cross_fit": False})
        cleaned = clean(raw, settings, **roles)
        parts = split_book(cleaned.table, settings, seed=seed).table
        fitted = fit_base_models(parts, cleaned.schema, seed=seed)
        return cleaned.schema, fitted.table, fitted.models

    return run
