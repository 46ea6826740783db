"""From scores to the rows of failure_risk, failure_backtests and failure_accuracy."""

import polars as pl
from polars import col

from firmcast.evaluation.fitting import KEY
from firmcast.failure.examples import Examples, Split, labelled
from firmcast.failure.labels import label_rows
from firmcast.failure.metrics import accuracy_of
from firmcast.failure.registry import DEFAULT
from firmcast.failure.scores import Scores
from firmcast.panel import Panel


def unscored_firms(panel: Panel, features: pl.DataFrame, origin: int, as_of: int | None) -> pl.DataFrame:
    """firm_id and status of the firms in failure at the origin, and of those known to be bankrupt.

    A bankruptcy after the origin is news that a lender needs today. A run as of a past year cannot know it.
    """
    recent = features.select(*KEY, "position", "in_sample").filter(col("year") >= origin - 1)
    failing = label_rows(panel, recent).filter(recent["in_sample"], "in_failure", year=origin)
    declared = col("bankrupt_year").is_not_null() if as_of is None else col("bankrupt_year") <= as_of
    return pl.concat(
        [
            panel.firms.filter(declared).select("firm_id", status=pl.lit("bankrupt")),
            failing.select("firm_id", status=pl.lit("in_failure")),
        ]
    ).unique("firm_id", keep="first")


def risk_table(
    scores: Scores, final: Split, published: str, unscored: pl.DataFrame, validation: dict[int, str]
) -> pl.DataFrame:
    parts = []
    for horizon in final.horizons:
        rows = scores.made[published, final, horizon].drop("year")
        if (soft_set := scores.made.get(("soft_set", final, horizon))) is not None:
            rows = rows.with_columns(soft_set_fails=soft_set["flagged"])
        rows = rows.join(unscored, "firm_id", how="anti").with_columns(
            status=pl.lit("scored"),
            probability=col("score") if published == DEFAULT else pl.lit(None, pl.Float64),
            risk_rank=col("score").rank("min", descending=True),
        )
        parts.append(
            pl.concat([rows, unscored], how="diagonal").with_columns(
                year=final.origin + horizon,
                horizon=horizon,
                method=pl.lit(published),
                validation=pl.lit(validation.get(horizon), pl.String),
            )
        )
    return pl.concat(parts).sort("horizon", "risk_rank", "firm_id", nulls_last=True)


def backtest_tables(
    scores: Scores, examples: Examples, splits: list[Split], methods: list[str], origin: int, years: int
) -> dict[str, pl.DataFrame]:
    """Every method is scored on the same rows: those of the last `years` origins whose outcome is known."""
    backtests, accuracy = [], []
    for horizon in sorted({h for split in splits for h in split.horizons}):
        outcomes = labelled(examples.labels, horizon, origin).filter(col("year") > origin - horizon - years)
        tested = [split for split in splits if horizon in split.horizons]
        for method in methods:
            rows = (
                pl.concat(scores.made[method, split, horizon] for split in tested)
                .join(outcomes.select(*KEY, failed="outcome"), KEY)
                .with_columns(col("year") + horizon)
                .sort("year", "firm_id")
            )
            cell = {"horizon": horizon, "method": method, "validation": tested[0].validation}
            if rows.height:
                backtests.append(rows.with_columns(**{name: pl.lit(value) for name, value in cell.items()}))
                accuracy.append(cell | accuracy_of(rows, is_probability=method == DEFAULT))
    if not backtests:
        return {}
    table = pl.DataFrame(accuracy, infer_schema_length=None)
    if "auc" in table.columns:
        table = table.sort("horizon", -col("auc"), "method", nulls_last=True)
    return {"failure_backtests": pl.concat(backtests), "failure_accuracy": table}
