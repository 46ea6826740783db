"""What every regression needs: independent columns, and a sum that is the same for a row in any company."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

type Columns = Mapping[str, np.ndarray]

INTERCEPT = "intercept"
# Trend, seasonal and residual add up to the last value only to single precision.
COLLINEAR = 1e-3
ROWS_PER_COEFFICIENT = 4


@dataclass(frozen=True)
class Linear:
    intercept: float
    slopes: dict[str, float]

    def __call__(self, columns: Columns, rows: int) -> np.ndarray:
        """Summed column by column, not by BLAS, whose rounding depends on how many rows there are."""
        parts = (slope * columns[name] for name, slope in self.slopes.items())
        return sum(parts, np.full(rows, self.intercept))


def independent(columns: Columns) -> dict[str, np.ndarray]:
    """The standardised columns that those before them do not determine, as many as the rows can support."""
    kept: dict[str, np.ndarray] = {}
    basis: list[np.ndarray] = []
    for name, column in columns.items():
        rest = column - column.mean()
        for direction in basis:
            rest -= (direction @ rest) * direction
        if rest.std() > COLLINEAR and len(kept) < len(column) // ROWS_PER_COEFFICIENT:
            kept[name] = column
            basis.append(rest / np.linalg.norm(rest))
    return kept
