"""`ensemble`: the retail paper's two levels (its Figure 3).

CatBoost and XGBoost each keep the variables that matter to them and are tuned on those. A linear
regression on their out-of-fold forecasts then weighs them. The two forecasts are nearly collinear, so we
hold each weight between 0 and 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from firmcast.features.fitted import DERIVED, Inputs
from firmcast.features.linear import Linear
from firmcast.methods import catboost, xgboost
from firmcast.methods.boosting import Booster, Boosting, Trees
from firmcast.methods.protocol import Training
from firmcast.methods.search import SEARCH_FOLDS, Split, search, splits

# A variable is kept if its importance is at least this share of the mean importance.
IMPORTANCE_THRESHOLD = 0.25
# The paper gives no values. Without `tune`, only the depth is searched.
SHORT_GRIDS: dict[str, Sequence[Booster]] = {
    "catboost": [catboost.CatBoost(depth, rate=0.1, l2=3, trees=300, patience=15) for depth in (4, 6)],
    "xgboost": [xgboost.XGBoost(depth, rate=0.1, l2=5, trees=300) for depth in (3, 5)],
}
FULL_GRIDS: dict[str, Sequence[Booster]] = {"catboost": catboost.GRID, "xgboost": xgboost.GRID}


@dataclass(frozen=True)
class Member:
    # Which columns of the inputs it reads.
    selected: np.ndarray
    trees: Trees
    out_of_fold: np.ndarray


@dataclass(frozen=True)
class Ensemble:
    inputs: Inputs
    members: dict[str, Member]
    weights: Linear

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        x = self.inputs.matrix(rows)
        forecasts = {name: each.trees.predict(x[:, each.selected]) for name, each in self.members.items()}
        return self.weights(forecasts, rows.height)


def fit(training: Training, derived: tuple[str, ...] = DERIVED) -> Ensemble:
    from scipy.optimize import lsq_linear

    inputs, folds = Inputs.fit(training, derived), splits(training, SEARCH_FOLDS)
    boosting = Boosting(inputs.matrix(training.rows), training.outcome, training.settings.seed)
    grids = FULL_GRIDS if training.settings.tune else SHORT_GRIDS
    members = {name: _fit_member(boosting, SHORT_GRIDS[name][0], grids[name], folds) for name in grids}
    x = np.column_stack([member.out_of_fold for member in members.values()])
    y = np.concatenate([training.outcome[fold.scored] for fold in folds])
    slopes = lsq_linear(x - x.mean(axis=0), y - y.mean(), bounds=(0, 1), method="bvls").x
    weights = Linear(y.mean() - x.mean(axis=0) @ slopes, dict(zip(members, slopes, strict=True)))
    return Ensemble(inputs, members, weights)


def _fit_member(boosting: Boosting, selector: Booster, grid: Sequence[Booster], folds: list[Split]) -> Member:
    importances = np.nan_to_num(boosting.grow(selector, selector.trees, folds[0]).importances())
    selected = importances >= IMPORTANCE_THRESHOLD * importances.mean()
    narrowed = replace(boosting, x=boosting.x[:, selected])
    best, trials = search(grid, narrowed.attempt, folds, boosting.y)
    trees = narrowed.grow(best, round(np.mean([trial.length for trial in trials])))
    return Member(selected, trees, np.concatenate([trial.forecasts for trial in trials]))
