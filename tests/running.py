"""Small extracts, and whole runs on them, for the tests of the warehouse, the report and the flows."""

import os
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import polars as pl

from firmcast.jobs import run_here
from firmcast.synthetic.panel import synthetic_panel
from firmcast.yearly import forecast_all
from tasks.compute import Sealed
from tasks.load import load_extracts
from tasks.panel import read_panel
from tasks.publish import Run, publish
from tasks.settings import run_settings
from warehouse.runs import utc_now

ROOT = Path(__file__).parents[1]
FIRMCAST = str(Path(sys.executable).with_name("firmcast"))
AWKWARD_NAMES = ["<script>window.hacked = 1</script><img src=x onerror='window.hacked = 1'>", "=1+1"]
QUICK = ["--methods", "mean_reversion", "--targets", "roa", "--backtest-years", "1"]


def statements(firms=40, years=7, seed=0):
    """Rows in the plain layout, through 2025. Two firms that filed for every year have awkward names."""
    panel = synthetic_panel(firms, years, seed)
    rows = panel.statements.join(panel.firms, "firm_id").sort("firm_id", "year")
    whole = rows.filter(pl.len().over("firm_id") == years)["firm_id"].unique(maintain_order=True)
    names = dict(zip(whole, AWKWARD_NAMES, strict=False))
    return rows.with_columns(name=pl.col("firm_id").replace_strict(names, default=pl.col("name")))


def write_folder(folder, rows, name="statements.csv", settings=None):
    folder.mkdir(parents=True, exist_ok=True)
    rows.write_csv(folder / name, float_scientific=False)
    if settings is not None:
        (folder / "firmcast.toml").write_text(settings)
    return folder


def load(folder, warehouse):
    return load_extracts.fn(folder, warehouse, run_settings(folder, warehouse).extracts)


def run(folder, warehouse, draft=False, methods=("mean_reversion",), **overrides):
    """The retrain flow's steps with no Prefect server. Gives the run's id and why it is a draft."""
    settings = run_settings(folder, warehouse, methods=methods, **overrides)
    load(folder, warehouse)
    panel = read_panel(warehouse)
    origin = panel.origin_year(settings.as_of)
    output = forecast_all(panel, origin, settings, run_here)
    return publish.fn(warehouse, Run(utc_now(), origin, settings, draft, False), Sealed(output))


def query(warehouse, text, *values):
    """As a user's own client would ask."""
    with duckdb.connect(warehouse, read_only=True) as db:
        return db.execute(text, values).fetchall()


def change(warehouse, text):
    with duckdb.connect(warehouse) as db:
        db.execute(text)


def environment(**more):
    """That of a user who has set nothing of Prefect's."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return plain | {"DO_NOT_TRACK": "1"} | {name: str(value) for name, value in more.items()}


def firmcast(*arguments, cwd=None, **variables):
    command = [FIRMCAST, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=900
    )


def wait_for(find, seconds=240, step=0.2):
    """The first true value that `find` gives."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"{find} did not happen in {seconds} s"
        time.sleep(step)
    return found
