"""Each firm's own range of outcomes around its forecast, calibrated on held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from firmcast.methods.blend import networks
from firmcast.methods.blend.inputs import Encoder
from firmcast.methods.protocol import Training

PROBABILITIES = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])
MEDIAN = 3
ENDS = {"low_95": 0, "low_80": 1, "high_80": 5, "high_95": 6}
GROUPS = 4
# No forecast is certain.
LEAST_PROBABILITY = 0.001


@dataclass(frozen=True)
class Spread:
    """Quantiles of asinh(error / scale). Quantiles survive that change, and the heavy tails do not."""

    encoder: Encoder
    networks: networks.Networks
    # Added to the networks' outputs.
    offsets: np.ndarray

    @classmethod
    def fit(cls, training: Training, encoder: Encoder, held_out: np.ndarray) -> Self:
        """`held_out` has each training row's forecast by a model that never saw its outcome as a target.

        Each network leaves out a group of rows in its turn. The offsets are conformal: they put the right
        share of those rows under each quantile, with a margin that grows as the rows get fewer.
        """
        inputs, scale = _inputs(encoder, training.rows, held_out)
        errors = np.arcsinh((training.outcome - held_out) / scale).astype(np.float32)[:, None]
        start = np.quantile(errors, PROBABILITIES).astype(np.float32)
        levels = PROBABILITIES.astype(np.float32)
        # The outer quantiles' gradients are small, and would otherwise hardly shape the hidden layers.
        weight = 0.5 / np.sqrt(levels * (1 - levels))

        def pinball(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return weight * ((outputs + start > errors[rows]) - levels)

        group, everyone = held_out_groups(training, GROUPS), np.arange(len(errors))
        rows = [everyone[group != each] for each in range(GROUPS)]
        fitted = networks.train(
            inputs, len(levels), pinball, rows, np.random.default_rng(training.settings.seed)
        )
        misses = errors - fitted(inputs)[group, everyone]
        offsets = [
            np.quantile(miss, p, method="weibull") for miss, p in zip(misses.T, PROBABILITIES, strict=True)
        ]
        return cls(encoder, fitted, np.array(offsets))

    def quantiles(self, rows: pl.DataFrame, forecast: np.ndarray) -> np.ndarray:
        """A rising row for each firm, with its forecast as the median."""
        inputs, scale = _inputs(self.encoder, rows, forecast)
        errors = np.sinh(np.sort(self.networks(inputs).mean(0) + self.offsets).clip(-20, 20))
        # A quantile on the wrong side of the forecast, or on top of it, moves just to its own side.
        least = 0.01 * ndtri(PROBABILITIES)
        errors = np.where(least < 0, np.minimum(errors, least), np.maximum(errors, least))
        errors[:, MEDIAN] = 0
        return forecast[:, None] + scale[:, None] * errors


def _inputs(encoder: Encoder, rows: pl.DataFrame, forecast: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the quantiles are learned from, and each row's rough size of error in points of ROA."""
    inputs = encoder.encode(encoder.matrix(rows))
    level = forecast / encoder.unit
    move = level - inputs.anchors[:, 0]
    expected = 2 * np.arcsinh(np.column_stack([level, move, np.abs(move)]))
    extended = np.hstack([inputs.for_networks, expected, 2 * np.log(inputs.scale[:, None])], dtype=np.float32)
    return extended, 2 * encoder.unit * inputs.scale**0.8


def held_out_groups(training: Training, groups: int) -> np.ndarray:
    """Each row's group for holding out.

    A forecast is always for a year that no model saw, and part of its error is that year's own shock. So
    whole years take turns. A short panel deals out firms instead, and a handful of firms their rows.
    """
    year = training.rows["year"].rank("dense").to_numpy() - 1
    if np.bincount(year % GROUPS, minlength=GROUPS).min() >= 0.1 * len(year):
        return year % groups
    if training.rows["firm_id"].n_unique() >= 2 * GROUPS:
        return training.firm_groups(groups)
    return np.arange(len(year)) % groups


def loss_probability(quantiles: np.ndarray) -> np.ndarray:
    """Where 0 falls among each row's quantiles, so that it cannot disagree with the intervals."""
    above = (quantiles < 0).sum(axis=1).clip(1, len(PROBABILITIES) - 1)
    row, scores = np.arange(len(quantiles)), ndtri(PROBABILITIES)
    low, high = quantiles[row, above - 1], quantiles[row, above]
    between = -low / np.maximum(high - low, 1e-12)
    # Past the last quantiles, profits' tails are far heavier than a straight line would make them.
    between = between.clip(0, 1) + np.arcsinh(between - between.clip(0, 1))
    score = scores[above - 1] + between * (scores[above] - scores[above - 1])
    return ndtr(score).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)


def interval_columns(quantiles: np.ndarray, probability: np.ndarray, cap: float) -> pl.DataFrame:
    """Outcomes are scored capped, so an interval that ends at the cap reads "or beyond"."""
    within = quantiles.clip(-cap, cap)
    ends = {name: within[:, index] for name, index in ENDS.items()}
    return pl.DataFrame({"forecast": within[:, MEDIAN], **ends, "loss_probability": probability})
