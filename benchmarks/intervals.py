"""Score blend's intervals for ROA on any folders: coverage overall and by group, and the interval score.

    python -m benchmarks.intervals DIR[:BACKTEST_YEARS] ...

The constant interval has the same forecasts at its middle, and the one width that covers 80% of each
fold's held-out training rows.
"""

import argparse

import polars as pl
from polars import col

from benchmarks.accuracy import SETTINGS, backtest_folds, folder_and_years, loaded
from benchmarks.running import show, worker_pool
from firmcast.evaluation.accuracy import interval_score
from firmcast.evaluation.fitting import KEY, fit_fold, narrowed
from firmcast.evaluation.metrics import with_errors
from firmcast.jobs import Job, Runner
from firmcast.methods.blend.roa import METHOD
from firmcast.panel import Panel
from tasks.workers import affordable_workers


def score(panel: Panel, years: int, run: Runner) -> pl.DataFrame:
    _, examples, folds = backtest_folds(panel, years)
    jobs = [
        Job(f.label, fit_fold, (METHOD, narrowed(f, METHOD, {}), SETTINGS.models, True, False)) for f in folds
    ]
    made = []
    for fold, fit in zip(folds, run(jobs), strict=True):
        held_out = fit.training_forecasts.join(fold.training, KEY)
        half = (held_out["outcome"] - held_out["forecast"]).abs().quantile(0.8)
        third = (3 * (fold.rows["size"].rank() - 1) / fold.rows.height).floor()
        made.append(
            fit.forecasts.with_columns(col("year") + 1, half=half, third=third, last=fold.rows["last"])
        )
    scored = with_errors(pl.concat(made).join(examples.actuals, KEY), "roa")
    constant = scored.with_columns(
        low_80=col("forecast") - col("half"), high_80=col("forecast") + col("half")
    )
    inside = {level: col("scored_actual").is_between(f"low_{level}", f"high_{level}") for level in (80, 95)}
    return scored.select(
        *(covered.mean().alias(f"{level}% covers") for level, covered in inside.items()),
        *(
            inside[80].filter(third=i).mean().alias(name)
            for i, name in enumerate(("small", "middle", "large"))
        ),
        inside[80].filter(col("last") < 0).mean().alias("after a loss"),
        (1 - interval_score(80).mean() / constant.select(interval_score(80).mean()).item()).alias(
            "gain on constant"
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=folder_and_years)
    with worker_pool(affordable_workers(0)) as run:
        rows = [
            score(loaded(folder), years, run).select(pl.lit(folder.name).alias("panel"), pl.all())
            for folder, years in parser.parse_args().folders
        ]
    show(pl.concat(rows))


if __name__ == "__main__":
    main()
