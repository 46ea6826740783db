"""The leakage audit: the papers' variables that contain the answer, beside the past-only ones.

The published forms are made here, and only their scores leave this module.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from firmcast.features.expressions import capped, lag
from firmcast.features.stl import PARTS, stl_weights, unbroken_lengths
from firmcast.studies.grid import CELL, Grid, Scores
from firmcast.studies.paper import Case
from schemas.settings import Settings


def audit_stl(
    grid: Grid, features: pl.DataFrame, cases: Sequence[Case], scores: Scores, model: int, settings: Settings
) -> pl.DataFrame:
    audit = _audit(grid, _with_published_stl, features, cases, scores, model, settings)
    return audit.with_columns(variables=pl.lit(", ".join(PARTS)))


def audit_mean_ind(
    grid: Grid, features: pl.DataFrame, cases: Sequence[Case], scores: Scores, model: int, settings: Settings
) -> pl.DataFrame:
    audit = _audit(grid, _with_published_mean_ind, features, cases, scores, model, settings)
    return audit.with_columns(variables=pl.lit("mean_ind"))


def _audit(
    grid: Grid,
    as_published: Callable[[pl.DataFrame, str], pl.DataFrame],
    features: pl.DataFrame,
    cases: Sequence[Case],
    scores: Scores,
    model: int,
    settings: Settings,
) -> pl.DataFrame:
    """The same model and methods as in `scores`, on the same rows."""
    leaky = [
        each.named("as published")
        for case in cases
        for each in grid.paper.cases(
            as_published(features, case.target), [case.target], case.fold.origin + 1, settings
        )
    ]
    methods = scores.tested(model=model)["method"].unique(maintain_order=True).to_list()

    def accuracy(scores: Scores, form: str) -> pl.DataFrame:
        return scores.accuracy().filter(sample="test").select(*CELL, pl.col("r2", "mae").name.suffix(form))

    published = accuracy(grid.score(leaky, [model], methods), "_as_published")
    return published.join(accuracy(scores, "_past_only"), CELL, maintain_order="left")


def _with_published_mean_ind(features: pl.DataFrame, target: str) -> pl.DataFrame:
    """The mean of the very year being forecast."""
    return features.with_columns(lag(f"mean_ind_{target}", -1).alias(f"mean_ind_{target}"))


def _with_published_stl(features: pl.DataFrame, target: str) -> pl.DataFrame:
    values = features.select(capped(pl.col(target), target)).to_series()
    parts = _whole_series_stl(values, features["position"])
    return features.with_columns(*parts.select(pl.all().name.suffix(f"_{target}")))


def _whole_series_stl(values: pl.Series, position: pl.Series) -> pl.DataFrame:
    """Each row's parts from STL on its firm's whole unbroken series, later years included."""
    series = values.to_numpy()
    so_far = unbroken_lengths(series, position.to_numpy())
    ends = np.flatnonzero((so_far > 0) & (np.append(so_far[1:], 0) <= 1))
    parts = np.full((len(series), len(PARTS)), np.nan)
    for length in np.unique(so_far[ends]).tolist():
        rows = ends[so_far[ends] == length, None] + np.arange(1 - length, 1)
        parts[rows] = np.einsum("pts,fs->ftp", stl_weights(length, 2, 3), series[rows])
    return pl.DataFrame(parts, schema=PARTS, orient="row").fill_nan(None)
