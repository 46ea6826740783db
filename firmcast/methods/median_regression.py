"""`median_regression`: least absolute deviations on the papers' variables."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.features.fitted import DERIVED, Inputs
from firmcast.features.linear import Linear, independent
from firmcast.methods.protocol import Training

MAX_ITERATIONS = 100
# Residuals smaller than this many points weigh the same.
SMALLEST_RESIDUAL = 1e-4


@dataclass(frozen=True)
class MedianRegression:
    inputs: Inputs
    linear: Linear

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.linear(self.inputs.columns(rows), rows.height)


def fit(training: Training, derived: tuple[str, ...] = DERIVED) -> MedianRegression:
    inputs = Inputs.fit_for_regression(training, derived)
    columns = independent(inputs.columns(training.rows))
    x = np.column_stack([np.ones(training.rows.height), *columns.values()])
    intercept, *slopes = least_absolute_deviations(x, training.outcome).tolist()
    return MedianRegression(inputs, Linear(intercept, dict(zip(columns, slopes, strict=True))))


def least_absolute_deviations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By reweighted least squares, whose time is linear in the rows; that of linear programming is not."""
    weights, previous = np.ones(len(y)), np.inf
    for _ in range(MAX_ITERATIONS):
        weighted = x.T * weights
        coefficients = np.linalg.lstsq(weighted @ x, weighted @ y)[0]
        residuals = np.abs(y - x @ coefficients)
        if residuals.mean() >= previous * (1 - 1e-7):
            break
        weights, previous = 1 / residuals.clip(SMALLEST_RESIDUAL), residuals.mean()
    return coefficients
