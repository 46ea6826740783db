import statistics
from dataclasses import replace

import polars as pl
import pytest
from polars import col

from firmcast.failure.examples import Examples
from firmcast.features.build import build_features
from firmcast.jobs import run_here
from firmcast.studies import failure
from firmcast.studies.failure import draw_firms, failure_study, random_split
from firmcast.synthetic.panel import synthetic_panel
from schemas.errors import UserError
from schemas.settings import Settings
from schemas.studies import STORED


@pytest.fixture(scope="module")
def panel():
    return synthetic_panel(firms=900, years=8)


def study(panel, **values):
    settings = Settings(**values)
    return failure_study(panel, build_features(panel, settings), 2025, settings, run_here)


def drawn(panel, origin=2025):
    settings = Settings()
    labels = Examples.build(panel, build_features(panel, settings, origin), (), settings.models).labels
    return draw_firms(labels, origin, seed=0)


@pytest.fixture(scope="module")
def short_study(panel):
    """All seven methods, on two splits of each cell in place of ten."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(failure, "SPLITS", 2)
        return study(panel, label="<b>made up</b>")


def test_the_sample_is_100_failed_and_100_healthy_firms_by_the_papers_label(panel):
    firms = drawn(panel, origin=2024)
    assert (firms["firm_id"].n_unique(), firms["outcome"].sum(), firms["year"].max()) == (200, 100, 2024)
    profit = {
        (firm, year): value for firm, year, value in panel.statements["firm_id", "year", "net_profit"].rows()
    }
    bankrupt = dict(panel.firms["firm_id", "bankrupt_year"].rows())
    for firm, t, failed in firms.rows():
        two_losses = profit.get((firm, t), 0) < 0 and profit.get((firm, t - 1), 0) < 0
        assert failed == (two_losses or (bankrupt[firm] or 9999) <= t)
        assert {(firm, t - 2), (firm, t - 3)} <= profit.keys()


def test_fewer_firms_will_do_but_not_under_30():
    firms = drawn(synthetic_panel(firms=250, years=8))
    assert 30 <= firms["outcome"].sum() == firms.height / 2 < 100
    with pytest.raises(UserError, match=r"needs 30 firms in failure .* has \d+ and \d+\. Load more"):
        drawn(synthetic_panel(firms=60, years=8))


@pytest.mark.parametrize("share", [20, 50, 80])
def test_a_split_shares_no_firm_and_is_balanced(panel, share):
    training, test = random_split(drawn(panel), share, seed=1)
    assert (training.height, test.height, training["outcome"].sum()) == (2 * share, 200 - 2 * share, share)
    assert set(training["firm_id"]).isdisjoint(test["firm_id"])


def test_the_grid_and_its_four_indices(short_study):
    for table in STORED:
        if table.name in short_study.tables:
            rows = short_study.tables[table.name].with_columns(study=pl.lit("failure"))
            assert set(rows.columns) <= set(table.names)
            table.pandera().validate(table.conform(rows))
    accuracy, splits = short_study.tables["study_accuracy"], short_study.tables["study_splits"]
    assert accuracy.height == accuracy.n_unique(["horizon", "training_share", "method"]) == 2 * 3 * 7
    for cell in accuracy.iter_rows(named=True):
        values = splits.filter(**{name: cell[name] for name in ("horizon", "training_share", "method")})[
            "accuracy"
        ]
        values, mean = values.to_list(), statistics.mean(values)
        expected = (
            mean,
            statistics.median(values),
            statistics.variance(values),
            statistics.stdev(values) / mean,
        )
        made = cell["mean_accuracy"], cell["median_accuracy"], cell["accuracy_variance"], cell["accuracy_cv"]
        assert made == pytest.approx(expected)
    assert accuracy.filter(horizon=2)["mean_accuracy"].mean() > 0.6
    weights = splits.drop_nulls("weight")
    assert set(weights["method"]) == {"expert", "logit", "svm"}
    assert weights.group_by("horizon", "training_share", "split").agg(col("weight").sum())[
        "weight"
    ].to_list() == pytest.approx([1] * 12)


def test_the_page_has_the_papers_figures_and_tables(short_study):
    html = short_study.page.html()
    assert all(f"Figure {number})" in html for number in (5, 6, 7, 8))
    assert all(f"Table {number})" in html for number in (4, 6, 7, 8, 9, 10, 11))
    assert html.count("<img") == 4
    assert "<b>made up" not in html
    assert any(line.startswith("expert abstained on") for line in short_study.lines)


def test_methods_can_be_chosen_and_altman_z_stands_in_openly(panel):
    result = study(replace(panel, ratings=panel.ratings.clear()), methods=("expert",))
    assert set(result.tables["study_splits"]["method"]) == {"altman_z"}
    assert result.tables["study_splits"].height == 2 * 3 * 10
    assert "These firms have no broker ratings, so altman_z takes the seat of expert." in result.lines
    with pytest.raises(UserError, match='"boosted" is not a method of the failure study'):
        study(panel, methods=("boosted",))


@pytest.mark.slow
def test_soft_set_beats_logit_and_svm_where_brokers_know_more(panel):
    accuracy = study(panel).tables["study_accuracy"].filter(horizon=2)
    means = dict(accuracy.group_by("method").agg(col("mean_accuracy").mean()).rows())
    assert means["soft_set"] > max(means["logit"], means["svm"])
