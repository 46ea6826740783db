"""How well scores and calls told failed firms from healthy ones."""

import numpy as np
import polars as pl
from polars import col

# The share of a row that was called right. An abstention counts half, as a tossed coin would.
RIGHT = (col("flagged") == col("failed")).cast(pl.Float64).fill_null(0.5)


def auc(score: pl.Series, failed: np.ndarray) -> float:
    """Mann and Whitney's statistic: a tie counts half."""
    failures = int(failed.sum())
    above = score.rank().to_numpy()[failed].sum() - failures * (failures + 1) / 2
    return above / (failures * (len(failed) - failures))


def in_top_decile(rows: pl.DataFrame) -> np.ndarray:
    """Whether each row is in its year's riskiest tenth. Tied rows share the places that are left."""
    first, last = (col("score").rank(end, descending=True).cast(pl.Float64) for end in ("min", "max"))
    share = ((pl.len() / 10 - first + 1) / (last - first + 1)).clip(0, 1)
    return rows.select(share.over("year")).to_series().to_numpy()


def accuracy_of(rows: pl.DataFrame, is_probability: bool) -> dict[str, float | None]:
    """The measures in `failure_accuracy`, from rows with year, score, flagged and failed."""
    failed, score = rows["failed"].to_numpy(), rows["score"].to_numpy()
    measures: dict[str, float | None] = {"n": len(failed), "failures": int(failed.sum())}
    if is_probability:
        measures |= {
            "brier": np.mean((score - failed) ** 2),
            "base_rate_brier": failed.var(),
            "mean_probability": score.mean(),
        }
    if failed.any() and not failed.all():
        right = rows.select(RIGHT).to_series().to_numpy()
        measures |= {
            "auc": auc(rows["score"], failed),
            "balanced_accuracy": (right[failed].mean() + right[~failed].mean()) / 2,
            "top_decile_capture": in_top_decile(rows)[failed].mean(),
        }
    return measures
