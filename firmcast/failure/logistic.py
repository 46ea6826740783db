"""Ridge logistic regression by Newton's method. Stepwise selection needs thousands of small, quick fits."""

from dataclasses import dataclass

import numpy as np

MAX_STEPS = 50
TOLERANCE = 1e-7


def sigmoid(margin: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -margin))


@dataclass(frozen=True)
class Logistic:
    # The intercept comes first.
    coefficients: np.ndarray
    # The Hessian of the loss, and the loss: the penalty minus the log-likelihood.
    information: np.ndarray
    loss: float

    def margin(self, matrix: np.ndarray) -> np.ndarray:
        return self.coefficients[0] + matrix @ self.coefficients[1:]


def with_intercept(matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(matrix)), matrix])


def fit_logistic(
    matrix: np.ndarray, outcome: np.ndarray, penalty: float | np.ndarray, prior: float | np.ndarray = 0.0
) -> Logistic:
    """Each slope costs half its `penalty` times its squared distance from its `prior`."""
    design = with_intercept(matrix)
    slopes = np.ones(matrix.shape[1])
    penalties, centre = np.r_[1e-9, penalty * slopes], np.r_[0, prior * slopes]

    def loss_at(coefficients: np.ndarray) -> float:
        margin = design @ coefficients
        return (np.logaddexp(0, margin) - outcome * margin).sum() + penalties @ (
            coefficients - centre
        ) ** 2 / 2

    events = outcome.sum() + 0.5
    coefficients = np.r_[np.log(events / (len(outcome) + 1 - events)), centre[1:]]
    loss = loss_at(coefficients)
    for _ in range(MAX_STEPS):
        probability = sigmoid(design @ coefficients)
        weighted = design * np.sqrt(probability * (1 - probability))[:, None]
        information = weighted.T @ weighted + np.diag(penalties)
        gradient = (outcome - probability) @ design - penalties * (coefficients - centre)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < TOLERANCE:
            break
        # Where the classes can be separated, a full step may overshoot.
        while (reached := loss_at(coefficients + step)) > loss:
            step /= 2
        coefficients, loss = coefficients + step, reached
    return Logistic(coefficients, information, loss)
