import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import QuantileRegressor
from statsmodels.datasets import grunfeld

from firmcast.features.firm_effects import PanelRegression, estimate
from firmcast.methods import median_regression, random_effects
from firmcast.methods.protocol import Unsupported
from firmcast.studies.regressions import hausman
from tests.panels import training_on


@pytest.fixture(scope="module")
def investment():
    """Grunfeld's ten firms, as in the textbooks."""
    rows = pl.from_pandas(grunfeld.load_pandas().data).filter(pl.col("firm") != "American Steel")
    rows = rows.select("value", "capital", pl.col("year").cast(int), firm_id="firm", outcome="invest")
    rows = rows.sort("year", "firm_id")
    return rows, {name: rows[name].to_numpy() for name in ("value", "capital")}


def test_random_effects_match_the_grunfeld_figures(investment):
    linear = PanelRegression.fit(*investment).linear
    assert linear.intercept == pytest.approx(-57.834, abs=5e-4)
    assert linear.slopes == pytest.approx({"value": 0.10978, "capital": 0.30811}, abs=5e-6)


def test_fixed_effects_and_the_hausman_test_match_the_textbook(investment):
    fixed = estimate(*investment, fixed=True)
    assert fixed.params[["value", "capital"]].tolist() == pytest.approx([0.11012, 0.31007], abs=5e-6)
    assert hausman(fixed, estimate(*investment)) == pytest.approx((2.3304, 2, 0.3119), abs=5e-4)


def test_a_firms_effect_is_its_shrunken_mean_residual(investment):
    rows, columns = investment
    residual = pl.col("outcome") + 57.834 - 0.10978 * pl.col("value") - 0.30811 * pl.col("capital")
    means = rows.group_by("firm_id").agg(mean=residual.mean()).with_columns(year=pl.lit(1955, pl.Int64))
    # The textbook's variances, of the effects and of the errors, over 20 years.
    expected = means["mean"].to_numpy() * 7089.8 / (7089.8 + 2784.46 / 20)
    assert PanelRegression.fit(rows, columns).firm_effect(means) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("fixed", [False, True])
def test_forecasts_include_the_firms_effect(fixed):
    rng = np.random.default_rng(0)
    x, effect = rng.uniform(-2, 2, (200, 6)), rng.normal(0, 5, (200, 1))
    age = np.broadcast_to(rng.normal(size=(200, 1)), x.shape)
    training = training_on(3 * x + effect + rng.normal(size=x.shape), size=x, age=age)
    rows = training.rows.tail(200).with_columns(pl.col("year") + 1)
    error = random_effects.fit(training, fixed=fixed).predict(rows) - (3 * x[:, -1] + effect[:, 0])
    assert np.abs(error).mean() < 0.5


def test_random_effects_need_two_years():
    with pytest.raises(Unsupported, match="two years of outcomes"):
        random_effects.fit(training_on(*np.random.default_rng(0).normal(size=(1, 30, 1)), size=np.c_[:30.0]))


@pytest.mark.parametrize("seed", range(5))
def test_median_regression_reaches_the_optimum_of_linear_programming(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(400, 4))
    y = x @ [1, -2, 0, 3] + rng.standard_t(1.5, 400) + rng.exponential(2, 400)
    with_one = np.c_[np.ones(400), x]
    ours = with_one @ median_regression.least_absolute_deviations(with_one, y)
    exact = QuantileRegressor(quantile=0.5, alpha=0).fit(x, y).predict(x)
    assert np.abs(y - ours).mean() == pytest.approx(np.abs(y - exact).mean(), rel=1e-4)
