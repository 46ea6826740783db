"""`last_year`: the same as last year, which is the yardstick for every other method."""

import numpy as np
import polars as pl

from firmcast.methods.protocol import Training


class LastYear:
    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return rows["last_value"].to_numpy()


def fit(training: Training) -> LastYear:
    return LastYear()
