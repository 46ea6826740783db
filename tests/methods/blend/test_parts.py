import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from statsmodels.regression.quantile_regression import QuantReg

from firmcast.features.normal_scores import NormalScores
from firmcast.methods.blend import networks
from firmcast.methods.blend.linear import shrunk_median_regression
from firmcast.methods.blend.spread import PROBABILITIES, loss_probability
from firmcast.methods.drivers import main_drivers


def test_backpropagation_matches_finite_differences():
    rng = np.random.default_rng(0)
    shape = networks.Networks.start(count=2, inputs=5, outputs=3, rng=rng)
    parameters, gradient = rng.normal(0, 0.2, len(shape.parameters)), np.zeros(len(shape.parameters))
    inputs = rng.normal(size=(2, 7, 5))
    outputs, seen, gates = networks.forward(shape.split(parameters), inputs)
    networks.backward(shape.split(parameters), seen, gates, outputs, shape.split(gradient))

    def loss(at):
        return (networks.forward(shape.split(at), inputs)[0] ** 2).sum() / 2

    for layer in range(6):
        step = np.zeros_like(parameters)
        shape.split(step)[layer][:] = 1e-6 * rng.normal(size=shape.shapes[layer])
        assert gradient @ step == pytest.approx(
            (loss(parameters + step) - loss(parameters - step)) / 2, rel=1e-5
        )


def test_the_regression_is_a_median_regression_until_it_is_shrunk():
    rng = np.random.default_rng(1)
    design = np.column_stack([np.ones(3000), rng.normal(size=3000)])
    outcome = design @ [1, 2] + rng.exponential(size=3000)
    free, shrunk = (
        shrunk_median_regression(design, outcome, np.ones(3000), np.array([0, p])) for p in (0, 1e9)
    )
    assert free == pytest.approx(QuantReg(outcome, design).fit().params, abs=0.02)
    assert shrunk == pytest.approx([np.median(outcome), 0], abs=0.05)


def test_normal_scores_undo_a_skew_and_flag_each_pattern_of_gaps_once():
    normal = np.random.default_rng(2).normal(size=5000)
    gappy = np.where(np.arange(5000) % 4 == 0, np.nan, normal)
    matrix = np.column_stack([np.exp(normal), gappy, gappy])
    scaled = NormalScores.fit(matrix).transform(matrix)
    assert np.abs(scaled[:, 0] - normal).mean() < 0.05
    assert scaled.shape[1] == 4
    assert np.array_equal(scaled[:, 3], np.isnan(gappy))


@settings(derandomize=True, max_examples=60)
@given(st.floats(-1.9, 1.9), st.floats(0.01, 50))
def test_the_loss_probability_of_a_normal_is_exact(z, deviation):
    quantiles = norm.ppf(PROBABILITIES, z * deviation, deviation)[None]
    assert loss_probability(quantiles)[0] == pytest.approx(norm.cdf(-z))


def test_drivers_are_grouped_and_the_small_ones_go_to_other():
    variables = ["cash_share", "accruals", "sales_growth", "unnamed"]
    extra = {name: np.array([value]) for name, value in zip("abcd", (-9.0, 8.0, 7.0, 0.25), strict=True)}
    made = main_drivers(pl.Series(["f"]), variables, np.array([[1.0, 2.0, -4.0, 0.5]]), extra)
    assert made.drop("firm_id").rows() == [
        ("a", -9),
        ("b", 8),
        ("c", 7),
        ("Sales", -4),
        ("Cash flow and cash", 3),
        ("other", 0.75),
    ]
