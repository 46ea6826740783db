"""`dnn`: the retail paper's feed-forward network (its Figure 1). It gives no epochs, so we stop early."""

from firmcast.features.fitted import DERIVED
from firmcast.methods.networks.layers import Network, each_optimizer
from firmcast.methods.networks.training import FittedNetwork, fit_network
from firmcast.methods.protocol import Training

NETWORK = Network((("dense", 64), ("dense", 64)), rate=0.001, batch=32)


def fit(training: Training, derived: tuple[str, ...] = DERIVED) -> FittedNetwork:
    return fit_network(training, derived, NETWORK, each_optimizer(NETWORK))
