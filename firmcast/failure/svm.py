"""`svm`: the paper's SVM, with an RBF kernel chosen by grid search, on the same ratios as `logit`.

Its score is the signed distance from the boundary. The paper gives no grid; this one suits inputs in 0..1.
"""

from functools import partial
from itertools import product

import numpy as np

from firmcast.failure.classifier import Classifier, Score, cross_validate
from firmcast.failure.stepwise import prepare
from firmcast.methods.protocol import Training

# C and gamma, the smoothest first: it wins a tie.
GRID = tuple(product((1.0, 8.0, 64.0), (0.25, 1.0, 4.0)))


def _learn(c: float, gamma: float, matrix: np.ndarray, outcome: np.ndarray) -> Score:
    from sklearn.svm import SVC

    # An inner fold of a small sample is not quite balanced, and a smooth model would follow its majority.
    return SVC(C=c, gamma=gamma, class_weight="balanced").fit(matrix, outcome).decision_function


def fit(training: Training) -> Classifier:
    prepared = prepare(training)
    tried = {point: cross_validate(partial(_learn, *point), prepared) for point in GRID}
    best = max(GRID, key=lambda point: ((tried[point] > 0) == prepared.outcome).sum())
    score = _learn(*best, prepared.matrix, prepared.outcome)
    return Classifier(training, prepared.selection, score, 0.0, tried[best])
