from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars import col

from firmcast.failure.boosted import failure_probabilities
from firmcast.failure.learner import MIN_EVENTS_FOR_TREES, Inputs, learn
from firmcast.synthetic.panel import synthetic_panel
from tests.failure.panels import failure_run

STEPS = ("loss", "repeat", "later_loss", "bankrupt_1", "bankrupt_2", "bankrupt_3")


def log_odds(p):
    return np.log(p / (1 - p))


def test_paths_to_failure_by_hand():
    chances = dict(zip(STEPS, (0.2, 0.5, 0.1, 0.01, 0.02, 0.03), strict=True))
    margins = {name: np.full(2, log_odds(p)) for name, p in chances.items()}
    # After a profit: 0, 0.2 x 0.5, and 0.8 x 0.1 x 0.5 more. After a loss: 0.2, 0.2, and the same more.
    by_losses = np.array([[0, 0.2], [0.1, 0.2], [0.14, 0.24]])
    expected = 1 - (1 - by_losses) * np.array([[0.99], [0.98], [0.97]])
    assert np.array(failure_probabilities(margins, np.array([False, True]), 3)) == pytest.approx(expected)


def test_no_odds_make_a_probability_fall_with_the_horizon():
    rng = np.random.default_rng(0)
    margins = {name: rng.normal(0, 20, 100_000) for name in STEPS}
    made = np.array(failure_probabilities(margins, rng.random(100_000) < 0.5, 3))
    assert (np.diff(made, axis=0) >= 0).all()
    assert 0 <= made.min() <= made.max() <= 1


@pytest.mark.parametrize(
    ("events", "has_trees"),
    [(0, False), (MIN_EVENTS_FOR_TREES - 1, False), (MIN_EVENTS_FOR_TREES, True), (195, False)],
)
def test_few_events_fall_back_on_the_ridge_logit(events, has_trees):
    x = np.linspace(-2, 2, 200, dtype=np.float32)[:, None]
    inputs, event = Inputs(x, x, [0]), (np.arange(200) < events).astype(float)
    learner = learn(inputs, event, penalty=np.array([60.0]), prior=np.array([-1.0]), seed=0)
    assert (learner.trees is not None) == has_trees
    chance = 1 / (1 + np.exp(-learner.margin(inputs)))
    assert chance[0] > chance[-1] > 0
    assert chance.sum() == pytest.approx(events, abs=2)


def test_drivers_add_up_to_the_log_odds_against_one_typical_firm(whole_run):
    drivers = whole_run.tables["drivers"]
    sums = drivers.group_by("firm_id", "year").agg(col("contribution").sum())
    risk = whole_run.tables["failure_risk"].filter(horizon=2, status="scored")
    both = risk.join(sums, ["firm_id", "year"])
    assert both.height == risk.height == sums.height
    typical = log_odds(both["probability"].to_numpy()) - both["contribution"].to_numpy()
    assert np.ptp(typical) < 1e-6
    other = drivers.filter(driver="other")["contribution"].abs().mean()
    assert other < both["contribution"].abs().mean() / 3


def test_a_sell_call_is_a_reason_for_risk(whole_run, rated_panel):
    calls = rated_panel.ratings.filter(col("date").dt.year() == 2025)
    sells = calls.group_by("firm_id").agg(sell=(col("rating") == "sell").mean())
    reasons = whole_run.tables["drivers"].filter(driver="Brokers' calls").join(sells, "firm_id")
    assert reasons.filter(col("sell") > 0.5)["contribution"].min() > 0


def test_bankruptcies_of_profitable_firms_that_fall_silent_first_are_learned():
    """Indebted firms stop filing, and are declared bankrupt two years after their last statement."""
    panel = synthetic_panel(firms=900, years=8, seed=2)
    rows = panel.statements.with_columns(col("net_profit").abs() + 1)
    chance = pl.Series(np.random.default_rng(0).random(rows.height))
    ends = rows.filter(col("total_liabilities") > 0.8 * col("total_assets"), chance < 0.4)
    ends = ends.group_by("firm_id").agg(bankrupt_year=col("year").min() + 2)
    rows = rows.join(ends, "firm_id", how="left").filter(
        col("year") < col("bankrupt_year").fill_null(9999) - 1
    )
    firms = panel.firms.drop("bankrupt_year").join(
        ends.filter(col("bankrupt_year") <= 2025), "firm_id", "left"
    )
    output = failure_run(replace(panel, firms=firms, statements=rows.drop("bankrupt_year")))
    scores = output.tables["failure_accuracy"].filter(method="boosted", horizon=3).row(0, named=True)
    assert scores["auc"] > 0.85
    assert scores["brier"] < scores["base_rate_brier"]
    assert scores["mean_probability"] == pytest.approx(scores["failures"] / scores["n"], rel=0.35)
