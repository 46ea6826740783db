"""`logit`: the paper's LR, on min-max scaled ratios chosen stepwise. It flags a probability above 0.5.

It learns from a balanced sample, so that probability ranks firms but overstates their risk.
"""

import numpy as np

from firmcast.failure.classifier import Classifier, Score, cross_validate
from firmcast.failure.logistic import fit_logistic, sigmoid
from firmcast.failure.stepwise import PENALTY, prepare
from firmcast.methods.protocol import Training


def _learn(matrix: np.ndarray, outcome: np.ndarray) -> Score:
    model = fit_logistic(matrix, outcome, PENALTY)
    return lambda rows: sigmoid(model.margin(rows))


def fit(training: Training) -> Classifier:
    prepared = prepare(training)
    score = _learn(prepared.matrix, prepared.outcome)
    return Classifier(training, prepared.selection, score, 0.5, cross_validate(_learn, prepared))
