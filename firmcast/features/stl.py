"""STL on each firm's past alone.

Without robust weights STL is linear in the series. So one weight matrix for each series length, taken
from statsmodels, decomposes every firm at once.
"""

from functools import cache

import numpy as np
import polars as pl

PARTS = ("trend", "seasonal", "residual")


@cache
def stl_weights(length: int, period: int, seasonal: int) -> np.ndarray:
    """W[part, t, s]: how much the value of year s adds to that part of year t.

    A series shorter than two periods is all trend.
    """
    from statsmodels.tsa.stl._stl import STL

    impulses = np.eye(length)
    if length < 2 * period:
        return np.stack([impulses, 0 * impulses, 0 * impulses])
    fits = [STL(impulse, period=period, seasonal=seasonal).fit() for impulse in impulses]
    return np.array([[fit.trend, fit.seasonal, fit.resid] for fit in fits]).transpose(1, 2, 0)


def unbroken_lengths(values: np.ndarray, position: np.ndarray) -> np.ndarray:
    """For each row, how many consecutive years up to and including it have a value."""
    known = ~np.isnan(values)
    continues = np.zeros(len(values), dtype=bool)
    continues[1:] = known[:-1] & (np.diff(position) == 1)
    row = np.arange(len(values))
    return np.where(known, row - np.maximum.accumulate(np.where(continues, 0, row)) + 1, 0)


def past_only_stl(values: pl.Series, position: pl.Series, period: int = 2, seasonal: int = 3) -> pl.DataFrame:
    """The last trend, seasonal and residual points of each row's unbroken series so far."""
    series = values.to_numpy()
    lengths = unbroken_lengths(series, position.to_numpy())
    parts = np.full((len(series), len(PARTS)), np.nan)
    for length in np.unique(lengths[lengths > 0]).tolist():
        rows = np.flatnonzero(lengths == length)
        weights = stl_weights(length, period, seasonal)[:, -1]
        # Summed year by year, not by BLAS, whose rounding would depend on how many other rows there are.
        parts[rows] = sum(series[rows - length + 1 + s, None] * weights[:, s] for s in range(length))
    return pl.DataFrame(parts, schema=PARTS, orient="row").fill_nan(None)
