"""Time each thing that a user does, with its peak memory, on generated panels and on any folders.

    python -m benchmarks.speed [DIR ...] [--sizes 2000,20000,200000] [--steps run,sql] [--methods a,b]

Panels come from a fresh seed, which is printed. Each step is a real command in a process of its own. The
first run fills the fold cache and `rerun` reads it; `twentieth run` repeats that until there are twenty.
"""

import argparse
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl

from benchmarks.running import FIRMCAST, Usage, show, timed
from firmcast.synthetic.files import write_extracts, write_plain
from firmcast.synthetic.panel import synthetic_panel

YEARS = 8
# The synthetic firms file in about this share of the years.
FILING_RATE = 0.86


def generate(firm_years: int, seed: int, scratch: Path, steps: list[str]) -> dict[str, Path]:
    """The same panel in each format that a step loads. `csv` is the one that is run."""
    panel = synthetic_panel(round(firm_years / YEARS / FILING_RATE), YEARS, seed)
    folders = {name: scratch / name for name in ("csv", "parquet", "xlsx", "spark")}
    for folder in folders.values():
        folder.mkdir()
    write_plain(panel, folders["csv"])
    rows = panel.statements.join(panel.firms, "firm_id")
    if "load parquet" in steps:
        rows.write_parquet(folders["parquet"] / "synthetic.parquet")
    if "load xlsx" in steps:
        rows.write_excel(folders["xlsx"] / "synthetic.xlsx")
    if "load spark" in steps:
        write_extracts(panel, folders["spark"])
    return folders


def deployment_run(extracts: Path, warehouse: Path) -> Usage:
    """From triggering the ad-hoc deployment to its end, with the folds cached."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [FIRMCAST, "up", extracts, "--warehouse", warehouse, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
        try:
            next(line for line in up.stdout if "Ctrl-C" in line)
            local = {
                "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
                "PREFECT_HOME": str(warehouse.parent / "home"),
            }
            trigger = ("deployment", "run", "retrain/ad-hoc", "--watch", "--watch-interval", 1)
            return timed(
                FIRMCAST.with_name("prefect"), *trigger, env=os.environ | local | {"DO_NOT_TRACK": "1"}
            )
        finally:
            up.send_signal(signal.SIGINT)
            up.communicate()


def steps_for(folders: dict[str, Path], scratch: Path, methods: str | None) -> dict[str, Callable[[], Usage]]:
    warehouse, extracts = scratch / "firms.duckdb", folders["csv"]

    def firmcast(*arguments: object) -> Usage:
        return timed(FIRMCAST, *arguments, "--warehouse", warehouse)

    def run() -> Usage:
        return firmcast("run", extracts, *(("--methods", methods) if methods else ()))

    def twentieth_run() -> Usage:
        with duckdb.connect(warehouse, read_only=True) as db:
            [(done,)] = db.sql("SELECT count(*) FROM runs").fetchall()
        return [run() for _ in range(done, 20)][-1]

    def quickest(*command: object) -> Usage:
        return min((timed(*command) for _ in range(5)), key=lambda usage: usage.seconds)

    def load(kind: str) -> Callable[[], Usage]:
        return lambda: timed(FIRMCAST, "load", folders[kind], "--warehouse", scratch / f"{kind}.duckdb")

    def export(suffix: str) -> Callable[[], Usage]:
        return lambda: firmcast("sql", "from forecasts", "--out", scratch / f"out.{suffix}")

    def study(name: str) -> Callable[[], Usage]:
        return lambda: firmcast("study", name)

    return {
        "import duckdb": lambda: quickest(sys.executable, "-c", "import duckdb"),
        "help": lambda: quickest(FIRMCAST, "--help"),
        **{f"load {kind}": load(kind) for kind in folders},
        "run": run,
        "rerun": run,
        "sql": lambda: quickest(FIRMCAST, "sql", "from forecasts limit 20", "--warehouse", warehouse),
        **{f"export {suffix}": export(suffix) for suffix in ("csv", "parquet", "xlsx")},
        "report": lambda: firmcast("report", "--out", scratch / "report.html"),
        **{f"study {name}": study(name) for name in ("retail", "hightech", "failure")},
        "deployment run": lambda: deployment_run(extracts, warehouse),
        "twentieth run": twentieth_run,
    }


def main() -> None:
    every = list(steps_for(dict.fromkeys(("csv", "parquet", "xlsx", "spark"), Path()), Path(), None))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--sizes", default="2000,20000,200000", help="firm-years; empty for none")
    parser.add_argument("--steps", default=",".join(every[:-1]), help=f"any of: {', '.join(every)}")
    parser.add_argument("--methods", help="for run and rerun; all by default")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--keep", type=Path, help="copy each warehouse into this folder")
    options = parser.parse_args()
    wanted = options.steps.split(",")
    if unknown := set(wanted) - set(every):
        parser.error(f"there is no step {', '.join(sorted(unknown))}")
    print(f"Seed {options.seed}", flush=True)
    rows = []
    for source in *(int(size) for size in options.sizes.split(",") if size), *options.folders:
        name = source.name if isinstance(source, Path) else f"{source:,}"
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            folders = (
                {"csv": source}
                if isinstance(source, Path)
                else generate(source, options.seed, scratch, wanted)
            )
            for step, take in steps_for(folders, scratch, options.methods).items():
                if step in wanted:
                    usage = take()
                    rows.append((step, name, f"{usage.seconds:.2f} s, {usage.peak_gib:.2f} GiB"))
                    print(*rows[-1], f"{usage.busy:.0%} busy", file=sys.stderr, flush=True)
            if options.keep:
                shutil.copy(scratch / "firms.duckdb", options.keep / f"{name}.duckdb")
    show(pl.DataFrame(rows, ["step", "panel", "usage"], orient="row").pivot("panel", index="step"))


if __name__ == "__main__":
    main()
