"""A network's layers, and its weights as one vector. The layout and starting values are those of Keras."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

type Layer = tuple[Literal["dense", "lstm"], int]
type Optimizer = Literal["adam", "adagrad", "rmsprop"]

OPTIMIZERS: tuple[Optimizer, ...] = ("adam", "adagrad", "rmsprop")
# Inputs are padded with zeros to a multiple of this, so that one compiled loop serves most folds.
WIDTH_STEP = 24


@dataclass(frozen=True)
class Network:
    # The hidden layers. A linear unit follows them.
    layers: tuple[Layer, ...]
    rate: float
    batch: int
    optimizer: Optimizer = "adam"
    activation: Literal["relu", "tanh"] = "relu"
    # How many years a row's sequence has.
    years: int = 1
    # Whether the loss counts each year of a sequence, or only its last.
    many_to_many: bool = False

    def shapes(self, width: int) -> list[list[tuple[int, ...]]]:
        """For each layer its kernel, its bias and, for an LSTM that needs one, its recurrent kernel.

        An LSTM starts from an empty state. So over one year its forget gate and recurrent kernel do nothing,
        and are left out.
        """
        shapes: list[list[tuple[int, ...]]] = []
        for kind, units in (*self.layers, ("dense", 1)):
            outputs = units * (1 if kind == "dense" else 3 if self.years == 1 else 4)
            recurrent = [(units, outputs)] if outputs == 4 * units else []
            shapes.append([(width, outputs), (outputs,), *recurrent])
            width = units
        return shapes

    def initial_weights(self, variables: int, rng: np.random.Generator) -> np.ndarray:
        """Glorot-uniform kernels, orthogonal recurrent kernels, and a forget bias of 1."""
        parts, inputs = [], variables
        layers = zip((*self.layers, ("dense", 1)), self.shapes(padded(variables)), strict=True)
        for (kind, units), (kernel, bias, *recurrent) in layers:
            limit = np.sqrt(6 / (inputs + units * (4 if kind == "lstm" else 1)))
            parts += [rng.uniform(-limit, limit, kernel), np.zeros(bias)]
            if recurrent:
                parts[-1][units : 2 * units] = 1
                parts.append(np.linalg.qr(rng.normal(size=(4 * units, units)))[0].T)
            inputs = units
        return np.concatenate([part.ravel() for part in parts], dtype=np.float32)


def padded(variables: int) -> int:
    return -(-variables // WIDTH_STEP) * WIDTH_STEP


def each_optimizer(network: Network) -> list[Network]:
    """The retail paper's search: Adam against AdaGrad and RMSProp."""
    return [replace(network, optimizer=optimizer) for optimizer in OPTIMIZERS]
