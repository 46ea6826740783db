"""`last_year`: the lower the last ROA, the riskier; it flags a loss. This is the yardstick."""

import polars as pl

from firmcast.failure.scoring import Scorer, scored
from firmcast.methods.protocol import Training


class LastYear(Scorer):
    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        return scored(-rows["roa"].to_numpy(), above=0)


def fit(training: Training) -> LastYear:
    return LastYear()
