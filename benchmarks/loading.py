"""Time a whole load against the bare read of the same file.

    python -m benchmarks.loading [--rows 2000000] [--spark-rows 10000] [--spark-columns 200] [--loads 20]

A load is timed from the folder to the committed warehouse, with the libraries already imported and without
Prefect's start-up. Each figure is the best of --repeats.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import duckdb
import fastexcel
import numpy as np
import polars as pl
import polars.selectors as cs
import xlsxwriter

from firmcast.extracts.layouts import LINES
from firmcast.panel import Panel
from firmcast.synthetic.files import write_plain
from firmcast.synthetic.panel import synthetic_panel
from schemas.extract_settings import ExtractSettings
from tasks.load import load_extracts

YEARS, SPARK_YEARS = 20, 5


def best_of(repeats: int, work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    timings = []
    for _ in range(repeats):
        clock, cpu = time.perf_counter(), time.process_time()
        work()
        timings.append((time.perf_counter() - clock, time.process_time() - cpu))
    return min(timings)


def plain_panel(rows: int) -> Panel:
    panel = synthetic_panel(rows // (YEARS * 2 // 3) + 10, YEARS)
    return Panel(panel.firms, panel.statements.head(rows))


def write_spark(rows: int, columns: int, path: Path) -> None:
    """Every line that firmcast loads for five years, and other lines to make up the width."""
    panel, rng = synthetic_panel(rows, SPARK_YEARS), np.random.default_rng(0)
    details = {
        "Код налогоплательщика": "firm_id",
        "Наименование": "name",
        "Вид деятельности/отрасль": "industry",
    }
    sheet = panel.firms.select("firm_id", **details)
    for (year,), statements in panel.statements.sort("year").partition_by("year", as_dict=True).items():
        lines = {
            f"{year}, {name}, тыс. RUB": pl.col(item) / 1000 for _, name, item in LINES if item in statements
        }
        sheet = sheet.join(statements.select("firm_id", **lines), on="firm_id", how="left")
    sheet = sheet.drop("firm_id").with_row_index("№", offset=1)
    others = (f"2025, Прочая строка {number}, тыс. RUB" for number in range(columns - sheet.width))
    sheet = sheet.with_columns(pl.Series(name, rng.integers(10**6, size=rows)) for name in others)
    with xlsxwriter.Workbook(path) as book:
        report = book.add_worksheet("report")
        report.write("A2", "Synthetic firms")
        for number, row in enumerate([sheet.columns, *sheet.rows()], start=3):
            report.write_row(number, 0, row)


def compare(title: str, load: tuple[float, float], bare: tuple[float, float], target: int) -> None:
    print(
        f"{title}: load {load[0]:.2f} s, bare {bare[0]:.2f} s, ratio {load[0] / bare[0]:.2f} "
        f"(target {target}); in CPU time {load[1]:.2f} s, {bare[1]:.2f} s, ratio {load[1] / bare[1]:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a whole load against the bare read of the same file.")
    parser.add_argument("--rows", type=int, default=2_000_000, help="rows of the plain CSV; 0 leaves it out")
    parser.add_argument(
        "--spark-rows", type=int, default=10_000, help="rows of the workbook; 0 leaves it out"
    )
    parser.add_argument("--spark-columns", type=int, default=200)
    parser.add_argument(
        "--loads", type=int, default=20, help="overlapping loads before `statements` is timed"
    )
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        root, numbers = Path(scratch), count()

        def fresh() -> Path:
            for old in root.glob("*.duckdb"):
                old.unlink()
            return root / f"{next(numbers)}.duckdb"

        def timed_load(folder: str) -> tuple[float, float]:
            return best_of(given.repeats, lambda: load_extracts.fn(root / folder, fresh(), ExtractSettings()))

        def bare_csv() -> None:
            with duckdb.connect(fresh()) as db:
                db.execute(
                    "CREATE TABLE bare AS FROM read_csv(?)", [str(root / "plain/synthetic_statements.csv")]
                )

        write_plain(plain_panel(100), root / "warm")
        timed_load("warm")
        if given.rows:
            panel = plain_panel(given.rows)
            write_plain(panel, root / "plain")
            title = f"{panel.statements.height:,} plain rows"
            compare(title, timed_load("plain"), best_of(given.repeats, bare_csv), target=5)
            if given.loads:
                time_statements(panel, given.loads, root / "yearly", fresh(), given.repeats)
        if given.spark_rows:
            (root / "spark").mkdir()
            write_spark(given.spark_rows, given.spark_columns, path := root / "spark/synthetic_spark.xlsx")
            bare = best_of(
                given.repeats, lambda: fastexcel.read_excel(path).load_sheet(0, header_row=2).to_polars()
            )
            compare(
                f"SPARK, {given.spark_rows:,} x {given.spark_columns}", timed_load("spark"), bare, target=2
            )


def time_statements(panel: Panel, loads: int, folder: Path, warehouse: Path, repeats: int) -> None:
    """Read the view after a load a year, each of which also restates the revenue of the year before."""
    folder.mkdir()
    for year in panel.statements["year"].unique().sort().tail(loads):
        rows = panel.statements.filter(pl.col("year").is_between(year - 1, year))
        rows.with_columns(pl.col("revenue") + year).write_parquet(folder / f"{year}.parquet")
        last = best_of(1, lambda: load_extracts.fn(folder, warehouse, ExtractSettings()))
    with duckdb.connect(warehouse, read_only=True) as db:
        seconds, _ = best_of(repeats, lambda: db.sql("FROM statements").pl().select(cs.float().sum()))
        [(rows_seen,)] = db.execute("SELECT count(*) FROM statements").fetchall()
    print(f"After {loads} loads, the last in {last[0]:.2f} s, {rows_seen:,} statements take {seconds:.2f} s")


if __name__ == "__main__":
    main()
