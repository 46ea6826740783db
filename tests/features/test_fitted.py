from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import silhouette_score

from firmcast.features.clusters import Clusters
from firmcast.features.fitted import DERIVED, Inputs
from firmcast.features.linear import independent
from firmcast.features.scaling import Scaler
from firmcast.methods.protocol import Unsupported
from tests.panels import training_on


def test_later_rows_are_cut_filled_and_scaled_by_the_training_rows():
    scaler = Scaler.fit(pl.DataFrame({"cacl": [*map(float, range(101)), None]}), ["cacl"])
    kept = np.array([1, *range(1, 100), 99])
    [found] = scaler.transform(pl.DataFrame({"cacl": [-5.0, 60.0, 1e9, None]})).values()
    assert found == pytest.approx((np.array([1, 60, 99, 50]) - 50) / kept.std())


def test_a_variable_that_only_its_outliers_vary_is_dropped():
    rows = pl.DataFrame({"fata": [0.0] * 999 + [7.0], "last": [0.0] * 999 + [7.0]})
    assert list(Scaler.fit(rows, ["fata", "last"]).scales) == ["last"]
    with pytest.raises(Unsupported, match="none of its variables"):
        Inputs.fit(training_on(np.ones((1000, 1)), fata=rows["fata"].to_numpy()[:, None]), DERIVED)


def test_products_are_of_the_standardised_variables_and_need_their_sources():
    y, growth, traffic = np.random.default_rng(0).uniform(1, 9, (3, 200, 2))
    both = training_on(y, growth=growth, traffic=traffic)
    columns = Inputs.fit(both, DERIVED).columns(both.rows)
    assert (columns["growth"].mean(), columns["growth"].std()) == pytest.approx((0, 1))
    assert columns["growth_squared"] == pytest.approx(columns["growth"] ** 2)
    assert columns["growth_x_traffic"] == pytest.approx(columns["growth"] * columns["traffic"])
    alone = replace(both, variables=("traffic",))
    assert list(Inputs.fit_for_regression(alone, DERIVED).columns(alone.rows)) == ["traffic"]


@pytest.mark.parametrize("count", [2, 3, 5, 8])
def test_the_silhouette_finds_planted_clusters(count):
    rng = np.random.default_rng(count)
    planted = rng.integers(count, size=2000)
    values = planted + rng.normal(0, 0.07, len(planted))
    clusters = Clusters.fit(values, seed=0)
    assert np.array_equal(clusters.assign(values), planted)
    assert clusters.silhouettes[count] == pytest.approx(silhouette_score(values[:, None], planted), abs=0.01)


def test_a_regression_drops_the_last_of_columns_that_add_up():
    last, trend, seasonal, other = np.random.default_rng(0).normal(size=(4, 100))
    residual = (last - trend - seasonal).astype(np.float32).astype(float)
    columns = {"last": last, "trend": trend, "seasonal": seasonal, "residual": residual, "other": other}
    assert list(independent(columns)) == ["last", "trend", "seasonal", "other"]


def test_a_firm_effect_comes_from_that_firms_earlier_years():
    rng = np.random.default_rng(0)
    x, effect = rng.normal(size=(300, 4)), rng.normal(0, 3, (300, 1))
    training = training_on(2 * x + effect + rng.normal(size=x.shape), size=x)
    inputs = Inputs.fit(training, DERIVED)
    found = inputs.columns(training.rows)["firm_effect"].reshape(4, 300)
    assert not found[0].any()
    # By hand, with the true slope and variances: the mean earlier residual, times 9 / (9 + 1 / T).
    residual = (training.outcome - 2 * training.rows["size"].to_numpy()).reshape(4, 300)
    for years in 1, 2, 3:
        expected = (residual[:years].mean(axis=0) - residual.mean()) * 9 / (9 + 1 / years)
        assert np.abs(found[years] - expected).mean() < 0.1
    newcomer = training.rows.tail(1).with_columns(firm_id=pl.lit("new"))
    assert inputs.columns(newcomer)["firm_effect"] == [0]
