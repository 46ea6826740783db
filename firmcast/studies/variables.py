"""What the studies say about the variables themselves: their spread, and how much each tells."""

import numpy as np
import polars as pl

from firmcast.evaluation.fitting import make_training, narrowed
from firmcast.evaluation.folds import Fold
from firmcast.features.expressions import capped
from firmcast.features.fitted import Inputs
from firmcast.features.scaling import Scaler
from firmcast.jobs import Job
from firmcast.methods.protocol import Method, Training
from firmcast.studies.paper import Case
from schemas.settings import ModelSettings

BINS = 10
SHUFFLES = 5

# Rows of `study_statistics`, from the statistic on.
type Figures = list[tuple[str, str, float]]


def describe(training: Training) -> Figures:
    """Means, deviations and correlations of the winsorised variables, as the regression has them."""
    from scipy.stats import t

    scales = Scaler.fit(training.rows, training.variables).scales
    rows = training.rows.select(pl.col(n).cast(pl.Float64).clip(s.low, s.high) for n, s in scales.items())
    figures: Figures = []
    for place, (name, scale) in enumerate(scales.items()):
        figures += [("mean", name, scale.mean), ("deviation", name, scale.deviation)]
        for other in rows.columns[:place]:
            pair = rows.select(name, other).drop_nulls()
            if pair.height > 2 and np.isfinite(r := pair.select(pl.corr(name, other)).item()):
                p = 2 * t.sf(abs(r) * np.sqrt((pair.height - 2) / max(1 - r**2, 1e-12)), pair.height - 2)
                figures += [("correlation", f"{name}, {other}", r), ("correlation_p", f"{name}, {other}", p)]
    return figures


def inform(training: Training, derived: tuple[str, ...]) -> Figures:
    """Each variable's information gain, and the silhouette of each number of growth clusters."""
    inputs = Inputs.fit_for_regression(training, derived)
    columns = inputs.columns(training.rows)
    figures = [
        ("information_gain", name, information_gain(x, training.outcome)) for name, x in columns.items()
    ]
    silhouettes = inputs.clusters.silhouettes if inputs.clusters else {}
    return figures + [("silhouette", str(k), score) for k, score in silhouettes.items()]


def information_gain(x: np.ndarray, y: np.ndarray) -> float:
    """H(Y) - H(Y|X) in bits. Each is cut at its deciles, unless it has no more than ten values."""

    def binned(values: np.ndarray) -> np.ndarray:
        edges = np.unique(values)
        if len(edges) > BINS:
            edges = np.quantile(values, np.arange(1, BINS) / BINS)
        return np.searchsorted(edges, values)

    def entropy(bins: np.ndarray) -> float:
        shares = np.unique(bins, return_counts=True)[1] / len(bins)
        return float(-shares @ np.log2(shares))

    x, y = binned(x), binned(y)
    return entropy(x) + entropy(y) - entropy(x * BINS + y)


def importance_job(name: str, method: Method, case: Case, settings: ModelSettings) -> Job:
    fold = narrowed(case.fold, method, {})
    actual = fold.rows.join(case.actuals, ["firm_id", "year"], maintain_order="left")["actual"]
    return Job(f"importance {name} {fold.label}", importance, (method, fold, actual, settings))


def importance(method: Method, fold: Fold, actual: pl.Series, settings: ModelSettings) -> Figures:
    """How much the test MAE rises when a variable is shuffled among the firms."""
    training, rng = make_training(method, fold, settings), np.random.default_rng(settings.seed)
    fitted = method.fit(training)

    def mae(rows: pl.DataFrame) -> float:
        forecast = capped(pl.lit(pl.Series(fitted.predict(rows))), fold.target)
        return float(pl.select((forecast - capped(pl.lit(actual), fold.target)).abs().mean()).item())

    def shuffled(name: str) -> float:
        return mae(fold.rows.with_columns(fold.rows[name].gather(rng.permutation(fold.rows.height))))

    base = mae(fold.rows)
    return [
        ("importance", name, sum(shuffled(name) for _ in range(SHUFFLES)) / SHUFFLES - base)
        for name in training.variables
    ]
