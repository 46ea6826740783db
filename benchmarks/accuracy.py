"""Run firmcast and AutoGluon on the same folds of any folders, and print their errors and times for ROA.

    python -m benchmarks.accuracy DIR[:BACKTEST_YEARS] ... [--cuts 2] [--whole-run]

AutoGluon gets the MAE metric, 120 seconds a fold, its networks, three years of ratios and the industry. It
needs an older pandas, so it is installed in an environment of its own on first use. Both sides are timed
from the folds' rows to point forecasts, on every core and with no cache; ours includes building its features.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl
from polars import col

from benchmarks.running import FIRMCAST, NO_CACHE, measured, show, timed, worker_pool
from firmcast.evaluation.fitting import KEY, fit_methods
from firmcast.evaluation.folds import Examples, Fold, make_examples
from firmcast.evaluation.metrics import with_errors
from firmcast.failure.job import forecast_failure
from firmcast.features.build import build_features
from firmcast.features.expressions import lag
from firmcast.jobs import Runner
from firmcast.methods.blend import centre, roa
from firmcast.panel import Panel
from firmcast.selection import choose_methods
from schemas.settings import Settings
from tasks.panel import read_panel
from tasks.workers import affordable_workers

SETTINGS = Settings()
AUTOGLUON = "autogluon.tabular[lightgbm,catboost,xgboost,fastai]"
# With many more, AutoGluon's forests use up its time before it reaches its better models.
RATIOS = (
    *("roa_capped", "return_on_equity", "net_margin", "gross_margin", "leverage", "cacl", "size", "growth"),
    *("revenue_share", "operating_profit_share", "operating_cash_flow_share", "cash_share"),
)
CUT_FIRMS, CUT_YEARS = 400, 5


def loaded(folder: Path) -> Panel:
    with tempfile.TemporaryDirectory() as scratch:
        timed(FIRMCAST, "load", folder, "--warehouse", warehouse := Path(scratch, "firms.duckdb"))
        return read_panel(warehouse)


def backtest_folds(panel: Panel, years: int) -> tuple[pl.DataFrame, Examples, list[Fold]]:
    origin = panel.origin_year()
    features = build_features(panel, SETTINGS, origin)
    examples = make_examples(features, "roa", SETTINGS.sample)
    return features, examples, [examples.fold(year) for year in examples.backtest_origins(origin, years)]


def cuts(panel: Panel, count: int) -> Iterator[Panel]:
    """Panels like a first export. Each has its own firms, and ends a year before the previous one."""
    for seed in range(count):
        last = panel.origin_year() - seed
        rows = panel.statements.filter(col("year").is_between(last - CUT_YEARS + 1, last))
        firms = rows.select(col("firm_id").unique().sort().shuffle(seed).head(CUT_FIRMS))
        yield replace(panel, statements=rows.join(firms, "firm_id", how="semi"))


def autogluon_python(environment: Path) -> Path:
    python, uv = environment / "bin" / "python", [sys.executable, "-m", "uv"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, environment], check=True)
    subprocess.run([*uv, "pip", "install", "--quiet", "--python", python, AUTOGLUON, "pyarrow"], check=True)
    return python


def run_autogluon(
    python: Path, panel: Panel, features: pl.DataFrame, folds: list[Fold], limit: float
) -> tuple[pl.DataFrame, float]:
    lagged = (lag(name, back).alias(f"{name}_{back}") for name in RATIOS for back in (1, 2))
    inputs = features.select(*KEY, *RATIOS, *lagged).join(
        panel.firms.select("firm_id", "industry"), "firm_id"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for fold in folds:
            for part, rows in (
                ("train", fold.training.select(*KEY, "outcome")),
                ("test", fold.rows.select(KEY)),
            ):
                table = rows.join(inputs, KEY, maintain_order="left").drop(KEY)
                table.write_parquet(f"{scratch}/{fold.origin}.{part}.parquet")
        timed(
            python,
            Path(__file__).with_name("autogluon_folds.py"),
            limit,
            *Path(scratch).glob("*.train.parquet"),
        )
        results = [json.loads(Path(scratch, f"{fold.origin}.json").read_text()) for fold in folds]
    for fold, result in zip(folds, results, strict=True):
        print(fold.label, f"{result['seconds']:.0f} s:", *result["models"], file=sys.stderr)
    made = [
        fold.rows.select(KEY).with_columns(forecast=pl.Series(r["forecasts"]))
        for fold, r in zip(folds, results, strict=True)
    ]
    return pl.concat(made), sum(result["seconds"] for result in results)


def compare(name: str, panel: Panel, years: int, python: Path, limit: float, run: Runner) -> dict:
    with measured() as ours:
        features, examples, folds = backtest_folds(panel, years)
        fits, _ = fit_methods({"blend": replace(roa.METHOD, fit=centre.fit)}, folds, SETTINGS.models, run)
    theirs, their_seconds = run_autogluon(python, panel, features, folds, limit)

    def errors(forecasts: pl.DataFrame) -> pl.Series:
        return with_errors(forecasts.with_columns(col("year") + 1).join(examples.actuals, KEY), "roa")[
            "abs_error"
        ]

    yardstick = errors(pl.concat(fold.rows.select(*KEY, forecast="last_value") for fold in folds))
    row = {
        "panel": name,
        "rows": yardstick.len(),
        "last_year MAE": yardstick.mean(),
        "AutoGluon": errors(theirs).mean() / yardstick.mean(),
        "blend": errors(pl.concat(fit.forecasts for fit in fits.values())).mean() / yardstick.mean(),
        "AutoGluon s": their_seconds,
        "blend s": ours.seconds,
    }
    print(row, file=sys.stderr, flush=True)
    return row


def whole_run(folder: Path, panel: Panel, their_seconds: float) -> dict:
    """The default run as a user starts it, and its failure job alone."""
    with tempfile.TemporaryDirectory() as scratch:
        (config := Path(scratch, "no-cache.toml")).write_text(NO_CACHE)
        default = timed(
            FIRMCAST, "run", folder, "--warehouse", Path(scratch, "firms.duckdb"), "--config", config
        )
    with measured() as failure, worker_pool(affordable_workers(0)) as run:
        origin = panel.origin_year()
        forecast_failure(
            panel, build_features(panel, SETTINGS, origin), origin, choose_methods(SETTINGS)[1], SETTINGS, run
        )
    return {
        "panel": folder.name,
        "default run s": default.seconds,
        "of AutoGluon's": default.seconds / their_seconds,
        "cores busy": default.busy,
        "peak GiB": default.peak_gib,
        "failure job s": failure.seconds,
        "its share of AutoGluon's": failure.seconds / their_seconds,
    }


def with_mean(rows: list[dict]) -> pl.DataFrame:
    table = pl.DataFrame(rows)
    mean = table.select(col("AutoGluon", "blend", "AutoGluon s", "blend s").mean(), panel=pl.lit("mean"))
    return pl.concat([table, mean], how="diagonal").with_columns(
        (col("blend") / col("AutoGluon")).alias("error ratio"),
        (col("blend s") / col("AutoGluon s")).alias("time ratio"),
    )


def folder_and_years(text: str) -> tuple[Path, int]:
    folder, _, years = text.rpartition(":")
    return (Path(folder), int(years)) if folder and years.isdigit() else (Path(text), SETTINGS.backtest_years)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=folder_and_years)
    parser.add_argument("--cuts", type=int, default=2, help="400-firm, five-year cuts of each folder")
    parser.add_argument("--whole-run", action="store_true", help="also time the first folder's default run")
    parser.add_argument("--time-limit", type=float, default=120, help="AutoGluon's seconds for each fold")
    parser.add_argument("--environment", type=Path, default=Path(sys.prefix, "autogluon"), help="AutoGluon's")
    options = parser.parse_args()
    python = autogluon_python(options.environment)
    panels = [(folder, loaded(folder), years) for folder, years in options.folders]
    with worker_pool(affordable_workers(0)) as run:
        whole = [
            compare(folder.name, panel, years, python, options.time_limit, run)
            for folder, panel, years in panels
        ]
        small = [
            compare(f"{folder.name}, cut {number}", cut, CUT_YEARS, python, options.time_limit, run)
            for folder, panel, _ in panels
            for number, cut in enumerate(cuts(panel, options.cuts), start=1)
        ]
    tables = [with_mean(rows) for rows in (whole, small) if rows]
    if options.whole_run:
        tables.append(pl.DataFrame([whole_run(*panels[0][:2], whole[0]["AutoGluon s"])]))
    show(*tables)


if __name__ == "__main__":
    main()
