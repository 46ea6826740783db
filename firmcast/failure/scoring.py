"""What every failure method gives: a score, higher for riskier firms, and a call."""

from abc import ABC, abstractmethod

import numpy as np
import polars as pl


class Scorer(ABC):
    @abstractmethod
    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For each row, `forecast` (the score) and `flagged` (the call: NULL to abstain)."""

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.details(rows)["forecast"].to_numpy()


def scored(score: np.ndarray, above: float) -> pl.DataFrame:
    return pl.DataFrame({"forecast": score, "flagged": score > above})


def matrix_of(rows: pl.DataFrame, variables: tuple[str, ...]) -> np.ndarray:
    """With NaN for gaps."""
    return rows.select(variables).cast(pl.Float64).to_numpy(order="c")
