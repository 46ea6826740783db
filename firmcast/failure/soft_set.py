"""`soft_set`: the paper's CFBSS. Each voter is weighted by its mean accuracy over the training folds.

The soft set is the table of votes, with a row for each firm. A voter that abstains is left out of that
row, and the other weights are scaled to sum to 1.
"""

from functools import partial

import numpy as np

from firmcast.failure.sampling import inner_folds
from firmcast.failure.votes import Combiner, votes_of, weighted_vote
from firmcast.methods.protocol import Training


def accuracy_weights(votes: np.ndarray, failed: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """The paper's ROCB: each voter's accuracy in each fold, averaged, over the sum of those averages.

    Accuracy counts the firms that it voted on. A voter with no record gets the mean of the others.
    """
    right = votes == np.where(failed, 1, -1)[:, None]
    counts = np.ma.masked_equal([(votes[fold] != 0).sum(axis=0) for fold in folds], 0)
    accuracy = (np.ma.array([right[fold].sum(axis=0) for fold in folds]) / counts).mean(axis=0)
    filled = accuracy.filled(accuracy.mean())
    return filled / filled.sum() if filled.any() else np.full(len(filled), 1 / len(filled))


def weights_of(training: Training) -> np.ndarray:
    return accuracy_weights(votes_of(training.rows), training.outcome, inner_folds(training))


def fit(training: Training) -> Combiner:
    return Combiner(partial(weighted_vote, weights=weights_of(training)))
