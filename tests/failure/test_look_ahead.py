"""No score knows anything dated after its origin, for any method in the registry."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

from firmcast.failure import examples as folds
from firmcast.failure.examples import Examples
from firmcast.failure.registry import METHODS
from firmcast.failure.scores import score_splits
from firmcast.features.build import build_features
from firmcast.jobs import run_here
from firmcast.panel import Panel
from schemas.settings import Settings
from schemas.statements import AMOUNTS
from tests.failure.panels import failure_run, unrated

# The one origin from which the panel's backtest reaches all three horizons.
ORIGIN = 2022
LATER, CALLED_LATER = col("year") > ORIGIN, col("date").dt.year() > ORIGIN


def scores_from_origin(panel, through, methods=tuple(METHODS), horizons=(1, 2, 3)):
    settings = Settings()
    variables = {name for method in METHODS.values() for name in method.variables}
    examples = Examples.build(panel, build_features(panel, settings, through), variables, settings.models)
    split = examples.in_time(ORIGIN, horizons, "out_of_time")
    made = score_splits(examples, [split], methods, settings.models, run_here).made
    parts = (rows.with_columns(method=pl.lit(name), horizon=h) for (name, _, h), rows in made.items())
    return pl.concat(parts).with_columns(col("year") + col("horizon")).sort("method", "horizon", "firm_id")


def with_another_future(panel):
    """Other amounts, filers, visits, calls and bankruptcies after the origin; and rows in another order."""
    rng = np.random.default_rng(0)
    rows = panel.statements
    amounts = (
        pl.when(LATER).then(col(name) * rng.normal(size=rows.height)).otherwise(name) for name in AMOUNTS
    )
    declared = pl.Series(rng.choice([ORIGIN + 1, ORIGIN + 2, 9999], panel.firms.height, p=[0.2, 0.2, 0.6]))
    bankrupt = (
        pl.when(col("bankrupt_year") <= ORIGIN).then("bankrupt_year").otherwise(declared.replace(9999, None))
    )
    frames = (
        panel.firms.with_columns(bankrupt_year=bankrupt.cast(pl.Int32)),
        rows.with_columns(amounts).filter(~LATER | pl.Series(rng.random(rows.height) < 0.8)),
        panel.traffic.with_columns(monthly_visits=pl.when(LATER).then(7).otherwise("monthly_visits")),
        panel.ratings.with_columns(rating=pl.when(CALLED_LATER).then(pl.lit("sell")).otherwise("rating")),
    )
    return Panel(*(frame.sample(fraction=1, shuffle=True, seed=0) for frame in frames))


@pytest.fixture(scope="module")
def with_no_future(rated_panel):
    bankrupt = pl.when(col("bankrupt_year") <= ORIGIN).then("bankrupt_year")
    panel = Panel(
        rated_panel.firms.with_columns(bankrupt),
        rated_panel.statements.filter(~LATER),
        rated_panel.traffic.filter(~LATER),
        rated_panel.ratings.filter(~CALLED_LATER),
    )
    return scores_from_origin(panel, ORIGIN)


def test_the_backtest_gives_the_scores_that_were_possible_at_its_origin(whole_run, with_no_future):
    backtest = whole_run.tables["failure_backtests"].filter(col("year") - col("horizon") == ORIGIN)
    assert backtest.n_unique(["method", "horizon"]) == 3 * len(METHODS)
    expected = with_no_future.join(backtest, ["firm_id", "horizon", "method"], how="semi")
    assert_frame_equal(backtest.select(expected.columns), expected, check_row_order=False, check_exact=True)


def test_another_future_and_another_row_order_change_no_score(rated_panel, with_no_future):
    assert_frame_equal(
        scores_from_origin(with_another_future(rated_panel), 2025), with_no_future, check_exact=True
    )


def test_the_same_comparison_sees_a_change_in_the_origin_year(rated_panel, with_no_future):
    went = pl.when(col("firm_id").str.ends_with("7")).then(ORIGIN).otherwise("bankrupt_year")
    panel = replace(rated_panel, firms=rated_panel.firms.with_columns(bankrupt_year=went))
    changed = scores_from_origin(panel, 2025, ("boosted", "logit"), (2,))
    both = changed.join(with_no_future, ["firm_id", "horizon", "method"])
    assert set(both.filter(col("score") != col("score_right"))["method"]) == {"boosted", "logit"}


def test_as_of_publishes_the_backtests_scores_and_knows_no_later_bankruptcy(rated_panel, with_no_future):
    risk = failure_run(with_another_future(rated_panel), as_of=ORIGIN, backtest_years=0).tables[
        "failure_risk"
    ]
    expected = with_no_future.filter(method="boosted").select("firm_id", "year", probability="score")
    made = risk.filter(status="scored").select(expected.columns)
    assert_frame_equal(made, expected, check_row_order=False, check_exact=True)
    assert risk.filter(status="bankrupt")["bankrupt_year"].max() <= ORIGIN


def test_ratings_that_begin_later_do_not_unseat_altman_z(rated_panel):
    late = replace(rated_panel, ratings=rated_panel.ratings.filter(CALLED_LATER))
    made = [scores_from_origin(panel, 2025, ("soft_set",), (2,)) for panel in (late, unrated(rated_panel))]
    assert "altman_z" in made[0]["method"]
    assert_frame_equal(*made, check_exact=True)


def test_samples_of_a_large_panel_depend_on_neither_the_future_nor_the_horizons(rated_panel, monkeypatch):
    monkeypatch.setattr(folds, "MAX_HISTORY_ROWS", 400)
    monkeypatch.setattr(folds, "BALANCED_EACH", 12)
    methods = ("boosted", "logit")
    then = scores_from_origin(rated_panel, ORIGIN, methods).filter(horizon=1)
    now = scores_from_origin(with_another_future(rated_panel), 2025, methods, horizons=(1,))
    assert_frame_equal(now, then, check_exact=True)
