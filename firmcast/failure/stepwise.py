"""The paper's preparation of ratios for `logit` and `svm`: min-max scaling, then stepwise logit."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from firmcast.failure.logistic import fit_logistic, sigmoid, with_intercept
from firmcast.failure.sampling import inner_folds
from firmcast.failure.scoring import matrix_of
from firmcast.methods.protocol import Training, Unsupported

# Chi-squared values for SPSS's defaults, which the paper used: enter at p < 0.05, leave at p > 0.10.
ENTER, LEAVE = (NormalDist().inv_cdf(1 - p / 2) ** 2 for p in (0.05, 0.10))
# Just enough to keep coefficients finite where a few ratios separate a small sample.
PENALTY = 1e-3
# One shell company would otherwise squeeze every other firm's ratio into a point.
TAIL = 0.025


def stepwise(matrix: np.ndarray, outcome: np.ndarray) -> list[int]:
    """The columns kept, in order of entry: in by the score test, out by the likelihood ratio.

    The best column enters even if it is not significant, so that there is always a model.
    """
    kept: list[int] = []
    # A column that has left does not return, so the search ends.
    untried = np.ones(matrix.shape[1], dtype=bool)
    model = fit_logistic(matrix[:, kept], outcome, PENALTY)
    while untried.any():
        probability = sigmoid(model.margin(matrix[:, kept]))
        weighted = matrix * (probability * (1 - probability))[:, None]
        shared = with_intercept(matrix[:, kept]).T @ weighted
        variance = (matrix * weighted).sum(0) - (shared * np.linalg.solve(model.information, shared)).sum(0)
        score = np.where(untried, ((outcome - probability) @ matrix) ** 2 / (variance + PENALTY), -1)
        if kept and score.max() < ENTER:
            break
        kept.append(int(score.argmax()))
        untried[kept[-1]] = False
        model = fit_logistic(matrix[:, kept], outcome, PENALTY)
        while len(kept) > 1:
            # Wald's test needs no refit, so it picks the candidate. It cannot decide: separation breaks it.
            wald = (model.coefficients**2 / np.diag(np.linalg.inv(model.information)))[1:]
            others = [column for column in kept if column != kept[wald.argmin()]]
            if wald.min() > ENTER:
                break
            smaller = fit_logistic(matrix[:, others], outcome, PENALTY)
            if 2 * (smaller.loss - model.loss) > LEAVE:
                break
            kept, model = others, smaller
    return kept


@dataclass(frozen=True)
class Selection:
    """The ratios chosen on some training rows, and how those rows scale them."""

    columns: list[int]
    # For every column: the low end, the median that fills a gap, and the high end.
    quantiles: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, outcome: np.ndarray) -> Self:
        ordered, counts = np.sort(matrix, axis=0), (~np.isnan(matrix)).sum(axis=0)
        places = np.outer([TAIL, 0.5, 1 - TAIL], np.maximum(counts - 1, 0)).round().astype(int)
        quantiles = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
        scaled = cls(list(range(matrix.shape[1])), quantiles).transform(matrix)
        return cls(stepwise(scaled, outcome), quantiles)

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        low, median, high = self.quantiles[:, self.columns]
        values = matrix[:, self.columns]
        filled = np.where(np.isnan(values), median, values).clip(low, high)
        return (filled - low) / np.where(high > low, high - low, 1)


@dataclass(frozen=True)
class Prepared:
    """Training rows, ready for a classifier."""

    selection: Selection
    matrix: np.ndarray
    outcome: np.ndarray
    # For each inner fold, its held-out rows, and all rows as chosen and scaled without those.
    folds: list[tuple[np.ndarray, np.ndarray]]


def prepare(training: Training) -> Prepared:
    if not training.variables:
        raise Unsupported("no ratio varies among the training rows")
    matrix, outcome = matrix_of(training.rows, training.variables), training.outcome.astype(float)
    selection = Selection.fit(matrix, outcome)
    folds = [
        (held, Selection.fit(matrix[~held], outcome[~held]).transform(matrix))
        for held in inner_folds(training)
    ]
    return Prepared(selection, selection.transform(matrix), outcome, folds)
