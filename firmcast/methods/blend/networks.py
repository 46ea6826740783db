"""A few small networks, trained at once.

They are plain matrix products: on a first export of a few hundred firms, importing TensorFlow and
compiling would take many times longer than all of `blend`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.random import Generator

WIDTH = 96
BATCH = 128
EPOCHS = 12
# Large panels get fewer epochs. By this many steps the networks have learned what they can hold.
MAX_STEPS = 4000
PEAK_RATE = 0.004
WEIGHT_DECAY = 0.05
# Next year's profit is mostly noise. Blurring and dropping inputs keeps the networks from learning it.
INPUT_NOISE = 0.35
INPUT_DROPOUT = 0.2

# From outputs [network, row, output] and their rows' numbers [network, row] to the loss's gradient.
type LossGradient = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Networks:
    """Two hidden SiLU layers each. Every weight and bias is a view of `parameters`, led by the network."""

    parameters: np.ndarray
    shapes: tuple[tuple[int, int, int], ...]

    @classmethod
    def start(cls, count: int, inputs: int, outputs: int, rng: Generator) -> Self:
        """Networks that give 0, so that with few rows they stay near their caller's starting forecast."""
        sizes = pairwise((inputs, WIDTH, WIDTH, outputs))
        shapes = tuple((count, rows, after) for before, after in sizes for rows in (before, 1))
        networks = cls(np.zeros(sum(np.prod(shape) for shape in shapes), np.float32), shapes)
        for weights in networks.split(networks.parameters)[:4:2]:
            weights[:] = rng.uniform(-1, 1, weights.shape) / np.sqrt(weights.shape[1])
        return networks

    def split(self, flat: np.ndarray) -> list[np.ndarray]:
        parts = np.split(flat, np.cumsum([a * b * c for a, b, c in self.shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Outputs by [network, row, output]."""
        layers = self.split(self.parameters)
        chunks = (inputs[start : start + 512] for start in range(0, len(inputs), 512))
        return np.concatenate([forward(layers, chunk)[0] for chunk in chunks], axis=1)


def forward(
    layers: Sequence[np.ndarray], inputs: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """The outputs, each layer's inputs, and each hidden layer's sigmoids."""
    seen, gates = [inputs], []
    for weights, bias in layers[0:2], layers[2:4]:
        total = seen[-1] @ weights + bias
        gates.append(0.5 + 0.5 * np.tanh(0.5 * total))
        seen.append(total * gates[-1])
    return seen[-1] @ layers[4] + layers[5], seen, gates


def backward(
    layers: Sequence[np.ndarray],
    seen: list[np.ndarray],
    gates: list[np.ndarray],
    error: np.ndarray,
    into: Sequence[np.ndarray],
) -> None:
    """Write the gradient by each of `layers` into `into`, from `error`, the gradient by the outputs."""
    for depth in 2, 1, 0:
        np.matmul(seen[depth].mT, error, out=into[2 * depth])
        error.sum(axis=1, keepdims=True, out=into[2 * depth + 1])
        if depth:
            gate = gates[depth - 1]
            error = (error @ layers[2 * depth].mT) * (gate + seen[depth] * (1 - gate))


def train(
    inputs: np.ndarray, outputs: int, loss: LossGradient, rows: Sequence[np.ndarray], rng: Generator
) -> Networks:
    """Train one network on each list of row numbers, by AdamW at a one-cycle rate."""
    networks = Networks.start(len(rows), inputs.shape[1], outputs, rng)
    gradient, momentum, power = np.zeros((3, len(networks.parameters)), np.float32)
    layers, gradients = networks.split(networks.parameters), networks.split(gradient)
    steps = min(-(-EPOCHS * max(map(len, rows)) // BATCH), MAX_STEPS)
    batches = np.stack([_shuffled(own, steps * BATCH, rng).reshape(steps, BATCH) for own in rows], axis=1)
    # Drawing noise costs more than a step, so each step takes a window of one pool of it.
    window, pool = len(rows) * BATCH, (len(rows) * BATCH + 2048, inputs.shape[1])
    noise = INPUT_NOISE * rng.standard_normal(pool, np.float32)
    kept = (rng.random(pool, np.float32) > INPUT_DROPOUT) / np.float32(1 - INPUT_DROPOUT)
    for step, batch in enumerate(batches, start=1):
        blur = slice(start := rng.integers(2048), start + window)
        blurred = (inputs[batch.ravel()] + noise[blur]) * kept[blur]
        made, seen, gates = forward(layers, blurred.reshape(*batch.shape, -1))
        backward(layers, seen, gates, loss(made, batch) / BATCH, gradients)
        rate = PEAK_RATE * _one_cycle(step / (steps + 1))
        momentum += 0.1 * (gradient - momentum)
        power += 0.01 * (gradient * gradient - power)
        unbiased = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        networks.parameters[:] -= rate * WEIGHT_DECAY * networks.parameters + unbiased * momentum / (
            np.sqrt(power) + 1e-8
        )
    return networks


def _shuffled(rows: np.ndarray, length: int, rng: Generator) -> np.ndarray:
    return np.concatenate([rng.permutation(rows) for _ in range(length // len(rows) + 1)])[:length]


def _one_cycle(progress: float) -> float:
    """Up to 1 over the first quarter of training, then down a cosine to 0."""
    return 4 * progress if progress < 0.25 else float(0.5 + 0.5 * np.cos(np.pi * (progress - 0.25) / 0.75))
