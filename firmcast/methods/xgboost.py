"""`xgboost`: the high-tech paper's XGBoost (its section 3.6.4)."""

from dataclasses import dataclass
from itertools import product, starmap

import numpy as np

from firmcast.features.fitted import DERIVED
from firmcast.methods.boosting import OnMatrix, Trees, Watched, fit_booster
from firmcast.methods.protocol import Training


@dataclass(frozen=True)
class XGBoost:
    depth: int = 4
    rate: float = 0.03
    l2: float = 1
    trees: int = 314
    patience: int = 5

    def grow(self, x: np.ndarray, y: np.ndarray, trees: int, seed: int, watched: Watched | None) -> Trees:
        import xgboost

        model = xgboost.train(
            {"max_depth": self.depth, "eta": self.rate, "lambda": self.l2, "seed": seed, "nthread": 1},
            xgboost.DMatrix(x, y, nthread=1),
            trees,
            evals=[(xgboost.DMatrix(*watched, nthread=1), "watched")] if watched else None,
            early_stopping_rounds=self.patience if watched else None,
            verbose_eval=False,
        )
        count = model.best_iteration + 1 if watched else trees
        kept = model[:count]

        def importances() -> np.ndarray:
            gains = kept.get_score(importance_type="total_gain")
            return np.array([gains.get(f"f{column}", 0) for column in range(x.shape[1])])

        return Trees(lambda rows: kept.inplace_predict(rows).astype(np.float64), count, importances)


# The paper gives its best values but not its grid; this one surrounds them.
GRID = tuple(starmap(XGBoost, product((3, 4, 6), (0.01, 0.03, 0.1), (1, 5), (1000,))))


def fit(training: Training, derived: tuple[str, ...] = DERIVED) -> OnMatrix:
    return fit_booster(training, derived, XGBoost(), GRID)
