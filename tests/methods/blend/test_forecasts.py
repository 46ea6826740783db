from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

from firmcast.jobs import run_here
from firmcast.methods.registry import METHODS
from firmcast.synthetic.panel import synthetic_panel
from firmcast.yearly import forecast_all
from schemas.settings import Settings


def tables_of(panel, **settings):
    settings = Settings(**{"targets": ("roa", "roe"), "methods": ("blend", "mean_reversion")} | settings)
    return forecast_all(panel, panel.origin_year(), settings, run_here).tables


@pytest.fixture(scope="module")
def tables():
    return tables_of(synthetic_panel(firms=500, years=7, seed=11), backtest_years=2)


@pytest.mark.parametrize("table", ["forecasts", "backtests"])
def test_intervals_are_nested_and_agree_with_the_loss_probability(tables, table):
    rows = tables[table].filter(method="blend")
    ends = rows.select("low_95", "low_80", "forecast", "high_80", "high_95").to_numpy()
    assert (np.diff(ends) >= 0).all()
    is_loss = rows["loss_probability"].to_numpy()[:, None] > [0.025, 0.1, 0.5, 0.9, 0.975]
    assert is_loss[:, 2].any()
    assert (np.where(is_loss, ends <= 0, ends >= 0)).all()


def test_roa_and_roe_have_one_loss_probability(tables):
    both = tables["forecasts"].pivot("target", index="firm_id", values="loss_probability").drop_nulls()
    assert both.height > 300
    assert both["roa"].to_list() == both["roe"].to_list()


def test_blend_is_accurate_and_its_intervals_cover(tables):
    for target in "roa", "roe":
        best = tables["accuracy"].filter(target=target).row(0, named=True)
        assert best["method"] == "blend"
        assert 0.75 < best["coverage_80"] < 0.86
        assert 0.92 < best["coverage_95"] < 0.98


def test_a_volatile_firm_gets_a_wider_interval(tables):
    rows = tables["forecasts"].filter(target="roa").join(tables["features"].filter(year=2025), "firm_id")
    assert rows.select(pl.corr(col("high_80") - col("low_80"), "roa_spread", method="spearman")).item() > 0.5


def test_drivers_add_up_to_the_forecast_minus_the_last_value(tables):
    total = tables["drivers"].group_by("firm_id", "target").agg(col("contribution").sum())
    rows = tables["forecasts"].join(total, ["firm_id", "target"], how="left")
    assert rows["contribution"].to_numpy() == pytest.approx(
        (rows["forecast"] - rows["last_value"]).to_numpy()
    )
    sizes = tables["drivers"].group_by(other=col("driver") == "other").agg(col("contribution").abs().sum())
    assert sizes.filter("other")["contribution"][0] < 0.2 * sizes["contribution"].sum()


def test_scenarios_rise_with_sales_and_knowing_sales_helps(tables):
    scenarios = tables["scenarios"].filter(target="roa")
    assert scenarios.height == 5 * tables["forecasts"].filter(target="roa").height
    means = scenarios.group_by("sales_growth").agg(col("forecast").mean()).sort("sales_growth")
    assert means["sales_growth"].to_list() == [-20, -10, 0, 10, 20]
    # The synthetic firms gain 2.43 points for each 0.37 of growth.
    assert 1.3 < means["forecast"][-1] - means["forecast"][0] < 3.5
    assert (tables["scenario_accuracy"]["mae_vs_blend"] < 1).all()


def test_roe_alone_gives_the_same_numbers():
    panel = synthetic_panel(firms=40, years=4)
    both, alone = (
        tables_of(panel, targets=targets, sales_growth=()) for targets in (("roa", "roe"), ("roe",))
    )
    assert_frame_equal(both["forecasts"].filter(target="roe"), alone["forecasts"], check_exact=True)


def test_blend_uses_traffic_and_names_it_as_the_reason():
    panel = synthetic_panel(firms=400, years=5, seed=4)
    rng = np.random.default_rng(0)
    visits = panel.statements.select("firm_id", "year").with_columns(
        z=rng.normal(size=panel.statements.height)
    )
    rows = panel.statements.join(visits.with_columns(col("year") + 1), ["firm_id", "year"], how="left")
    statements = rows.with_columns(
        col("net_profit") + 0.1 * col("z").fill_null(0) * col("total_assets")
    ).drop("z")
    traffic = visits.select("firm_id", "year", monthly_visits=(8 + col("z")).exp(), months=12)
    settings = {"targets": ("roa",), "backtest_years": 1, "sales_growth": ()}
    seen = tables_of(replace(panel, statements=statements, traffic=traffic), **settings)
    blind = tables_of(replace(panel, statements=statements, traffic=traffic.clear()), **settings)
    assert seen["accuracy"]["mae"].min() < 0.85 * blind["accuracy"]["mae"].min()
    sizes = (
        seen["drivers"].group_by("driver").agg(col("contribution").abs().sum()).top_k(2, by="contribution")
    )
    assert "Web traffic" in sizes["driver"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "years"), [("us", 3), ("cn", 3), ("br", 5)])
def test_on_real_panels_blend_is_the_best_method(real_panel, name, years):
    accuracy = tables_of(real_panel(name), methods=tuple(METHODS), backtest_years=years, sales_growth=())[
        "accuracy"
    ]
    assert accuracy.group_by("target").agg(col("method").first())["method"].to_list() == ["blend", "blend"]
