"""The accuracy tables of one target's backtest."""

import polars as pl
from polars import col

from firmcast.evaluation.fitting import YARDSTICK
from firmcast.evaluation.metrics import summarise_errors

LEVELS = (80, 95)


def interval_score(level: int) -> pl.Expr:
    """An interval's width, plus a penalty for how far the outcome falls outside it. Lower is better."""
    low, high, actual = col(f"low_{level}"), col(f"high_{level}"), col("scored_actual")
    return high - low + 200 / (100 - level) * ((low - actual).clip(0) + (actual - high).clip(0))


def accuracy_table(scored: pl.DataFrame, seconds: pl.DataFrame, *by: str) -> pl.DataFrame:
    """One row per method and each of `by`. `seconds` has method, year and fit_seconds."""
    keys = ["method", *by]
    covered = {
        f"coverage_{level}": col("scored_actual").is_between(f"low_{level}", f"high_{level}").mean()
        for level in LEVELS
    }
    intervals = scored.group_by(keys).agg(
        **covered,
        interval_score_80=interval_score(80).mean(),
        loss_brier=((col("loss_probability") - (col("actual") < 0)) ** 2).mean(),
    )
    yardstick = col("mae").filter(col("method") == YARDSTICK).max()
    yardstick = yardstick.over(by) if by else yardstick
    return (
        summarise_errors(scored, keys)
        .with_columns(mae_vs_last_year=pl.when(yardstick > 0).then(col("mae") / yardstick))
        .join(intervals, keys)
        .join(seconds.group_by(keys).agg(col("fit_seconds").sum()), keys)
        .sort(*by, "mae", "method")
    )
