"""`mean_reversion`: least squares on the last value."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.methods.protocol import Training


@dataclass(frozen=True)
class MeanReversion:
    intercept: float
    persistence: float

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.intercept + self.persistence * rows["last"].to_numpy()


def fit(training: Training) -> MeanReversion:
    last, outcome = training.rows["last"].to_numpy(), training.outcome
    [persistence] = np.linalg.lstsq((last - last.mean())[:, None], outcome - outcome.mean())[0]
    return MeanReversion(outcome.mean() - persistence * last.mean(), persistence)
