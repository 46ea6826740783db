"""Seeded draws. Each depends only on the rows that it is given, in their order."""

import numpy as np
import polars as pl

from firmcast.methods.protocol import Training

INNER_FOLDS = 10


def at_most(rows: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """A random `count` of the rows, or all if there are no more, in the same order."""
    if rows.height <= count:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(rows.height, count, replace=False))]


def balanced(rows: pl.DataFrame, each: int, seed: int) -> pl.DataFrame:
    """As many healthy rows as failed ones, by `outcome`, and at most `each` of either."""
    classes = rows.filter("outcome"), rows.filter(~pl.col("outcome"))
    count = min(each, *(part.height for part in classes))
    return pl.concat(at_most(part, count, seed) for part in classes).sort("year", "firm_id")


def deal_firms(rows: pl.DataFrame, labels: list[str], groups: int, seed: int) -> np.ndarray:
    """Each row's group. A firm's rows stay together, and the firms that failed are spread evenly."""
    firms = rows.group_by("firm_id").agg(pl.col(labels).any()).sort("firm_id")
    draw = pl.Series(np.random.default_rng(seed).permutation(firms.height))
    dealt = firms.sort(*labels, draw).select("firm_id", group=pl.int_range(pl.len()) % groups)
    return rows.select("firm_id").join(dealt, "firm_id", maintain_order="left")["group"].to_numpy()


def inner_folds(training: Training) -> list[np.ndarray]:
    """The paper's 10-fold cross-validation within the training rows: for each fold, the rows held out."""
    group = deal_firms(training.rows, ["outcome"], INNER_FOLDS, training.settings.seed)
    return [group == each for each in np.unique(group)]
