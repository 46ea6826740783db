"""`equal_weights`: the paper's CFBEW, a majority of those that vote. A tie does not flag the firm."""

from functools import partial

import numpy as np

from firmcast.failure.votes import Combiner, voters_in, weighted_vote
from firmcast.methods.protocol import Training


def fit(training: Training) -> Combiner:
    return Combiner(partial(weighted_vote, weights=np.ones(len(voters_in(training.rows)))))
