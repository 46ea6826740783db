"""Early stopping and the papers' searches, on folds in time order within the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from firmcast.methods.protocol import Training

SEARCH_FOLDS = 3
# A search on more rows settles on longer training, so its cost would grow faster than the panel.
MAX_FITTED, MAX_SCORED = 30_000, 10_000


@dataclass(frozen=True)
class Split:
    """Positions among the training rows."""

    fitted: np.ndarray
    scored: np.ndarray


@dataclass(frozen=True)
class Trial:
    # The number of trees or steps at which the scored rows' squared error was lowest.
    length: int
    # The scored rows' forecasts at that point.
    forecasts: np.ndarray


def splits(training: Training, count: int) -> list[Split]:
    """Up to `count` folds, the latest first: each scores a year on those before it, or else some firms."""
    held, year = training.held_out(), training.rows["year"].to_numpy()
    masks = [(~held, held)]
    if np.array_equal(held, year == year.max()):
        earlier = ((year < each, year == each) for each in np.unique(year)[-2::-1][: count - 1])
        masks += [(fitted, scored) for fitted, scored in earlier if fitted.sum() > scored.sum()]
    else:
        groups = training.firm_groups(5)
        masks += [(groups != group, groups == group) for group in range(1, count)]
    rng = np.random.default_rng(training.settings.seed)

    def sample(mask: np.ndarray, most: int) -> np.ndarray:
        return np.sort(rng.permutation(np.flatnonzero(mask))[:most])

    return [Split(sample(fitted, MAX_FITTED), sample(scored, MAX_SCORED)) for fitted, scored in masks]


def search[C](
    candidates: Sequence[C], attempt: Callable[[C, Split], Trial], folds: Sequence[Split], outcome: np.ndarray
) -> tuple[C, list[Trial]]:
    """The candidate with the lowest squared error over the folds, and its trial on each."""
    actual = np.concatenate([outcome[fold.scored] for fold in folds])
    tried = [[attempt(candidate, fold) for fold in folds] for candidate in candidates]
    errors = [np.mean((np.concatenate([t.forecasts for t in trials]) - actual) ** 2) for trials in tried]
    best = int(np.argmin(errors))
    return candidates[best], tried[best]


def settle[C](
    training: Training, published: C, grid: Sequence[C], attempt: Callable[[C, Split], Trial]
) -> tuple[C, int]:
    """The paper's values or, under `tune`, the grid's best; and how long to train them on all rows."""
    candidates, count = (grid, SEARCH_FOLDS) if training.settings.tune else ([published], 1)
    best, trials = search(candidates, attempt, splits(training, count), training.outcome)
    return best, trials[0].length
