"""How `boosted` learns the chance of one event: trees averaged with a ridge logit, or the logit alone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from firmcast.failure.logistic import Logistic, fit_logistic

if TYPE_CHECKING:
    from xgboost import Booster

# With fewer events than this, or fewer rows without, trees do worse than the logit.
MIN_EVENTS_FOR_TREES = 20
TREES_SHARE = 0.8
ROUNDS = 200
TREES = {
    "objective": "binary:logistic",
    "max_depth": 6,
    "eta": 0.04,
    "subsample": 0.7,
    "colsample_bytree": 0.2,
    "min_child_weight": 2,
    "reg_lambda": 10,
    "max_bin": 32,
    "nthread": 1,
}


@dataclass(frozen=True)
class Inputs:
    """The same rows twice: as they are for the trees, and rank-scaled for the logit."""

    raw: np.ndarray
    scaled: np.ndarray
    # For each column of `scaled`, the column of `raw` that it came from.
    sources: list[int]

    def where(self, kept: np.ndarray) -> Self:
        return type(self)(self.raw[kept], self.scaled[kept], self.sources)

    def beside(self, column: np.ndarray | float) -> Self:
        """With one more variable, last in both."""
        added = np.broadcast_to(column, len(self.raw)).astype(np.float32)
        raw, scaled = (np.column_stack([matrix, added]) for matrix in (self.raw, self.scaled))
        return type(self)(raw, scaled, [*self.sources, self.raw.shape[1]])


@dataclass(frozen=True)
class Learner:
    linear: Logistic
    trees: Booster | None

    def margin(self, inputs: Inputs) -> np.ndarray:
        """The event's log-odds."""
        linear = self.linear.coefficients[0] + np.einsum(
            "ij,j->i", inputs.scaled, self.linear.coefficients[1:]
        )
        if self.trees is None:
            return linear
        return (
            TREES_SHARE * self.trees.inplace_predict(inputs.raw, predict_type="margin")
            + (1 - TREES_SHARE) * linear
        )

    def contributions(self, inputs: Inputs) -> np.ndarray:
        """Each raw column's part in the log-odds, less a constant."""
        parts = np.zeros(inputs.raw.shape, dtype=np.float32)
        for column, source in enumerate(inputs.sources):
            parts[:, source] += inputs.scaled[:, column] * self.linear.coefficients[1 + column]
        if self.trees is None:
            return parts
        from xgboost import DMatrix

        # Exact Shapley values would take minutes on a large panel; these follow each row's path.
        paths = self.trees.predict(DMatrix(inputs.raw, nthread=1), pred_contribs=True, approx_contribs=True)
        return TREES_SHARE * paths[:, :-1] + (1 - TREES_SHARE) * parts


def learn(inputs: Inputs, event: np.ndarray, penalty: np.ndarray, prior: np.ndarray, seed: int) -> Learner:
    """`event` is 1, 0 or NaN for unknown. `penalty` and `prior` are the logit's, for each scaled column."""
    known = ~np.isnan(event)
    inputs, event = inputs.where(known), event[known]
    # Half an event, on a median row, keeps the odds finite for something that has not happened yet.
    matrix = np.vstack([inputs.scaled, np.zeros(len(prior), dtype=np.float32)])
    linear = fit_logistic(matrix, np.r_[event, 0.5], penalty, prior)
    if min(event.sum(), len(event) - event.sum()) < MIN_EVENTS_FOR_TREES:
        return Learner(linear, None)
    from xgboost import QuantileDMatrix, train

    data = QuantileDMatrix(inputs.raw, event, max_bin=TREES["max_bin"], nthread=1)
    return Learner(linear, train(TREES | {"seed": seed}, data, ROUNDS))
