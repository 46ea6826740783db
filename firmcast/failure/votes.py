"""What the four combining methods share: their members' votes in, and a score out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.failure.scoring import Scorer

# altman_z is a member only where it takes the seat of expert.
VOTERS = ("expert", "altman_z", "logit", "svm")
# Three votes give only a handful of scores. Firms with equal ones are ranked by logit, scaled by this.
TIE_BREAK = 1e-6


def voters_in(rows: pl.DataFrame) -> list[str]:
    return [name for name in VOTERS if f"{name}_flagged" in rows.columns]


def votes_of(rows: pl.DataFrame) -> np.ndarray:
    """A column for each voter: 1 for failure, -1 for health, 0 to abstain."""
    calls = (pl.col(f"{name}_flagged").cast(pl.Int8) * 2 - 1 for name in voters_in(rows))
    return rows.select(call.fill_null(0) for call in calls).to_numpy().astype(float)


def weighted_vote(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the weight, among those that vote, that is on failure; one half if there is none."""
    voting = ((votes != 0) * weights).sum(axis=1)
    return np.divide(((votes > 0) * weights).sum(axis=1), voting, np.full(len(votes), 0.5), where=voting > 0)


@dataclass(frozen=True)
class Combiner(Scorer):
    # From votes to support for failure, between 0 and 1. Above one half, the firm is flagged.
    combine: Callable[[np.ndarray], np.ndarray]

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        # Rounding keeps a tie from being decided by the last bit.
        support = self.combine(votes_of(rows)).round(12)
        score = (1 - TIE_BREAK) * support + TIE_BREAK * rows["logit"].to_numpy()
        return pl.DataFrame({"forecast": score, "flagged": support > 0.5})
