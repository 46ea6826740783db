"""`random_forest`: the retail paper's forest (its section 3.4)."""

from firmcast.features.fitted import DERIVED, Inputs
from firmcast.methods.boosting import OnMatrix
from firmcast.methods.protocol import Training

# A tree of depth 7 has at most 128 leaves, and gains little from more rows.
MAX_ROWS_PER_TREE = 30_000


def fit(training: Training, derived: tuple[str, ...] = DERIVED) -> OnMatrix:
    from sklearn.ensemble import RandomForestRegressor

    inputs = Inputs.fit(training, derived)
    forest = RandomForestRegressor(
        100,
        max_depth=7,
        min_samples_split=2,
        # The paper does not say how many variables a split may choose from.
        max_features=0.5,
        max_samples=min(training.rows.height, MAX_ROWS_PER_TREE),
        random_state=training.settings.seed,
    )
    return OnMatrix(inputs, forest.fit(inputs.matrix(training.rows), training.outcome).predict)
