"""Store a small refresh and its quotes in today's format: `python tests/stored_runs/make.py`.

Do so when FORMAT_VERSION rises. Once a format has been released, its folder never changes.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from covermap import load_run
from covermap.runs.manifest import FORMAT_VERSION

FOLDER = Path(__file__).resolve().parent / f"format_{FORMAT_VERSION}"
PARAMETERS = """\
book: {target: cost, features: [age, area], exposure: exposure}
split: {cross_fit: false}
calibration: {levels: [0.95]}
"""


def simulate(n: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    age, exposure = random.integers(18, 70, n), random.choice([0.5, 1.0], n)
    mean = exposure * np.where(age < 30, 900, 300)
    cost = (random.random(n) < 0.7) * random.gamma(np.where(age < 30, 0.7, 8), 1) * mean
    area = random.choice(["town", "country"], n)
    return pd.DataFrame({"age": age, "area": area, "exposure": exposure, "cost": cost.round()})


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, book = Path(scratch), simulate(1_500)
        book.to_csv(root / "book.csv", index=False)
        book.head(20).drop(columns="cost").to_csv(root / "new_policies.csv", index=False)
        (root / "conf/stored").mkdir(parents=True)
        (root / "conf/stored/globals.yml").write_text("book_path: book.csv\n")
        (root / "conf/stored/parameters.yml").write_text(PARAMETERS)
        run = [sys.executable, "-m", "covermap", "run", "--env=stored"]
        subprocess.run(run, cwd=root, check=True)
        quoting = ["--pipelines=quote", "--params=quotes_path=new_policies.csv"]
        subprocess.run([*run, *quoting], cwd=root, check=True)
        drop_documents(root / "data")
        (root / "book.csv").unlink()
        shutil.rmtree(FOLDER, ignore_errors=True)
        shutil.copytree(root, FOLDER)


def drop_documents(data_dir: Path) -> None:
    """Pictures and documents are large, and are read back as they are."""
    run = load_run(data_dir)
    for name in list(run):
        if run.path(name).suffix not in (".json", ".parquet"):
            shutil.rmtree(run.path(name).parents[1])
            del run.manifest["entries"][name]
    run.path("run_manifest").write_text(json.dumps(run.manifest, indent=2))


if __name__ == "__main__":
    main()
