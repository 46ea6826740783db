from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from firmcast.jobs import run_here
from firmcast.panel import Panel
from firmcast.studies import leakage
from firmcast.studies.hightech import PAPER, hightech_study
from firmcast.studies.retail import retail_study
from firmcast.studies.variables import information_gain
from firmcast.synthetic.panel import synthetic_panel
from tests.panels import long_rows, noise_panel, run_study

QUICK = {"methods": ["xgboost", "random_effects"]}


def verdicts(result):
    return result.tables["study_hypotheses"]["verdict"].to_list()


def test_the_published_stl_explains_noise_and_the_past_only_one_does_not():
    result = run_study(hightech_study, noise_panel(1811, 8), run_here, **QUICK)
    audit = result.tables["study_leakage"]
    assert audit["method"].to_list() == QUICK["methods"]
    # The leak is a fine linear combination of the parts, so it is the regression that finds it.
    assert audit.filter(method="random_effects")["r2_as_published"].item() > 0.25
    assert audit["r2_past_only"].abs().max() < 0.02
    assert result.tables["study_accuracy"].filter(pl.col("sample") != "train")["r2"].max() < 0.02
    assert verdicts(result)[0] == "not confirmed"


@pytest.mark.parametrize(
    ("study", "published"),
    [(hightech_study, "_with_published_stl"), (retail_study, "_with_published_mean_ind")],
)
def test_the_published_variables_reach_study_leakage_and_nothing_else(monkeypatch, study, published):
    def tables():
        made = run_study(study, synthetic_panel(60, 7), run_here, methods=["random_effects"]).tables
        return {name: rows.drop("fit_seconds", "memory_mb", strict=False) for name, rows in made.items()}

    before = tables()
    monkeypatch.setattr(leakage, published, lambda features, target: features)
    after = tables()
    assert [name for name in before if not before[name].equals(after[name])] == ["study_leakage"]
    assert after["study_leakage"]["mae_as_published"].equals(after["study_leakage"]["mae_past_only"])


def test_stl_is_confirmed_where_the_series_have_a_two_year_cycle():
    rng = np.random.default_rng(0)
    level, swing = rng.normal(0, 8, (2, 600, 1))
    roa = level + swing * (-1) ** np.arange(9) + rng.normal(size=(600, 9))
    result = run_study(
        hightech_study, Panel.from_long(long_rows(net_profit=roa, total_assets=100.0)), run_here, **QUICK
    )
    assert verdicts(result)[:2] == ["confirmed", "not testable"]


def test_five_years_are_too_short_for_stl():
    result = run_study(hightech_study, synthetic_panel(60, 5), run_here, methods=["random_effects"])
    assert verdicts(result)[:2] == ["not testable"] * 2
    assert "too short" in result.tables["study_hypotheses"]["evidence"][0]
    assert "too short" in result.page.html()


def test_three_years_run_without_the_regressions():
    result = run_study(hightech_study, synthetic_panel(40, 3), run_here, **QUICK)
    assert set(result.tables["study_accuracy"]["method"]) == {"xgboost"}
    assert "random_effects is left out for ROA (model 1, 2, 3)" in result.page.html()


def test_the_whole_study_has_every_cell_table_and_figure():
    result = run_study(hightech_study, synthetic_panel(25, 7), run_here)
    accuracy, html = result.tables["study_accuracy"], result.page.html()
    cells = 2 * 3 * len(PAPER.methods)
    assert dict(accuracy["sample"].value_counts().rows()) == {"test": cells, "train": cells, "robustness": 8}
    assert set(accuracy.filter(sample="robustness")["year"]) == {2023, 2024}
    assert accuracy["mae"].is_finite().all() and accuracy["fit_seconds"].min() > 0
    assert "not testable" not in verdicts(result) and len(verdicts(result)) == 6
    statistics = result.tables["study_statistics"]
    assert {"information_gain", "silhouette", "hausman_p"} <= set(statistics["statistic"])
    assert statistics.filter(statistic="stl_mae", target="roa")["value"].n_unique() == 4
    for item in (
        *(f"Table {n}" for n in range(2, 7)),
        "Tables 7 and 8",
        "Tables 9 and 10",
        "Figures 2 and 3",
        "Figures 4 and 5",
    ):
        assert f"({item})" in html


def test_the_test_years_profit_moves_no_fit():
    panel = synthetic_panel(60, 7)
    flipped = pl.col("net_profit") * pl.when(year=2025).then(-1).otherwise(1)
    before, after = (
        run_study(hightech_study, each, run_here, methods=["random_effects"]).tables
        for each in (panel, replace(panel, statements=panel.statements.with_columns(flipped)))
    )
    assert before["study_coefficients"].equals(after["study_coefficients"])
    same = before["study_accuracy"]["mae"] == after["study_accuracy"]["mae"]
    assert same.equals(before["study_accuracy"]["sample"] != "test")


def test_information_gain_is_in_bits():
    x = np.arange(1000.0)
    assert information_gain(x, x**2) == pytest.approx(np.log2(10))
    assert information_gain(x // 500, x) == pytest.approx(1)
    assert information_gain(x % 10, x) == pytest.approx(0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["us", "cn", "br"])
@pytest.mark.parametrize(("study", "cells"), [(retail_study, 21), (hightech_study, 30)])
def test_both_studies_run_on_real_statements(real_panel, name, study, cells):
    result = run_study(study, real_panel(name), run_here)
    print(*result.lines, result.tables["study_leakage"], sep="\n")
    tested = result.tables["study_accuracy"].filter(sample="test")
    assert tested.height == cells and tested["mae"].is_finite().all()
    assert "<img" in result.page.html()
    if study is hightech_study:
        [audit] = result.tables["study_leakage"].filter(target="roa", method="catboost").to_dicts()
        assert audit["r2_as_published"] > audit["r2_past_only"] + 0.05
