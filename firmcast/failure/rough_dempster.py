"""`rough_dempster`: the paper's CFBRSDS. Rough sets weigh the voters, and Dempster's rule combines them.

A voter puts its weight on its vote, and the rest of its belief on "either". The score is the combined
belief in failure, plus half of that in "either".
"""

from functools import partial, reduce

import numpy as np

from firmcast.failure.votes import Combiner, votes_of
from firmcast.methods.protocol import Training


def dependency(votes: np.ndarray, failed: np.ndarray) -> float:
    """The share of rows in the positive region: those whose pattern of votes always had the same outcome."""
    _, pattern = np.unique(votes, axis=0, return_inverse=True)
    failures, rows = np.bincount(pattern, failed), np.bincount(pattern)
    return rows[(failures == 0) | (failures == rows)].sum() / len(failed)


def significance(votes: np.ndarray, failed: np.ndarray) -> np.ndarray:
    """How much the dependency falls without each voter."""
    without = [dependency(np.delete(votes, voter, axis=1), failed) for voter in range(votes.shape[1])]
    return dependency(votes, failed) - np.array(without)


def dempster(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Combine two beliefs, each stacked as failure, health, either. Total conflict leaves only either."""
    (fails, healthy, either), (fails_too, healthy_too, either_too) = one, other
    agreed = np.stack(
        [
            fails * (fails_too + either_too) + either * fails_too,
            healthy * (healthy_too + either_too) + either * healthy_too,
            either * either_too,
        ]
    )
    agreed[2] += agreed.sum(axis=0) == 0
    return agreed / agreed.sum(axis=0)


def combine(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    beliefs = (
        np.stack([weight * (vote > 0), weight * (vote < 0), 1 - weight * (vote != 0)])
        for vote, weight in zip(votes.T, weights, strict=True)
    )
    fails, _, either = reduce(dempster, beliefs)
    return fails + either / 2


def fit(training: Training) -> Combiner:
    weights = significance(votes_of(training.rows), training.outcome)
    # With noisy outcomes the positive region is often empty, and no voter is significant.
    weights = weights if weights.any() else np.ones(len(weights))
    return Combiner(partial(combine, weights=weights / weights.sum()))
