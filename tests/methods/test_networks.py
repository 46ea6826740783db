from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from firmcast.methods import dnn, lstm
from firmcast.methods.networks.layers import Network, padded
from firmcast.methods.networks.sequences import BLANK, batches, earlier_rows
from firmcast.methods.networks.training import Lessons
from schemas.settings import ModelSettings
from tests.panels import long_rows, training_on

SMALL_LSTM = Network((("lstm", 6), ("lstm", 5)), rate=0.01, batch=32, years=3, many_to_many=True)


def keras_twin(network, weights, width):
    """The same network from Keras's own layers, at the same weights."""
    import keras

    layers = [
        keras.layers.LSTM(units, network.activation, return_sequences=True, unroll=True)
        if kind == "lstm"
        else keras.layers.Dense(units, network.activation)
        for kind, units in network.layers
    ]
    layers.append(keras.layers.Dense(1))
    given = flowing = keras.Input((network.years, width))
    present = keras.ops.any(keras.ops.not_equal(given, 0), axis=-1)
    for layer in layers:
        flowing = layer(flowing, mask=present) if isinstance(layer, keras.layers.LSTM) else layer(flowing)
    model = keras.Model(given, flowing)
    rest = iter(weights)
    for layer, shapes in zip(layers, network.shapes(width), strict=True):
        kernel, bias, *recurrent = (
            np.fromiter(rest, "f4", np.prod(shape)).reshape(shape) for shape in shapes
        )
        if isinstance(layer, keras.layers.LSTM) and not recurrent:
            # Keras keeps its own random forget gate and recurrent kernel: over one year they must not matter.
            full_kernel, own, full_bias = layer.get_weights()
            used = np.r_[: layer.units, 2 * layer.units : 4 * layer.units]
            full_kernel[:, used], full_bias[used] = kernel, bias
            kernel, bias, recurrent = full_kernel, full_bias, [own]
        layer.set_weights([kernel, *recurrent, bias])
    optimizer = keras.optimizers.get(
        {"class_name": network.optimizer, "config": {"learning_rate": network.rate, "use_ema": True}}
    )
    model.compile(optimizer, keras.losses.MeanSquaredError(reduction="mean_with_sample_weight"))
    return model


# Keras warns that an LSTM hands no mask on. Each one is given its own.
@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(
    "network",
    [
        lstm.HIGHTECH,
        dnn.NETWORK,
        SMALL_LSTM,
        replace(dnn.NETWORK, optimizer="adagrad"),
        replace(dnn.NETWORK, optimizer="rmsprop"),
    ],
    ids=["hightech", "dnn", "many to many", "adagrad", "rmsprop"],
)
def test_the_fast_loop_follows_keras_fit_from_the_same_weights_and_batches(network):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 110, 4))
    training = training_on(a * b + a + noise, size=a, fata=b)
    lessons, count, epochs = Lessons(training, ()), training.rows.height, 3
    ours = lessons.train(network, epochs * -(-count // network.batch)).predict(training.rows)

    rng = np.random.default_rng(training.settings.seed)
    model = keras_twin(network, network.initial_weights(2, rng), padded(2))
    x, present, positions = lessons.sequences(network).gather(np.arange(count))
    x, y = x.swapaxes(0, 1), lessons.y[positions].T[..., None]
    orders = [rng.permutation(count) for _ in range(epochs)]
    chosen = [order[at : at + network.batch] for order in orders for at in range(0, count, network.batch)]

    def forecast():
        return lessons.y_centre + lessons.y_spread * np.asarray(model(x))[:, -1, 0]

    untrained = forecast()
    model.fit(
        ((x[rows], y[rows], present.T[rows]) for rows in chosen),
        steps_per_epoch=len(chosen),
        shuffle=False,
        verbose=0,
    )
    assert np.abs(ours - forecast()).max() < 0.01 * np.abs(ours - untrained).mean()


def test_each_epoch_has_every_row_once():
    stream = batches(np.arange(10, 20), 4, 2, np.random.default_rng(0))
    first, second = np.concatenate([next(stream) for _ in range(3)]).reshape(2, 12).tolist()
    assert sorted(first) == sorted(second) == [BLANK, BLANK, *range(10, 20)]
    assert first != second


def test_a_sequence_stops_at_a_gap():
    known = pl.DataFrame({"firm_id": ["a", "b", "a", "b", "a"], "year": [1, 1, 2, 3, 3]})
    rows = pl.DataFrame({"firm_id": ["a", "b", "c"], "year": [4, 4, 4]})
    assert earlier_rows(rows, known, 4).T.tolist() == [[0, 2, 4], [BLANK, BLANK, 3], [BLANK] * 3]


def test_a_longer_lookback_finds_what_only_an_earlier_year_holds():
    x = np.random.default_rng(0).uniform(-1, 1, (300, 6))
    training = training_on(10 * np.c_[np.zeros(300), x[:, :4]], size=x[:, :5])
    rows = long_rows(size=x).filter(year=2017)

    def error(lookback):
        fitted = lstm.fit(replace(training, settings=ModelSettings(lstm_lookback=lookback)), ())
        return np.abs(fitted.predict(rows) - 10 * x[:, 4]).mean()

    assert error(2) < 1.5 < 4 < error(1)
