"""What CatBoost and XGBoost share: stop early on held-out rows, then grow as many trees on all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from firmcast.features.fitted import Inputs
from firmcast.methods.protocol import Training
from firmcast.methods.search import Split, Trial, settle

type Watched = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Trees:
    predict: Callable[[np.ndarray], np.ndarray]
    count: int
    # Each column's importance, in any unit.
    importances: Callable[[], np.ndarray]


class Booster(Protocol):
    @property
    def trees(self) -> int:
        """The most that it grows."""

    def grow(self, x: np.ndarray, y: np.ndarray, trees: int, seed: int, watched: Watched | None) -> Trees:
        """With `watched` rows, stop early and keep the trees up to their lowest error."""


@dataclass(frozen=True)
class Boosting:
    """One training set, on which boosters are tried and grown."""

    x: np.ndarray
    y: np.ndarray
    seed: int

    def grow(self, booster: Booster, trees: int, split: Split | None = None) -> Trees:
        x, y = (self.x[split.fitted], self.y[split.fitted]) if split else (self.x, self.y)
        if not np.ptp(y) or not np.ptp(x, axis=0).any():
            # CatBoost refuses rows with nothing to learn, which a fold of a tiny panel can be.
            return Trees(lambda rows: np.full(len(rows), y.mean()), 1, lambda: np.zeros(x.shape[1]))
        watched = (self.x[split.scored], self.y[split.scored]) if split else None
        return booster.grow(x, y, trees, self.seed, watched)

    def attempt(self, booster: Booster, split: Split) -> Trial:
        trees = self.grow(booster, booster.trees, split)
        return Trial(trees.count, trees.predict(self.x[split.scored]))


@dataclass(frozen=True)
class OnMatrix:
    """A fitted learner that reads its variables as a matrix."""

    inputs: Inputs
    learner: Callable[[np.ndarray], np.ndarray]

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.learner(self.inputs.matrix(rows))


def fit_booster(
    training: Training, derived: tuple[str, ...], published: Booster, grid: Sequence[Booster]
) -> OnMatrix:
    inputs = Inputs.fit(training, derived)
    boosting = Boosting(inputs.matrix(training.rows), training.outcome, training.settings.seed)
    return OnMatrix(inputs, boosting.grow(*settle(training, published, grid, boosting.attempt)).predict)
