"""Lay out a book for speed.py: the file, and a Kedro environment called `book`."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

WIDTHS = {"narrow": 10, "wide": 100}
LEVELS = (2, 12, 300, 5)
EFFECTIVE_FEATURES = 8
PIECES = 300  # files, in the folder that holds the same rows


def simulate(shape: str, rows: int, seed: int) -> tuple[pd.DataFrame, dict]:
    """Claim costs under a law that is itself drawn from the seed, so nothing is tuned to it."""
    law = np.random.default_rng([seed, 0])
    random = np.random.default_rng([seed, 1])
    columns = {}
    log_rate = np.full(rows, -2.0)
    log_size = np.full(rows, 7.0)
    for j in range(WIDTHS[shape]):
        if j % 5 in (1, 3):
            levels = LEVELS[j // 2 % len(LEVELS)] if j != 3 else max(LEVELS)
            codes = (levels * random.random(rows) ** 2).astype(int)
            names = [f"level {k}" for k in range(levels)]
            columns[f"factor_{j}"] = pd.Categorical.from_codes(codes, names).astype("str")
            effect = law.normal(size=levels)[codes]
        else:
            values = random.gamma(law.uniform(2, 9), 10, rows).round(j % 3)
            effect = np.sin(values / law.uniform(10, 40) + law.uniform(0, 6))
            columns[f"number_{j}"] = np.where(random.random(rows) < 0.02 * (j % 2), np.nan, values)
        if j < EFFECTIVE_FEATURES:
            log_rate += law.uniform(0, 0.4) * effect
            log_size += law.uniform(0, 0.2) * effect
    exposure = np.where(random.random(rows) < 0.6, 1, random.uniform(0.05, 1, rows).round(3))
    claims = random.poisson(exposure * np.exp(log_rate))
    cost = random.gamma(claims * 0.9, np.exp(log_size)).round(2)
    roles = {"target": "cost", "exposure": "exposure", "features": list(columns)}
    return pd.DataFrame({**columns, "exposure": exposure, "cost": cost}), roles


def lay_out(folder: Path, source: dict) -> None:
    if "path" in source:
        read = pd.read_csv if source["path"].endswith(".csv") else pd.read_parquet
        table, roles = read(source["path"]), source["roles"]
    else:
        table, roles = simulate(**source)
    book = folder / "book.parquet"
    table.to_parquet(book)
    (folder / "pieces").mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(table)), PIECES)):
        table.iloc[rows].to_parquet(folder / "pieces" / f"{number:03d}.parquet", index=False)
    paths = dict.fromkeys(["book_path", "quotes_path", "outcomes_path"], str(book))
    paths["data_dir"] = str(folder)
    (folder / "book").mkdir()
    (folder / "book" / "globals.yml").write_text(json.dumps(paths))
    (folder / "book" / "parameters.yml").write_text(json.dumps({"book": roles}))
    (folder / "rows.txt").write_text(str(len(table)))


def read_roles(folder: Path) -> dict:
    return json.loads((folder / "book" / "parameters.yml").read_text())["book"]


if __name__ == "__main__":
    lay_out(Path(sys.argv[1]), json.loads(sys.argv[2]))
