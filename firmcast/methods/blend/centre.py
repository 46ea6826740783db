"""blend's point forecast of ROA: a weighted mean of networks, boosted trees and a median regression.

All minimise absolute error, and all learn what to add to a share of the last ROA.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy.special import ndtri

from firmcast.methods.blend import networks
from firmcast.methods.blend.inputs import Encoder, Inputs
from firmcast.methods.blend.linear import shrunk_median_regression
from firmcast.methods.protocol import Training
from schemas.features import CAPS

if TYPE_CHECKING:
    from xgboost import Booster

PERSISTENCE = 0.6
NETWORKS = 5
NETWORK_SHARE, TREE_SHARE, LINEAR_SHARE = 0.5, 0.3, 0.2
ROUNDS = 220
TREES: dict[str, Any] = {
    "objective": "reg:absoluteerror",
    "eta": 0.035,
    "subsample": 0.6,
    "colsample_bynode": 0.2,
    "min_child_weight": 15,
    "max_bin": 64,
    "nthread": 1,
}


@dataclass(frozen=True)
class Centre:
    encoder: Encoder
    networks: networks.Networks
    trees: tuple[Booster, ...]
    coefficients: np.ndarray

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.from_matrix(self.encoder.matrix(rows))

    def from_matrix(self, raw: np.ndarray) -> np.ndarray:
        chunks = (raw[start : start + 20_000] for start in range(0, len(raw), 20_000))
        return np.concatenate([self._forecast(self.encoder.encode(chunk)) for chunk in chunks])

    def _forecast(self, inputs: Inputs) -> np.ndarray:
        terms = _terms(inputs)
        by_networks = (self.networks(inputs.for_networks)[..., : terms.shape[1]] * terms).sum(-1).mean(0)
        scaled = zip(self.trees, _tree_scales(inputs), strict=True)
        by_trees = np.mean([trees.inplace_predict(inputs.raw) * scale for trees, scale in scaled], axis=0)
        by_regression = _design(inputs) @ self.coefficients
        added = NETWORK_SHARE * by_networks + TREE_SHARE * by_trees + LINEAR_SHARE * by_regression
        return (self.encoder.unit * (PERSISTENCE * inputs.anchors[:, 0] + added)).clip(
            -CAPS["roa"], CAPS["roa"]
        )


def fit(training: Training) -> Centre:
    encoder = Encoder.fit(training)
    inputs = encoder.encode(encoder.matrix(training.rows))
    remainder = (training.outcome / encoder.unit - PERSISTENCE * inputs.anchors[:, 0]).astype(np.float32)
    seed = training.settings.seed
    return Centre(
        encoder,
        _fit_networks(inputs, remainder, seed),
        _fit_trees(inputs, remainder, seed),
        _fit_regression(inputs, remainder),
    )


def _terms(inputs: Inputs) -> np.ndarray:
    """What the networks' outputs multiply, so that each firm gets its own persistence, for example."""
    return np.column_stack([np.ones_like(inputs.scale), 0.3 * inputs.anchors[:, :-3]])


def _fit_networks(inputs: Inputs, remainder: np.ndarray, seed: int) -> networks.Networks:
    terms = _terms(inputs)
    count = terms.shape[1]
    weight = inputs.scale**-0.3
    weight /= weight.mean()
    # Also learning the ranks of next year's ROA, its change and that change's size teaches the hidden
    # layers more from each row than the sign of one error does.
    change = remainder - (1 - PERSISTENCE) * inputs.anchors[:, 0]
    ranks = np.column_stack(
        [pl.Series(side).rank() for side in (change + inputs.anchors[:, 0], change, np.abs(change))]
    )
    sides = ndtri((ranks - 0.5) / len(ranks)).astype(np.float32)

    def loss(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        error = (outputs[..., :count] * terms[rows]).sum(-1) - remainder[rows]
        slope = weight[rows] * error / np.sqrt(error * error + 0.01)
        return np.concatenate([slope[..., None] * terms[rows], outputs[..., count:] - sides[rows]], axis=-1)

    rows = [np.arange(len(remainder))] * NETWORKS
    return networks.train(
        inputs.for_networks, count + sides.shape[1], loss, rows, np.random.default_rng(seed)
    )


def _tree_scales(inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
    """One set of trees learns in proportion to each firm's volatility, and the other in plain points."""
    return (1 + inputs.scale) / 2, np.ones_like(inputs.scale)


def _fit_trees(inputs: Inputs, remainder: np.ndarray, seed: int) -> tuple[Booster, ...]:
    import xgboost

    # Finding the bins' edges is slow, above all with weights, so it is done once, on some of the rows.
    binned = partial(xgboost.QuantileDMatrix, max_bin=TREES["max_bin"], nthread=1)
    edges = binned(inputs.raw[:: 1 + len(remainder) // 20_000])
    return tuple(
        xgboost.train(
            TREES | {"max_depth": depth, "seed": seed + depth},
            binned(inputs.raw, remainder / scale, weight=scale, ref=edges),
            ROUNDS,
        )
        for scale, depth in zip(_tree_scales(inputs), (5, 6), strict=True)
    )


def _design(inputs: Inputs) -> np.ndarray:
    scale = inputs.scale[:, None]
    return np.hstack([np.ones_like(scale), scale, inputs.anchors, inputs.scores * scale], dtype=np.float64)


def _fit_regression(inputs: Inputs, remainder: np.ndarray) -> np.ndarray:
    anchors, scores = inputs.anchors.shape[1], inputs.scores.shape[1]
    penalty = np.array([0.001] + [100] * (1 + anchors) + [1000] * scores)
    weight = inputs.scale**-0.5
    return shrunk_median_regression(_design(inputs), remainder, weight / weight.mean(), penalty)
