import pytest

from firmcast.failure.registry import METHODS
from firmcast.synthetic.panel import synthetic_panel
from tests.failure.panels import failure_run


@pytest.fixture(scope="session")
def rated_panel():
    """2018 to 2025, with ratings and bankruptcies."""
    return synthetic_panel(firms=300, years=8, seed=1)


@pytest.fixture(scope="session")
def whole_run(rated_panel):
    """Every method of the registry."""
    return failure_run(rated_panel, METHODS)
