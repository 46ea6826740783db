"""`altman_z`: Altman's Z'' for private and non-manufacturing firms. The score is minus Z''.

Where the data lacks a term, the rest give the ranking, and the cut-off is fitted. A single firm's gap
takes the training rows' median.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.failure.scoring import Scorer, scored
from firmcast.methods.protocol import Training, Unsupported

TERMS = {
    "working_capital_to_assets": 6.56,
    "retained_earnings_to_assets": 3.26,
    "operating_profit_to_assets": 6.72,
    "equity_to_liabilities": 1.05,
}
DISTRESS = 1.1


def _z(rows: pl.DataFrame, medians: dict[str, float]) -> np.ndarray:
    terms = [TERMS[name] * rows[name].cast(pl.Float64).fill_null(fill) for name, fill in medians.items()]
    return np.sum([term.to_numpy() for term in terms], axis=0)


@dataclass(frozen=True)
class AltmanZ(Scorer):
    medians: dict[str, float]
    cut_off: float

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        return scored(-_z(rows, self.medians), above=-self.cut_off)


def best_cut_off(z: np.ndarray, failed: np.ndarray) -> float:
    """The point between two values of z that best parts the failed firms, below it, from the healthy."""
    values = np.unique(z)
    points = np.r_[(values[:-1] + values[1:]) / 2, values[-1]]
    caught, false_alarms = (
        np.searchsorted(np.sort(z[among]), points) / among.sum() for among in (failed, ~failed)
    )
    return points[np.argmax(caught - false_alarms)]


def fit(training: Training) -> AltmanZ:
    if not training.variables:
        raise Unsupported("the data has no working capital, retained earnings, operating profit or equity")
    medians = training.rows.select(training.variables).median().row(0, named=True)
    if len(medians) == len(TERMS):
        return AltmanZ(medians, DISTRESS)
    return AltmanZ(medians, best_cut_off(_z(training.rows, medians), training.outcome))
