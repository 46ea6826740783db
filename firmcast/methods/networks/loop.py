"""The training loop: hundreds of optimiser steps in one XLA call.

On networks this small, Keras `fit` spends its time between steps, not in them. This loop does the same
arithmetic, as the tests check against Keras. It keeps no variables and draws no random numbers, and its
shapes do not depend on the number of rows. So a process compiles it once, and any fold or thread may use it.

Importing this module imports TensorFlow, which takes seconds.
"""

import math
import os
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from firmcast.methods.networks.layers import Network

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# XLA does not use these operations, and their notice ignores the log level.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import tensorflow as tf

# A Dask worker's environment is not ours to set. It is too late only if other code has used TensorFlow.
with suppress(RuntimeError):
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)

STEPS_PER_CALL = 128
ROWS_PER_CALL = 512
# These are the defaults of Keras.
EPSILON, AVERAGE_MOMENTUM, ADAGRAD_START = 1e-7, 0.99, 0.1


class Trainer:
    """One network in training. `average` is the moving average of its weights (`use_ema` in Keras)."""

    def __init__(self, network: Network, weights: np.ndarray) -> None:
        self.network = network
        squares = np.full_like(weights, ADAGRAD_START if network.optimizer == "adagrad" else 0)
        self.state = (np.float32(0), weights, np.zeros_like(weights), squares, weights)

    @property
    def average(self) -> np.ndarray:
        return np.asarray(self.state[-1])

    def train(self, x: np.ndarray, present: np.ndarray, y: np.ndarray, share: np.ndarray, steps: int) -> None:
        """Step through the first `steps` of STEPS_PER_CALL batches.

        `x` is by batch, year, row and variable; the others by batch, year and row. `present` is 0 before a
        firm's history starts. `share` is each outcome's part in its batch's loss.
        """
        self.state = _compiled(self.network)[0](self.state, x, present, y, share, np.int32(steps))


def forecast(network: Network, weights: np.ndarray, x: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The output at the last year of ROWS_PER_CALL sequences. `x` is by year, row and variable."""
    return np.asarray(_compiled(network)[1](weights, x, present))


@cache
def _compiled(network: Network) -> tuple[Any, Any]:
    def train(state: Any, x: Any, present: Any, y: Any, share: Any, steps: Any) -> Any:
        def step(batch: Any, state: Any) -> Any:
            weights = state[1]
            with tf.GradientTape() as tape:
                tape.watch(weights)
                outputs = tf.stack(_outputs(network, weights, x[batch], present[batch]))
                loss = tf.reduce_sum(share[batch] * tf.square(outputs - y[batch]))
            return batch + 1, _update(network, state, tape.gradient(loss, weights))

        return tf.while_loop(lambda batch, _: batch < steps, step, (0, state))[1]

    def last_output(weights: Any, x: Any, present: Any) -> Any:
        return _outputs(network, weights, x, present)[-1]

    compile_ = tf.function(jit_compile=True, autograph=False)
    return compile_(train), compile_(last_output)


def _outputs(network: Network, weights: Any, x: Any, present: Any) -> list[Any]:
    shapes = network.shapes(x.shape[-1])
    parts = iter(tf.split(weights, [math.prod(shape) for layer in shapes for shape in layer]))
    *hidden, (last_kernel, last_bias) = [[tf.reshape(next(parts), s) for s in layer] for layer in shapes]
    activation = getattr(tf.nn, network.activation)
    years = tf.unstack(x)
    for (kind, _), (kernel, bias, *recurrent) in zip(network.layers, hidden, strict=True):
        sums = [year @ kernel + bias for year in years]
        if kind == "dense":
            years = [activation(each) for each in sums]
        elif recurrent:
            years = _lstm(sums, recurrent[0], present, activation)
        else:
            enter, candidate, leave = tf.split(sums[0], 3, axis=1)
            years = [tf.sigmoid(leave) * activation(tf.sigmoid(enter) * activation(candidate))]
    return [(year @ last_kernel + last_bias)[:, 0] for year in years]


def _lstm(sums: list[Any], recurrent: Any, present: Any, activation: Any) -> list[Any]:
    outputs: list[Any] = []
    cell = 0.0
    for year, given in enumerate(sums):
        enter, keep, candidate, leave = tf.split(
            given + outputs[-1] @ recurrent if year else given, 4, axis=1
        )
        # The state stays empty until the firm's history starts.
        cell = (tf.sigmoid(keep) * cell + tf.sigmoid(enter) * activation(candidate)) * present[year, :, None]
        outputs.append(tf.sigmoid(leave) * activation(cell))
    return outputs


def _update(network: Network, state: Any, gradient: Any) -> Any:
    step, weights, momentum, squares, average = state
    step += 1
    if network.optimizer == "adam":
        momentum += 0.1 * (gradient - momentum)
        squares += 0.001 * (tf.square(gradient) - squares)
        correction = tf.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        change = correction * momentum / (tf.sqrt(squares) + EPSILON)
    else:
        is_adagrad = network.optimizer == "adagrad"
        squares += tf.square(gradient) if is_adagrad else 0.1 * (tf.square(gradient) - squares)
        change = gradient * tf.math.rsqrt(squares + EPSILON)
    weights -= network.rate * change
    average += tf.where(step > 1, 1 - AVERAGE_MOMENTUM, 1.0) * (weights - average)
    return step, weights, momentum, squares, average
