"""The promises that hold for every method. Each test runs over the registry, so a new method is covered."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

from firmcast.evaluation.fitting import fit_methods, with_members
from firmcast.evaluation.folds import make_examples
from firmcast.features.build import build_features
from firmcast.jobs import run_here
from firmcast.methods.registry import METHODS
from firmcast.panel import Panel
from firmcast.synthetic.panel import synthetic_panel
from firmcast.yearly import forecast_all
from schemas.errors import UserError
from schemas.settings import Settings
from schemas.statements import AMOUNTS, STATEMENTS

PANEL = synthetic_panel(firms=70, years=7, seed=3)
LAST = 2025
MADE = ["firm_id", "year", "target", "method", "forecast", "low_80", "high_95", "loss_probability"]


def run(panel, **settings):
    settings = Settings(**{"targets": ("roa", "roe"), "backtest_years": 1} | settings)
    return forecast_all(panel, panel.origin_year(settings.as_of), settings, run_here)


def same(left, right):
    assert_frame_equal(left.select(MADE), right.select(MADE), check_exact=True, check_row_order=False)


@pytest.fixture(scope="module")
def whole():
    return run(PANEL)


@pytest.fixture(scope="module")
def scrambled():
    """The last year's amounts and traffic dealt to other firms, and all rows in another order."""

    def scramble(frame, names):
        moved = (col(name).shuffle(seed).over("year") * 1.7 for seed, name in enumerate(names))
        last = frame.filter(year=LAST).with_columns(moved)
        return pl.concat([frame.filter(col("year") < LAST), last]).sample(fraction=1, shuffle=True, seed=1)

    statements, traffic = scramble(PANEL.statements, AMOUNTS), scramble(PANEL.traffic, ["monthly_visits"])
    return run(replace(PANEL, firms=PANEL.firms.reverse(), statements=statements, traffic=traffic))


@pytest.mark.parametrize("method", METHODS)
def test_scrambling_a_year_and_the_row_order_moves_none_of_its_backtest_forecasts(whole, scrambled, method):
    before, after = (output.tables["backtests"].filter(method=method) for output in (whole, scrambled))
    assert set(before["target"]) == {"roa", "roe"}
    assert before.filter(target="roa")["actual"].sum() != after.filter(target="roa")["actual"].sum()
    key = ["firm_id", "target"]
    assert before.join(after, key).height > 80
    same(before.join(after, key, how="semi"), after.join(before, key, how="semi"))


def test_as_of_gives_the_forecasts_of_the_next_years_backtest(whole):
    backtest = whole.tables["backtests"]
    ahead = run(PANEL, as_of=LAST - 1, backtest_years=0).tables["method_forecasts"]
    same(ahead.join(backtest, ["firm_id", "target"], how="semi"), backtest)


def test_every_firm_is_forecast_or_skipped_with_a_reason(whole):
    forecasts, skipped = whole.tables["forecasts"], whole.tables["skipped"]
    for target in "roa", "roe":
        listed = [*forecasts.filter(target=target)["firm_id"], *skipped.filter(target=target)["firm_id"]]
        assert sorted(listed) == sorted(PANEL.firms["firm_id"])
    last_filed = PANEL.statements.group_by("firm_id").agg(col("year").max()).filter(col("year") < LAST)
    assert last_filed.height > 0
    for firm, year in last_filed.iter_rows():
        assert set(skipped.filter(firm_id=firm)["reason"]) == {f"last filed for {year}"}
    assert "too little data" not in skipped["reason"]


def test_all_methods_are_scored_on_the_same_rows(whole):
    rows = whole.tables["backtests"].group_by("target", "firm_id", "year").len()
    assert set(rows["len"]) == {len(METHODS)}


def test_one_year_of_history_is_enough_for_a_firm():
    newcomer = PANEL.statements.filter(year=LAST)["firm_id"][0]
    statements = PANEL.statements.filter((col("firm_id") != newcomer) | (col("year") == LAST))
    output = run(replace(PANEL, statements=statements), methods=("blend",), backtest_years=0)
    assert output.tables["forecasts"].filter(firm_id=newcomer, target="roa").height == 1


def test_twenty_firms_with_five_years_of_only_profit_and_assets():
    panel = synthetic_panel(firms=20, years=5, seed=1)
    bare = STATEMENTS.conform(panel.statements.select("firm_id", "year", "net_profit", "total_assets"))
    output = run(Panel(panel.firms, bare), backtest_years=3)
    assert set(output.tables["accuracy"]["method"]) == set(METHODS)
    assert set(output.tables["backtests"]["year"]) == {2024, 2025}
    assert output.published == {"roa": "blend"}
    notes = " ".join(output.notes)
    for said in "has no revenue", "ROE is not forecast", "2 of the 3 years", "Scenarios are left out":
        assert said in notes


def test_a_method_that_two_years_cannot_support_is_left_out_with_its_reason():
    output = run(synthetic_panel(firms=40, years=2), methods=("blend", "random_effects"))
    assert set(output.tables["method_forecasts"]["method"]) == {"blend", "last_year"}
    assert any(note.startswith("random_effects is left out for ROA: ") for note in output.notes)
    assert "backtests" not in output.tables


def test_one_year_of_data_is_a_clear_error_and_last_year_still_runs():
    panel = synthetic_panel(firms=40, years=1)
    with pytest.raises(UserError, match=r"blend cannot run.*two consecutive years"):
        run(panel)
    forecasts = run(panel, methods=("last_year",)).tables["forecasts"]
    assert forecasts["forecast"].equals(forecasts["last_value"], check_names=False)


@pytest.mark.parametrize("fault", [lambda training: 1 / 0, "nan"])
def test_a_method_that_crashes_or_gives_nan_fails_the_run(monkeypatch, fault):
    class NotANumber:
        def predict(self, rows):
            return np.full(rows.height, np.nan)

    fit = fault if callable(fault) else lambda training: NotANumber()
    monkeypatch.setitem(METHODS, "mean_reversion", replace(METHODS["mean_reversion"], fit=fit))
    with pytest.raises(ArithmeticError):
        run(PANEL, methods=("last_year", "mean_reversion"))


def test_on_symmetric_noise_no_method_beats_the_mean():
    panel = synthetic_panel(firms=600, years=5, seed=5)
    noise = pl.Series(np.random.default_rng(0).normal(0.05, 0.1, panel.statements.height))
    statements = panel.statements.with_columns(net_profit=noise * col("total_assets"))
    settings = Settings()
    examples = make_examples(
        build_features(replace(panel, statements=statements), settings), "roa", settings.sample
    )
    fold = examples.fold(LAST - 1)
    fits, _ = fit_methods(with_members(METHODS, METHODS), [fold], settings.models, run_here)
    for name in METHODS:
        scored = fits[name, fold].forecasts.join(examples.labelled, ["firm_id", "year"])
        of_the_mean = (scored["outcome"] - fold.training["outcome"].mean()).abs().mean()
        assert (scored["outcome"] - scored["forecast"]).abs().mean() > 0.98 * of_the_mean, name
