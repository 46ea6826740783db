import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import wilcoxon
from statsmodels.stats.multitest import multipletests

from firmcast.jobs import run_here
from firmcast.synthetic.panel import synthetic_panel
from firmcast.yearly import forecast_all
from schemas.settings import Settings

METHODS = ("mean_reversion", "median_regression", "last_year")


@pytest.fixture(scope="module")
def output():
    panel = synthetic_panel(firms=150, years=7)
    # Shell companies, so that the caps matter.
    shell = pl.when(pl.int_range(pl.len()) % 41 == 0).then(300).otherwise(1)
    statements = panel.statements.with_columns(pl.col("net_profit") * shell)
    settings = Settings(targets=("roa", "roe"), methods=METHODS)
    return forecast_all(type(panel)(panel.firms, statements), 2025, settings, run_here)


@pytest.mark.parametrize(("table", "by"), [("accuracy", "target"), ("accuracy_by_year", "target, year")])
def test_metrics_match_plain_sql_over_backtests(output, table, by):
    db = duckdb.connect()
    db.register("backtests", output.tables["backtests"])
    expected = db.sql(f"""
        WITH capped AS (
            SELECT *, if(target = 'roa', 100, 200) AS cap, greatest(-cap, least(cap, actual)) AS y,
                abs(greatest(-cap, least(cap, forecast)) - y) AS e FROM backtests)
        SELECT {by}, method, count(*) AS n, avg(e) AS mae, avg(e * e) AS mse, sqrt(mse) AS rmse,
            1 - mse / var_pop(y) AS r2, median(e) AS median_ae, quantile_cont(e, 0.25) AS q25_ae,
            quantile_cont(e, 0.75) AS q75_ae, avg(abs(forecast - actual)) AS mae_uncapped,
            avg(e) / max(if(method = 'last_year', avg(e), NULL)) OVER (PARTITION BY {by}) AS mae_vs_last_year
        FROM capped GROUP BY {by}, method
    """).pl()
    assert (expected["mae_uncapped"] > expected["mae"] + 1).any()
    made = output.tables[table].select(expected.columns)
    assert_frame_equal(made, expected, check_dtypes=False, check_row_order=False)


def test_comparisons_test_each_firms_mean_difference_with_holms_correction(output):
    errors = output.tables["backtests"].filter(target="roa")
    by_firm = errors.pivot("method", index="firm_id", values="abs_error", aggregate_function="mean")
    pairs = [(a, b) for a in METHODS for b in METHODS if a < b]
    expected = multipletests([wilcoxon(by_firm[a], by_firm[b]).pvalue for a, b in pairs], method="holm")[1]
    made = output.tables["comparisons"].filter(target="roa")
    for pair, p in zip(pairs, expected, strict=True):
        for method, against in pair, pair[::-1]:
            row = made.filter(method=method, against=against).row(0, named=True)
            maes = [errors.filter(method=name)["abs_error"].mean() for name in (method, against)]
            assert (row["wilcoxon_p"], row["mae_difference"]) == pytest.approx((p, np.subtract(*maes)))


def test_the_run_says_when_the_published_method_was_beaten():
    settings = Settings(targets=("roa",), methods=("last_year", "median_regression"))
    notes = forecast_all(synthetic_panel(firms=600), 2025, settings, run_here).notes
    assert "For ROA, median_regression beat the published last_year significantly." in notes


@pytest.mark.parametrize(
    ("name", "years", "n", "mae"), [("us", 3, 5845, 7.561), ("cn", 3, 5025, 3.583), ("br", 5, 1136, 6.649)]
)
def test_last_year_has_the_reference_error_on_real_panels(real_panel, name, years, n, mae):
    panel = real_panel(name)
    settings = Settings(targets=("roa",), methods=("last_year",), backtest_years=years)
    accuracy = forecast_all(panel, panel.origin_year(), settings, run_here).tables["accuracy"]
    assert accuracy.select("n", pl.col("mae").round(3)).row(0) == (n, mae)
