"""`lstm`: the high-tech paper's network (its section 3.6.3), and the retail paper's (its section 3.4)."""

from dataclasses import replace

import numpy as np

from firmcast.features.fitted import DERIVED
from firmcast.methods.networks.layers import OPTIMIZERS, Network, each_optimizer
from firmcast.methods.networks.training import FittedNetwork, fit_network
from firmcast.methods.protocol import Training

HIGHTECH = Network(
    (("lstm", 16), ("lstm", 32), ("dense", 32), ("lstm", 25), ("dense", 25)), rate=0.01, batch=64
)
HIGHTECH_EPOCHS = 200
TRIALS = 5
RETAIL = Network((("lstm", 100), ("lstm", 100)), rate=0.001, batch=32, years=3, many_to_many=True)


def fit(training: Training, derived: tuple[str, ...] = DERIVED, epochs: int | None = None) -> FittedNetwork:
    """The high-tech network. The yearly run stops it early; its study gives the paper's `epochs`."""
    network = replace(HIGHTECH, years=training.settings.lstm_lookback)
    return fit_network(training, derived, network, trials(network, training.settings.seed), epochs)


def fit_retail(training: Training, derived: tuple[str, ...] = DERIVED) -> FittedNetwork:
    """The paper has one three-year sequence for each firm. A longer panel has one ending in every year."""
    return fit_network(training, derived, RETAIL, each_optimizer(RETAIL))


def trials(network: Network, seed: int) -> list[Network]:
    """The paper's network, and others drawn on its tuner's axes: depth, width, activation and optimiser."""
    rng = np.random.default_rng(seed)
    drawn = (
        replace(
            network,
            layers=tuple(
                (kind, 8 * int(rng.integers(2, 9))) for kind, _ in network.layers[: rng.integers(2, 6)]
            ),
            activation="relu" if rng.integers(2) else "tanh",
            optimizer=OPTIMIZERS[rng.integers(len(OPTIMIZERS))],
        )
        for _ in range(TRIALS - 1)
    )
    return [network, *drawn]
