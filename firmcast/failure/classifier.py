"""A classifier on the selected ratios, with the held-out scores from which combiners weigh it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.evaluation.fitting import KEY
from firmcast.failure.scoring import Scorer, matrix_of, scored
from firmcast.failure.stepwise import Prepared, Selection
from firmcast.methods.protocol import Training

type Score = Callable[[np.ndarray], np.ndarray]
type Learn = Callable[[np.ndarray, np.ndarray], Score]


def cross_validate(learn: Learn, prepared: Prepared) -> np.ndarray:
    """Each training row's score, from the model that did not see its firm."""
    scores = np.empty(len(prepared.outcome))
    for held, matrix in prepared.folds:
        scores[held] = learn(matrix[~held], prepared.outcome[~held])(matrix[held])
    return scores


@dataclass(frozen=True)
class Classifier(Scorer):
    training: Training
    selection: Selection
    score: Score
    threshold: float
    held_out: np.ndarray

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        matrix = self.selection.transform(matrix_of(rows, self.training.variables))
        return scored(self.score(matrix), self.threshold)

    def held_out_forecasts(self) -> pl.DataFrame:
        return self.training.rows.select(KEY).hstack(scored(self.held_out, self.threshold))
