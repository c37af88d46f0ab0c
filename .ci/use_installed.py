"""Use the installed package as a user would, in an empty folder outside the checkout."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import covermap


def command(line: str) -> None:
    print(f"$ covermap {line}", flush=True)
    subprocess.run(["covermap", *line.split()], check=True)


assert Path(covermap.__file__).is_relative_to(sys.prefix), "this is the checkout, not the wheel"
command("run")
assert covermap.load_run("data")["headline"]["simulated"]

random = np.random.default_rng(0)
book = pd.DataFrame({"age": random.integers(18, 80, 4000), "area": random.choice([*"ABC"], 4000)})
book.head(50).to_csv("next_month.csv", index=False)
book["cost"] = random.gamma(2, 20_000 / book["age"]).round(2)
book.to_csv("book.csv", index=False)

command("init book.csv --target cost --env mybook")
command("run --env mybook")
command("run --env mybook --pipelines quote --params quotes_path=next_month.csv")
command("runs")
assert covermap.load_run("data")["headline"]["target"] == "cost"
assert covermap.load_run("data", kind="quote")["quotes"]["upper"].notna().sum() == 50
