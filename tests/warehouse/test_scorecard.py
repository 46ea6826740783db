"""The two-year story. A backtest scores the same forecasts by other code, so it is the oracle."""

import polars as pl
import pytest

from flows.load import forget
from tasks.promote import promote
from tests.running import change, load, query, run, statements, write_folder

SCORES = (
    "SELECT n, mae, mae_vs_last_year FROM {} WHERE year = 2025 AND method = 'mean_reversion' ORDER BY target"
)


@pytest.fixture
def rows():
    """Among 2025's outcomes are some past the caps, some with equity wiped out, and some undefined."""
    place = pl.when(year=2025).then(pl.col("firm_id").rle_id() % 12)
    return statements(80).with_columns(
        net_profit=pl.when(place.is_in([0, 1])).then(-3 * pl.col("total_assets")).otherwise("net_profit"),
        equity=pl.when(place.is_in([1, 2])).then(-1000).otherwise("equity"),
        total_assets=pl.when(place == 3).then(0).otherwise("total_assets"),
    )


def assert_scored_like_the_backtest(warehouse, run_id):
    assert query(warehouse, "SELECT year, target, run_id FROM scorecard") == [
        (2025, "roa", run_id),
        (2025, "roe", run_id),
    ]
    expected = query(warehouse, SCORES.format("accuracy_by_year"))
    assert query(warehouse, SCORES.format("scorecard")) == [pytest.approx(row, rel=1e-5) for row in expected]


def test_next_years_file_alone_scores_last_years_forecasts(tmp_path, rows):
    warehouse = tmp_path / "firms.duckdb"
    first = write_folder(tmp_path / "2024", rows.filter(pl.col("year") < 2025))
    run(first, warehouse)
    run(first, warehouse, methods=["last_year"])  # A draft was never published.
    assert query(warehouse, "FROM scorecard") == []
    run(write_folder(tmp_path / "2025", rows.filter(year=2025)), warehouse)
    assert_scored_like_the_backtest(warehouse, 1)

    change(warehouse, "UPDATE firmcast_store.forecasts SET low_80 = 0, high_80 = 100 WHERE run_id = 1")
    positive = "SELECT avg((actual >= 0)::INT) FROM backtests WHERE year = 2025 AND target = 'roa'"
    assert query(warehouse, "SELECT coverage_80 FROM scorecard WHERE target = 'roa'") == query(
        warehouse, positive
    )

    promote(warehouse, 2)  # With the answers in hand, it is too late.
    assert query(warehouse, "SELECT DISTINCT run_id FROM scorecard") == [(1,)]
    forget(warehouse, 2)
    assert query(warehouse, "FROM scorecard") == []


@pytest.mark.parametrize("early_before_the_run", [True, False])
def test_a_few_early_filers_do_not_count_as_the_years_arrival(tmp_path, rows, early_before_the_run):
    warehouse = tmp_path / "firms.duckdb"
    first = write_folder(tmp_path / "2024", rows.filter(pl.col("year") < 2025))
    early = write_folder(tmp_path / "early", rows.filter(year=2025).slice(4, 5))
    load(first, warehouse)
    if early_before_the_run:
        load(early, warehouse)
    run(first, warehouse)
    run(early, warehouse)
    assert query(warehouse, "SELECT DISTINCT year FROM forecasts") == [(2025,)]
    assert query(warehouse, "FROM scorecard") == []
    run(write_folder(tmp_path / "2025", rows.filter(year=2025)), warehouse)
    assert_scored_like_the_backtest(warehouse, 2)
