"""`expert`: the paper's ES. It flags a firm that most brokers say to sell, and abstains on a tie or no call.

The paper had five brokers' calls on every firm, so it never met either. The score is the share that say
sell, or one half with no call.
"""

import polars as pl

from firmcast.failure.scoring import Scorer
from firmcast.methods.protocol import Training


class Expert(Scorer):
    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        share = pl.col("sell_share").fill_null(0.5)
        return rows.select(forecast=share, flagged=pl.when(share != 0.5).then(share > 0.5))


def fit(training: Training) -> Expert:
    return Expert()
