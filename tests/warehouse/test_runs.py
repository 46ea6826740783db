"""Promise 7: experiments never replace what is published."""

import polars as pl
import pytest

from flows.load import forget
from schemas.errors import UserError
from tasks.promote import promote
from tests.running import load, query, run, statements, write_folder


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "in", statements())


@pytest.fixture
def warehouse(folder, tmp_path):
    assert run(folder, tmp_path / "firms.duckdb") == (1, None)
    return tmp_path / "firms.duckdb"


def shown(warehouse):
    return query(warehouse, "SELECT DISTINCT target, run_id, method FROM forecasts ORDER BY target")


def test_drafts_promotion_and_rolling_back(folder, warehouse):
    first = query(warehouse, "FROM forecasts ORDER BY ALL")
    assert run(folder, warehouse, draft=True) == (2, "a draft was asked for")
    assert run(folder, warehouse, as_of=2024) == (3, "it is as of 2024")
    run_id, why = run(folder, warehouse, methods=["last_year"], targets=["roa"])
    assert (run_id, why) == (
        4,
        "it would change the published method for roa from mean_reversion to last_year",
    )
    assert query(warehouse, "FROM forecasts ORDER BY ALL") == first
    assert query(warehouse, "SELECT count(DISTINCT run_id) FROM forecast_history") == [(4,)]

    promote(warehouse, 4)
    assert shown(warehouse) == [("roa", 4, "last_year"), ("roe", 1, "mean_reversion")]
    assert query(warehouse, "SELECT run_id FROM runs WHERE is_current ORDER BY 1") == [(1,), (4,)]
    assert "ROA by last_year" in warehouse.with_suffix(".duckdb.report.html").read_text()

    promote(warehouse, 1)
    assert query(warehouse, "FROM forecasts ORDER BY ALL") == first


def test_only_current_runs_and_the_last_five_stay_whole(folder, warehouse):
    for _ in range(7):
        run(folder, warehouse, draft=True, targets=["roa"], backtest_years=1)
    for table in "features", "backtests", "method_forecasts":
        kept = query(warehouse, f"SELECT list(DISTINCT run_id ORDER BY run_id) FROM firmcast_store.{table}")
        assert kept == [([1, 4, 5, 6, 7, 8],)]
    for view in "forecast_history", "accuracy_history":
        assert query(warehouse, f"SELECT count(DISTINCT run_id) FROM {view}") == [(8,)]
    for run_id in 3, 99:
        with pytest.raises(UserError, match="can be promoted: 1, 4, 5, 6, 7, 8"):
            promote(warehouse, run_id)


def has_newer_data(warehouse):
    return query(warehouse, "SELECT arg_max(has_newer_data, run_id) FROM runs") == [(True,)]


def test_newer_data_is_a_new_file_or_a_forgotten_one(folder, warehouse):
    load(folder, warehouse)
    assert not has_newer_data(warehouse)
    restated = statements().filter(year=2025).with_columns(pl.col("net_profit") + 1000)
    load(write_folder(folder, restated, "restated.csv"), warehouse)
    assert has_newer_data(warehouse)
    run(folder, warehouse)
    assert not has_newer_data(warehouse)
    forget(warehouse, 2)
    assert has_newer_data(warehouse)


def test_newer_data_is_also_a_file_read_again_under_other_settings(folder, warehouse):
    before = query(warehouse, "SELECT sum(revenue) FROM statements")[0][0]
    (folder / "firmcast.toml").write_text('[extracts.files."*.csv"]\nunit = 1000\n')
    load(folder, warehouse)
    assert query(warehouse, "SELECT sum(revenue) FROM statements") == [(1000 * before,)]
    assert has_newer_data(warehouse)
