"""`catboost`: the high-tech paper's CatBoost (its section 3.6.2).

Mean_ind is a number here and not a category: a new year's values are never among the training categories.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product, starmap

import numpy as np

from firmcast.features.fitted import DERIVED
from firmcast.methods.boosting import OnMatrix, Trees, Watched, fit_booster
from firmcast.methods.protocol import Training


@dataclass(frozen=True)
class CatBoost:
    depth: int = 10
    rate: float = 0.03
    l2: float = 1
    trees: int = 1000
    patience: int = 50

    def grow(self, x: np.ndarray, y: np.ndarray, trees: int, seed: int, watched: Watched | None) -> Trees:
        from catboost import CatBoostRegressor

        model = CatBoostRegressor(
            iterations=trees,
            depth=self.depth,
            learning_rate=self.rate,
            l2_leaf_reg=self.l2,
            # At depth 10 the time goes with the borders, of which the default has 254.
            border_count=32,
            random_seed=seed,
            thread_count=1,
            allow_writing_files=False,
            logging_level="Silent",
        )
        model.fit(x, y, eval_set=watched, early_stopping_rounds=self.patience if watched else None)
        importances = partial(model.get_feature_importance, thread_count=1)
        return Trees(partial(model.predict, thread_count=1), model.tree_count_, importances)


# The paper's grid. Its fourth axis, the number of trees, is settled by early stopping.
GRID = tuple(starmap(CatBoost, product((4, 6, 8, 10), (0.01, 0.03, 0.05), (1, 3, 5))))


def fit(training: Training, derived: tuple[str, ...] = DERIVED) -> OnMatrix:
    return fit_booster(training, derived, CatBoost(), GRID)
