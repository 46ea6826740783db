"""Fitting a network on a fold.

Beyond the papers: the outcome is standardised, forecasts use a moving average of the weights, and they are
held within the range of the training outcomes. At the papers' learning rates, the last step's weights
alone forecast erratically.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl

from firmcast.features.fitted import Inputs
from firmcast.methods.networks.layers import Network
from firmcast.methods.networks.sequences import BLANK, Sequences, batches, earlier_rows
from firmcast.methods.protocol import Training
from firmcast.methods.search import Split, Trial, settle

# Early stopping looks once an epoch, but within these numbers of steps.
MIN_ROUND, MAX_ROUND = 16, 128
PATIENCE, MAX_ROUNDS = 8, 200
# However large the panel. It is 200 epochs of 32,000 rows in batches of 64.
MAX_STEPS = 100_000


@dataclass(frozen=True)
class FittedNetwork:
    lessons: Lessons
    network: Network
    weights: np.ndarray

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        sequences = self.lessons.sequences(self.network, rows)
        return self.lessons.forecast(self.network, self.weights, sequences, np.arange(rows.height))


class Lessons:
    """One training set, on which networks are tried and trained."""

    def __init__(self, training: Training, derived: tuple[str, ...]) -> None:
        self.training, self.inputs = training, Inputs.fit(training, derived)
        x, y = self.inputs.matrix(training.rows), training.outcome
        self.centre = x.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.spread = x.std(axis=0, dtype=np.float64).clip(1e-3).astype(np.float32)
        self.x = (x - self.centre) / self.spread
        self.y_centre, self.y_spread, self.y_range = y.mean(), y.std() or 1.0, (y.min(), y.max())
        self.y = np.append((y - self.y_centre) / self.y_spread, 0).astype(np.float32)

    def sequences(self, network: Network, rows: pl.DataFrame | None = None) -> Sequences:
        """Those of `rows`, by default the training rows. Earlier years come from the training rows."""
        known, x = self.training.rows, self.x
        if rows is None:
            rows = known
        else:
            x = np.concatenate([x, (self.inputs.matrix(rows) - self.centre) / self.spread])
        own = np.arange(len(x) - rows.height, len(x))
        return Sequences.of(x, np.vstack([earlier_rows(rows, known, network.years), own]))

    def forecast(
        self, network: Network, weights: np.ndarray, sequences: Sequences, chosen: np.ndarray
    ) -> np.ndarray:
        from firmcast.methods.networks.loop import ROWS_PER_CALL, forecast

        calls = np.pad(chosen, (0, -len(chosen) % ROWS_PER_CALL), constant_values=BLANK)
        outputs = [
            forecast(network, weights, *sequences.gather(call)[:2])
            for call in calls.reshape(-1, ROWS_PER_CALL)
        ]
        standardised = np.concatenate(outputs, dtype=np.float64)[: len(chosen)]
        return (self.y_centre + self.y_spread * standardised).clip(*self.y_range)

    def rounds(
        self, network: Network, sequences: Sequences, chosen: np.ndarray, size: int, steps: int
    ) -> Iterator[np.ndarray]:
        """Train for `steps` on the chosen sequences, and give the weights after each `size` of them."""
        from firmcast.methods.networks.loop import STEPS_PER_CALL, Trainer

        rng = np.random.default_rng(self.training.settings.seed)
        trainer = Trainer(network, network.initial_weights(self.x.shape[1], rng))
        stream = batches(chosen, network.batch, size, rng)
        for done in range(0, steps, size):
            filled = np.pad(next(stream), ((0, STEPS_PER_CALL - size), (0, 0)), constant_values=BLANK)
            x, present, positions = sequences.gather(filled)
            counted = (
                present if network.many_to_many else present * np.eye(network.years, dtype="f4")[-1, :, None]
            )
            share = counted / counted.sum(axis=(1, 2), keepdims=True).clip(1)
            trainer.train(x, present, self.y[positions], share, min(size, steps - done))
            # A ReLU LSTM can overflow over several years, and never recovers.
            if done and not np.isfinite(trainer.average).all():
                return
            yield trainer.average

    def attempt(self, network: Network, split: Split) -> Trial:
        """Train until the scored rows' error has stopped falling."""
        size = min(max(math.ceil(len(split.fitted) / network.batch), MIN_ROUND), MAX_ROUND)
        sequences, actual = self.sequences(network), self.training.outcome[split.scored]
        best, lowest = Trial(size, np.full(len(actual), self.y_centre)), np.inf
        trained = self.rounds(network, sequences, split.fitted, size, size * MAX_ROUNDS)
        for steps, weights in zip(count(size, size), trained):
            forecasts = self.forecast(network, weights, sequences, split.scored)
            if (error := np.mean((forecasts - actual) ** 2)) < lowest:
                best, lowest = Trial(steps, forecasts), error
            elif steps >= best.length + PATIENCE * size:
                break
        return best

    def train(self, network: Network, steps: int) -> FittedNetwork:
        for weights in self.rounds(
            network, self.sequences(network), np.arange(len(self.x)), MAX_ROUND, steps
        ):
            fitted = FittedNetwork(self, network, weights)
        return fitted


def fit_network(
    training: Training,
    derived: tuple[str, ...],
    published: Network,
    grid: Sequence[Network],
    epochs: int | None = None,
) -> FittedNetwork:
    """Train on all rows for `epochs` or, without it, for as many steps as early stopping finds."""
    lessons = Lessons(training, derived)
    network, steps = published, 0
    if training.settings.tune or not epochs:
        network, steps = settle(training, published, grid, lessons.attempt)
    if epochs:
        steps = min(epochs * math.ceil(training.rows.height / network.batch), MAX_STEPS)
    return lessons.train(network, steps)
