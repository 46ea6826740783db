"""The single methods, against statsmodels, scikit-learn and hand calculations."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from firmcast.failure import altman_z, expert, logit, svm
from firmcast.failure.logistic import fit_logistic, sigmoid
from firmcast.failure.metrics import accuracy_of
from firmcast.failure.sampling import deal_firms
from firmcast.failure.stepwise import Selection, stepwise
from firmcast.methods.protocol import Unsupported
from tests.failure.panels import training_of


def test_logistic_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(300, 4))
    outcome = (rng.random(300) < sigmoid(matrix[:, 0] - 1)).astype(float)
    theirs = LogisticRegression(alpha=5, tol=1e-10).fit(matrix, outcome)
    ours = fit_logistic(matrix, outcome, penalty=5).coefficients
    assert ours == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-4)


def test_stepwise_drops_a_proxy_once_the_true_ratios_are_in():
    from statsmodels.api import Logit, add_constant

    rng = np.random.default_rng(1)
    a, b, noise = rng.normal(size=(3, 2000))
    matrix = np.column_stack([a + b + 0.6 * noise, a, b, a, np.ones(2000)])
    outcome = (rng.random(2000) < sigmoid(a + b)).astype(float)
    assert np.abs([np.corrcoef(column, outcome)[0, 1] for column in matrix.T[:3]]).argmax() == 0
    kept = stepwise(matrix, outcome)
    assert sorted(kept) in ([1, 2], [2, 3])
    assert Logit(outcome, add_constant(matrix[:, kept])).fit(disp=0).pvalues[1:].max() < 0.05


def test_stepwise_keeps_a_ratio_that_separates_a_small_sample():
    rng = np.random.default_rng(0)
    matrix = rng.random((12, 36))
    outcome = np.arange(12) < 6
    matrix[:, 7] = 0.1 * rng.random(12) + 0.9 * outcome
    assert stepwise(matrix, outcome.astype(float)) == [7]


def test_scaling_comes_from_the_training_rows():
    selection = Selection.fit(np.array([[0.0], [1], [2], [8], [10]]), np.array([0.0, 0, 0, 1, 1]))
    assert selection.transform(np.array([[5], [np.nan], [1e9], [-3]])).ravel().tolist() == [0.5, 0.2, 1, 0]


def test_held_out_votes_earn_nothing_on_noise():
    """Selection among 36 ratios flatters a model on its own rows, so each inner fold selects again."""
    rng = np.random.default_rng(0)
    names, outcome = [f"r{n}" for n in range(36)], np.arange(60) % 2 == 0
    own, held_out = [], []
    for _ in range(8):
        training = training_of(names, outcome=outcome, **{name: rng.random(60) for name in names})
        fitted = logit.fit(training)
        own.append((fitted.details(training.rows)["flagged"] == outcome).mean())
        held_out.append((fitted.held_out_forecasts()["flagged"] == outcome).mean())
    assert np.mean(held_out) < 0.57 < 0.63 < np.mean(own)


def test_svm_finds_a_curved_boundary_that_logit_cannot():
    x = np.random.default_rng(0).random(200)
    training = training_of(["x"], x=x, outcome=np.abs(x - 0.5) > 0.25)
    grid = pl.DataFrame({"x": [0.05, 0.4, 0.6, 0.95]})
    assert svm.fit(training).details(grid)["flagged"].to_list() == [True, False, False, True]
    assert logit.fit(training).details(grid)["flagged"].to_list() != [True, False, False, True]


def test_altman_z_by_hand():
    terms = dict(zip(altman_z.TERMS, ([0.1, 0], [0.2, 0.1], [0.05, -0.1], [1.5, None]), strict=True))
    training = training_of(terms, outcome=[False, True], **terms)
    made = altman_z.fit(training).details(training.rows)
    # 0.656 + 0.652 + 0.336 + 1.575; and 0 + 0.326 - 0.672 + 1.575, with the median for the gap.
    assert made["forecast"].to_list() == pytest.approx([-3.219, -1.229])
    poorer = training.rows.with_columns(equity_to_liabilities=1.3)
    assert altman_z.fit(training).details(poorer)["flagged"].to_list() == [False, True]


def test_altman_z_fits_its_cut_off_where_a_term_is_absent():
    name = "operating_profit_to_assets"
    fitted = altman_z.fit(training_of([name], outcome=[True, True, False, False], **{name: [-3, -2, -1, 0]}))
    assert fitted.cut_off == pytest.approx(-1.5 * 6.72)
    with pytest.raises(Unsupported, match="no working capital"):
        altman_z.fit(training_of(outcome=[True, False]))


def test_expert_abstains_on_a_tie_or_no_call():
    rows = pl.DataFrame({"sell_share": [0.6, 0.4, 0.5, None]})
    assert expert.Expert().details(rows)["flagged"].to_list() == [True, False, None, None]


def test_a_firms_rows_stay_together_and_failures_are_spread():
    rows = pl.DataFrame({"firm_id": [f"{n // 2:02}" for n in range(80)], "outcome": np.arange(80) < 20})
    dealt = rows.with_columns(group=deal_firms(rows, ["outcome"], 5, seed=3))
    assert dealt.n_unique(["firm_id", "group"]) == 40
    assert dealt.group_by("group").agg(pl.col("outcome").sum())["outcome"].to_list() == [4] * 5


def test_measures_match_scikit_learn():
    rng = np.random.default_rng(0)
    score = rng.random(500).round(1)
    failed = rng.random(500) < score / 2
    rows = pl.DataFrame({"year": 2020, "score": score, "flagged": score > 0.6, "failed": failed})
    made = accuracy_of(rows, is_probability=True)
    assert made["auc"] == pytest.approx(metrics.roc_auc_score(failed, score))
    assert made["brier"] == pytest.approx(metrics.brier_score_loss(failed, score))
    assert made["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(failed, score > 0.6))
    assert "auc" not in accuracy_of(rows.filter(~pl.col("failed")), is_probability=False)


def test_top_decile_is_by_year_and_ties_share_its_places():
    rows = pl.DataFrame(
        {
            "year": [1] * 10 + [2] * 10,
            "score": [9.0, 9, *[8] * 8, 2, *[1] * 9],
            "failed": [True, False, True, *[False] * 7, True, *[False] * 9],
            "flagged": pl.Series([None] * 20, dtype=pl.Boolean),
        }
    )
    made = accuracy_of(rows, is_probability=False)
    assert made["top_decile_capture"] == pytest.approx((0.5 + 0 + 1) / 3)
    assert made["balanced_accuracy"] == 0.5
