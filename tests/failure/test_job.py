from dataclasses import replace

import duckdb
import numpy as np
import polars as pl
import pytest
from polars import col

from firmcast.failure.examples import BALANCED_EACH, FIRM_GROUPS
from firmcast.failure.registry import METHODS
from firmcast.jobs import run_here
from firmcast.synthetic.panel import synthetic_panel
from firmcast.yearly import forecast_all
from schemas.catalog import STORED
from schemas.settings import Settings
from tests.failure.panels import failure_run, panel_of, unrated


def recording(jobs_seen):
    def run(jobs):
        jobs_seen.extend(jobs)
        return run_here(jobs)

    return run


def test_the_tables_pass_their_schemas(whole_run):
    checked = [table for table in STORED if table.name in whole_run.tables]
    assert len(checked) == len(whole_run.tables) == 5
    for table in checked:
        table.pandera().validate(table.conform(whole_run.tables[table.name].with_columns(run_id=1)))
    assert whole_run.published == {"failure": "boosted"}


def test_every_firm_is_ranked_or_has_a_status_or_a_reason(whole_run, rated_panel):
    risk, skipped = whole_run.tables["failure_risk"], whole_run.tables["skipped"]
    for horizon in 1, 2, 3:
        rows = risk.filter(horizon=horizon, year=2025 + horizon)
        assert sorted([*rows["firm_id"], *skipped["firm_id"]]) == rated_panel.firms["firm_id"].to_list()
    firms, statements = rated_panel.firms, rated_panel.statements  # noqa: F841
    expected = duckdb.sql("""
        SELECT firm_id, CASE WHEN any_value(bankrupt_year) IS NOT NULL THEN 'bankrupt'
            WHEN count(*) FILTER (year >= 2024 AND net_profit < 0) = 2 THEN 'in_failure'
            WHEN max(year) = 2025 THEN 'scored' END AS status
        FROM firms JOIN statements USING (firm_id) GROUP BY 1 HAVING status IS NOT NULL ORDER BY 1
    """).fetchall()
    assert rows.select("firm_id", "status").sort("firm_id").rows() == expected
    assert set(risk["status"]) == {"scored", "in_failure", "bankrupt"}
    for name in "probability", "soft_set_fails", "risk_rank":
        assert risk[name].is_not_null().equals(risk["status"] == "scored")
    assert skipped["reason"].str.starts_with("last filed for").all()


def test_a_probability_never_falls_as_the_horizon_grows(whole_run):
    risk = whole_run.tables["failure_risk"].filter(status="scored")
    by_horizon = risk.sort("horizon").pivot("horizon", index="firm_id", values="probability").drop("firm_id")
    assert (np.diff(by_horizon.to_numpy()) >= 0).all()
    assert risk.filter(horizon=2).sort("risk_rank")["probability"].is_sorted(descending=True)


def test_all_methods_are_scored_on_all_firms_of_the_last_known_origins(whole_run):
    backtests = whole_run.tables["failure_backtests"].filter(horizon=2)
    assert backtests["year"].unique().sort().to_list() == [2023, 2024, 2025]
    assert backtests.group_by("firm_id", "year").len()["len"].unique().to_list() == [len(METHODS)]
    assert 0.05 < backtests["failed"].mean() < 0.2
    accuracy = whole_run.tables["failure_accuracy"].filter(horizon=2)
    best = accuracy.row(0, named=True)
    assert (best["method"], accuracy["brier"].count()) == ("boosted", 1)
    assert best["brier"] < best["base_rate_brier"]
    assert best["mean_probability"] == pytest.approx(best["failures"] / best["n"], rel=0.25)


def test_a_bankruptcy_since_the_origin_sets_a_status_and_changes_no_score(rated_panel, whole_run):
    before = whole_run.tables["failure_risk"].filter(status="scored")
    firm = before["firm_id"][0]
    declared = pl.when(firm_id=firm).then(2026).otherwise("bankrupt_year")
    panel = replace(rated_panel, firms=rated_panel.firms.with_columns(bankrupt_year=declared))
    output = failure_run(panel, backtest_years=0)
    risk = output.tables["failure_risk"]
    assert risk.filter(firm_id=firm).select("status", "probability").rows() == [("bankrupt", None)] * 3
    assert risk["probability"].drop_nulls().equals(before.filter(col("firm_id") != firm)["probability"])
    assert firm not in output.tables["drivers"]["firm_id"]
    assert risk["validation"].count() == 0
    assert "failure_accuracy" not in output.tables


def test_soft_set_beats_its_statistical_members_where_brokers_know_more():
    jobs = []
    panel = synthetic_panel(firms=4000, years=6, seed=0)
    output = failure_run(panel, ("soft_set",), recording(jobs), backtest_years=1)
    accuracy = output.tables["failure_accuracy"].filter(horizon=2)
    for measure in "auc", "balanced_accuracy":
        scores = dict(accuracy.select("method", measure).rows())
        assert scores["soft_set"] > max(scores["logit"], scores["svm"])
    assert max(job.arguments[1].training.height for job in jobs) == 2 * BALANCED_EACH

    risk = output.tables["failure_risk"].filter(status="scored")
    assert set(risk["method"]) == {"soft_set"}
    assert (risk["probability"].count(), risk["score"].null_count()) == (0, 0)
    assert risk["flagged"].equals(risk["soft_set_fails"])
    assert "failure_risk ranks firms by soft_set; only boosted gives a probability." in output.notes
    assert "drivers" not in output.tables


def test_a_five_year_export_is_ranked_and_tested_across_firms():
    jobs = []
    output = failure_run(synthetic_panel(firms=300, years=5), run=recording(jobs))
    expected = [(1, "out_of_time"), (2, "across_firms"), (3, "across_firms")]
    for name in "failure_risk", "failure_backtests", "failure_accuracy":
        assert output.tables[name].select("horizon", "validation").unique().sort("horizon").rows() == expected
    assert output.tables["failure_accuracy"].filter(method="boosted")["auc"].min() > 0.8
    assert not output.tables["failure_backtests"].drop("score").is_duplicated().any()
    assert "across firms, not in time, at horizons 2 and 3" in output.notes[0]
    folds = [job.arguments[1] for job in jobs if job.name.startswith("boosted failure firms")]
    assert len(folds) == FIRM_GROUPS
    assert all(set(fold.rows["firm_id"]).isdisjoint(fold.training["firm_id"]) for fold in folds)


def test_a_horizon_without_known_labels_is_not_published():
    output = failure_run(synthetic_panel(firms=300, years=2))
    assert set(output.tables["failure_risk"]["horizon"]) == {1}
    assert set(output.tables["drivers"]["year"]) == {2026}
    assert output.notes[0].startswith("Failure is left out at horizons 2 and 3")


def test_with_too_few_failures_profitability_is_still_published():
    histories = {f"{n:02}": "PPLLP" if n < 9 else "PPPPP" for n in range(40)}
    settings = Settings(methods=("mean_reversion", "boosted"), targets=("roa", "failure"))
    output = forecast_all(panel_of(histories), 2005, settings, run_here)
    assert output.published == {"roa": "mean_reversion"}
    assert "failure_risk" not in output.tables
    assert (
        "needs 10 firms that went on to fail and 10 that did not, and the data has 9 and" in output.notes[-1]
    )


def test_profit_and_assets_alone_give_a_ranking_and_say_what_is_left_out():
    histories = {f"{n:02}": "PLLP" if n < 10 else "PPPP" for n in range(30)}
    output = failure_run(panel_of(histories), ("boosted", "logit", "altman_z", "expert"))
    assert set(output.tables["failure_accuracy"]["method"]) >= {"boosted", "last_year"}
    assert any("left out altman_z" in note for note in output.notes)
    assert any("left out expert" in note for note in output.notes)


def test_with_no_ratings_altman_z_takes_the_seat_but_never_the_name(rated_panel):
    panel = unrated(rated_panel)
    output = failure_run(panel, ("equal_weights",), backtest_years=0, models={"brokers": ["Nobody"]})
    assert output.published == {"failure": "equal_weights"}
    assert any("altman_z takes the seat of expert" in note for note in output.notes)
    assert any("models.brokers names Nobody" in note for note in output.notes)
    refused = failure_run(panel, ("expert", "boosted"))
    assert (refused.published, refused.tables) == ({}, {})
    assert "expert needs brokers' ratings" in refused.notes[0]


def test_sample_filters_apply(rated_panel):
    output = failure_run(rated_panel, ("last_year",), sample={"industries": ["47", "6", "10"]})
    ranked = output.tables["failure_risk"].filter(col("status") != "bankrupt")
    assert ranked["industry"].str.contains("^(47|6|10)").all()
    assert "outside the [sample] settings in 2025" in output.tables["skipped"]["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_small_and_ragged_panels_publish_or_say_why_not(seed):
    rng = np.random.default_rng(seed)
    panel = synthetic_panel(firms=int(rng.integers(15, 130)), years=int(rng.integers(2, 9)), seed=seed)
    rows = panel.statements
    blanked = (
        pl.when(pl.Series(rng.random(rows.height) >= rng.choice([0, 0.1, 0.9, 1]))).then(name).alias(name)
        for name in rows.drop("firm_id", "year", "net_profit", "total_assets").columns
    )
    rows = rows.with_columns(blanked).filter(pl.Series(rng.random(rows.height) < 0.9))
    output = failure_run(replace(unrated(panel) if seed % 2 else panel, statements=rows), METHODS)
    if not output.published:
        assert output.notes[-1].startswith("Failure is not forecast, because")
        return
    for table in STORED:
        if table.name in output.tables:
            table.pandera().validate(table.conform(output.tables[table.name].with_columns(run_id=1)))
    accounted = {*output.tables["failure_risk"]["firm_id"], *output.tables["skipped"]["firm_id"]}
    assert accounted == set(panel.firms["firm_id"])
