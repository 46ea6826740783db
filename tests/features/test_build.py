import math
import os
import subprocess
import sys
from dataclasses import replace

import duckdb
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from firmcast.features.build import build_features
from firmcast.features.expressions import lag, with_position
from firmcast.panel import Panel
from firmcast.synthetic.panel import synthetic_panel
from schemas.settings import Settings

PANEL = synthetic_panel(firms=90, years=8, seed=2)


def features_of(config=None, **columns):
    count = len(next(iter(columns.values())))
    rows = pl.DataFrame({"firm_id": [str(n) for n in range(count)], "year": [2020] * count} | columns)
    return build_features(Panel.from_long(rows), Settings(**config or {}))


def test_variables_match_plain_sql():
    db = duckdb.connect()
    db.register("statements", PANEL.statements)
    db.register("firms", PANEL.firms)
    expected = db.sql("""
        WITH s AS (
            SELECT *, least(100, greatest(-100, 100 * net_profit / total_assets)) AS r, industry[:2] AS code
            FROM statements JOIN firms USING (firm_id))
        SELECT s.firm_id, s.year, 100 * s.total_liabilities / s.total_assets AS leverage,
            s.current_assets / s.current_liabilities AS cacl, s.year - s.founded_year AS age,
            s.revenue / before.revenue - 1 AS growth,
            100 * (s.cash - before.cash) / s.total_assets AS cash_change,
            (SELECT median(r) FROM s AS h WHERE h.firm_id = s.firm_id AND s.year - h.year BETWEEN 0 AND 4)
                AS roa_median,
            if(count(*) OVER peers >= 5, avg(s.r) OVER peers, avg(s.r) OVER (PARTITION BY s.year))
                AS mean_ind_roa
        FROM s LEFT JOIN s AS before ON before.firm_id = s.firm_id AND before.year = s.year - 1
        WINDOW peers AS (PARTITION BY s.year, s.code) ORDER BY 1, 2
    """).pl()
    built = build_features(PANEL, Settings()).select(expected.columns)
    assert_frame_equal(built, expected, check_dtypes=False, abs_tol=1e-4)


@pytest.mark.parametrize("year", [2019, 2023])
def test_deleting_later_years_changes_no_variable(year):
    earlier = replace(PANEL, statements=PANEL.statements.filter(pl.col("year") <= year))
    config = Settings(features={"inflation": "russia"})
    whole = build_features(PANEL, config).filter(pl.col("year") <= year)
    assert_frame_equal(
        build_features(earlier, config).drop("position"), whole.drop("position"), check_exact=True
    )


def test_a_bad_denominator_is_null_but_a_loss_that_leaves_no_equity_is_kept():
    made = features_of(
        net_profit=[5.0, 5.0, -5.0, -5.0, 5.0],
        total_assets=[50.0, 0.0, -1.0, 10.0, 10.0],
        equity=[25.0, 0.0, -3.0, 0.0, -1.0],
    )
    assert made["roa"].to_list() == [10, None, None, -50, 50]
    assert made["roe"].to_list() == [20, None, -200, -200, None]


def test_size_is_deflated_by_the_rates_so_far():
    config = {"features": {"inflation": {"2019": 10, "2020": 10, "2021": 50}}}
    assert features_of(config, total_assets=[121.0])["size"][0] == pytest.approx(math.log(100))


def test_sample_filters_match_codes_by_their_beginning_and_labels_whole():
    config = {"sample": {"industries": ["62", "retail"], "min_revenue": 10}}
    industries = ["62.01", "46.2", "Retail", "Retail banks", "62.01", None]
    made = features_of(config, industry=industries, revenue=[10.0, 10, 10, 10, 9, 10])
    assert made["in_sample"].to_list() == [True, False, True, False, False, False]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sets(st.tuples(st.sampled_from("ab"), st.integers(2000, 2009)), min_size=1),
    st.sampled_from([-1, 1, 2, 4]),
)
def test_a_lag_is_the_same_firm_that_many_calendar_years_away(keys, years):
    frame = with_position(pl.DataFrame(sorted(keys), ["firm_id", "year"], orient="row"))
    for firm, year, found in frame.select("firm_id", "year", found=lag("year", years)).iter_rows():
        assert found == (year - years if (firm, year - years) in keys else None)


def test_variables_are_the_same_to_the_last_bit_on_any_number_of_cores(tmp_path):
    program = """if True:
        import sys
        from firmcast.features.build import build_features
        from firmcast.synthetic.panel import synthetic_panel
        from schemas.settings import Settings

        build_features(synthetic_panel(firms=3000, years=8, seed=2), Settings()).write_ipc(sys.argv[1])
    """
    for threads in "127":
        environment = os.environ | {"POLARS_MAX_THREADS": threads}
        subprocess.run([sys.executable, "-c", program, tmp_path / threads], env=environment, check=True)
    for threads in "27":
        assert_frame_equal(pl.read_ipc(tmp_path / threads), pl.read_ipc(tmp_path / "1"), check_exact=True)
