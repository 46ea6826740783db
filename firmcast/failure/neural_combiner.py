"""`neural_combiner`: the paper's CFBNN, a back-propagation network on the votes; the best of 20 is kept.

The paper gives no shape: this has one hidden layer of five tanh units. The 20 train side by side, on the
few distinct rows of votes, so the time does not grow with the sample.
"""

import numpy as np

from firmcast.failure.logistic import sigmoid, with_intercept
from firmcast.failure.sampling import deal_firms
from firmcast.failure.votes import Combiner, votes_of
from firmcast.methods.protocol import Training

NETWORKS, HIDDEN = 20, 5
EPOCHS, RATE, MOMENTUM = 200, 0.1, 0.9
# One firm in this many is held out, to choose among the networks.
VALIDATION = 4

# The hidden layer's weights and bias; the output's weights; its bias. Each has the networks on axis 0.
type Weights = list[np.ndarray]


def forward(weights: Weights, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each network's hidden units and log-odds, for each row."""
    hidden = np.tanh(with_intercept(votes) @ weights[0])
    return hidden, hidden @ weights[1] + weights[2]


def gradients(weights: Weights, votes: np.ndarray, failed: np.ndarray, total: np.ndarray) -> Weights:
    """Of the mean cross-entropy, where each row of votes stands for `total` firms, of which `failed` did."""
    hidden, margin = forward(weights, votes)
    error = (total[:, None] * sigmoid(margin) - failed[:, None]) / total.sum()
    back = error @ weights[1].mT * (1 - hidden**2)
    return [with_intercept(votes).T @ back, hidden.mT @ error, error.sum(axis=1, keepdims=True)]


def fit(training: Training) -> Combiner:
    votes, outcome, seed = votes_of(training.rows), training.outcome, training.settings.seed
    held = deal_firms(training.rows, ["outcome"], VALIDATION, seed) == 0
    distinct, which = np.unique(votes[~held], axis=0, return_inverse=True)
    failed, total = np.bincount(which, outcome[~held]), np.bincount(which)

    rng = np.random.default_rng(seed)
    shapes = (votes.shape[1] + 1, HIDDEN), (HIDDEN, 1), (1, 1)
    weights = [rng.normal(0, 0.5, (NETWORKS, *shape)) for shape in shapes]
    # A voter that never voted in training would otherwise keep its random weights.
    weights[0][:, 1:] *= distinct.any(axis=0)[:, None]
    speeds = [np.zeros_like(layer) for layer in weights]
    for _ in range(EPOCHS):
        for layer, speed, slope in zip(
            weights, speeds, gradients(weights, distinct, failed, total), strict=True
        ):
            speed[:] = MOMENTUM * speed - RATE * slope
            layer += speed

    margin = forward(weights, votes[held])[1][..., 0]
    best = (np.logaddexp(0, margin) - outcome[held] * margin).sum(axis=1).argmin()
    chosen = [layer[best] for layer in weights]
    return Combiner(lambda votes: sigmoid(forward(chosen, votes)[1][:, 0]))
