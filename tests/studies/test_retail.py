from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import wilcoxon

from firmcast.features.build import build_features
from firmcast.jobs import run_here
from firmcast.panel import Panel
from firmcast.studies.grid import Grid
from firmcast.studies.retail import PAPER, retail_study
from firmcast.synthetic.panel import synthetic_panel
from schemas.errors import UserError
from schemas.settings import Settings
from schemas.statements import TRAFFIC
from tests.panels import long_rows, noise_panel, run_study

# Model 3 of the paper's Table 3.
TABLE_3 = {
    "intercept": 8.26,
    "fata": -0.26,
    "cacl": 0.14,
    "leverage": -2.62,
    "turnover": 1.34,
    "age": -0.58,
    "mean_ind": 1.47,
    "last": 5.53,
    "growth": 2.43,
    "traffic": 0.37,
    "growth_x_traffic": 0.63,
}
REGRESSION_ONLY = {"methods": ["random_effects"]}


def panel_from_model_3(effects, firms=20_000):
    """Five years, as in the paper: a first one, three to train on and one to test on."""
    rng, shape = np.random.default_rng(0), (firms, 5)

    def uniform(low, high):
        return low + (high - low) * (0.8 * rng.random((firms, 1)) + 0.2 * rng.random(shape))

    def standard(values, trained=slice(1, 4)):
        return (values - values[:, trained].mean()) / values[:, trained].std()

    industry, founded = rng.integers(40, size=firms), rng.integers(1985, 2010, (firms, 1))
    x = {
        "fata": uniform(0, 40),
        "cacl": uniform(0.5, 6),
        "leverage": uniform(10, 95),
        "turnover": uniform(30, 300),
    }
    x |= {
        "age": 2012 + np.arange(5) - founded,
        "growth": rng.uniform(-0.4, 0.64, shape),
        "traffic": uniform(2, 14),
    }
    z = {name: standard(values) for name, values in x.items()}
    z["growth_x_traffic"] = z["growth"] * z["traffic"]
    given = effects["intercept"] + sum(effects[name] * z[name] for name in z) + rng.normal(0, 8.6, shape)
    first = 8 + rng.normal(0, 3.5, 40)[industry] + rng.normal(0, 11, firms)
    roa = np.tile(first[:, None], 5)
    # The lagged variables are standardised over years that depend on them, so repeat until they settle.
    for _ in range(30):
        means = np.column_stack(
            [(np.bincount(industry, year) / np.bincount(industry))[industry] for year in roa.T]
        )
        lagged = effects["last"] * standard(roa, slice(3)) + effects["mean_ind"] * standard(means, slice(3))
        roa[:, 1:] = given[:, 1:] + lagged[:, :4]

    revenue = 1000 * np.cumprod(1 + x["growth"], axis=1)
    assets = 100 * revenue / x["turnover"]
    rows = long_rows(
        revenue=revenue,
        total_assets=assets,
        net_profit=assets * roa / 100,
        fixed_assets=assets * x["fata"] / 100,
        total_liabilities=assets * x["leverage"] / 100,
        current_assets=assets / 2,
        current_liabilities=assets / 2 / x["cacl"],
        industry=(industry + 10).astype(str)[:, None],
        founded_year=founded,
        monthly_visits=np.expm1(x["traffic"]),
        months=12,
    )
    return replace(Panel.from_long(rows), traffic=TRAFFIC.conform(rows))


def verdicts(result):
    return dict(result.tables["study_hypotheses"].select("hypothesis", "verdict").iter_rows())


def test_the_regression_recovers_table_3_and_confirms_hypotheses_1_and_2():
    result = run_study(retail_study, panel_from_model_3(TABLE_3), run_here, **REGRESSION_ONLY)
    found = (
        result.tables["study_coefficients"].filter(model=3).rows_by_key("variable", named=True, unique=True)
    )
    assert found.keys() == TABLE_3.keys()
    for name, term in found.items():
        assert term["std_error"] < 0.06
        assert abs(term["estimate"] - TABLE_3[name]) < 4 * term["std_error"], name
    assert [verdicts(result)[number] for number in ("1", "2", "3.1", "3.2")] == ["confirmed"] * 4
    adjusted = result.tables["study_statistics"].filter(statistic="adjusted_r2", model=3)["value"].item()
    assert adjusted == pytest.approx(0.452, abs=0.08)


def test_without_traffic_effects_hypothesis_2_is_not_confirmed():
    panel = panel_from_model_3(TABLE_3 | {"traffic": 0, "growth_x_traffic": 0})
    found = verdicts(run_study(retail_study, panel, run_here, **REGRESSION_ONLY))
    assert (found["1"], found["2"]) == ("confirmed", "not confirmed")


def test_the_whole_study_has_every_cell_table_and_figure():
    result = run_study(retail_study, synthetic_panel(40, 5), run_here, label="<b>Ours</b>")
    accuracy, html = result.tables["study_accuracy"], result.page.html()
    assert set(accuracy.select("model", "method").iter_rows()) == {
        (m, n) for m in (1, 2, 3) for n in PAPER.methods
    }
    assert accuracy["n"].n_unique() == 1 and accuracy["mae"].is_finite().all()
    assert "not testable" not in verdicts(result).values()
    assert result.tables["study_leakage"].height == 7
    shares = result.tables["study_statistics"].filter(pl.col("statistic").str.starts_with("portfolio"))
    assert shares.group_by("model", "statistic").agg(pl.sum("value"))["value"].to_list() == pytest.approx(
        [1] * 6
    )
    for item in ("Table 1", "Table 2", "Table 3", "Table 4", *(f"Figure {n}" for n in range(4, 9))):
        assert f"({item})" in html
    assert html.count('<img src="data:') == 5 and "http" not in html and "<b>Ours" not in html
    assert "explanation, not forecast" in html


def test_without_traffic_or_age_the_study_says_so_and_goes_on():
    panel = synthetic_panel(80, 5)
    panel = Panel(panel.firms.with_columns(founded_year=pl.lit(None, pl.Int32)), panel.statements)
    result = run_study(retail_study, panel, run_here, **REGRESSION_ONLY)
    assert [verdicts(result)[number] for number in ("1", "2", "3.2")] == ["confirmed", *["not testable"] * 2]
    assert any(line.endswith("age, traffic, growth_x_traffic.") for line in result.lines)
    assert {"age", "traffic"}.isdisjoint(result.tables["study_coefficients"]["variable"])


def test_the_published_mean_ind_explains_noise_in_small_industries():
    panel = noise_panel(2000, 5)
    firms = panel.firms.with_columns(industry=pl.format("trade {}", pl.int_range(pl.len()) // 5))
    result = run_study(retail_study, replace(panel, firms=firms), run_here, **REGRESSION_ONLY)
    [audit] = result.tables["study_leakage"].to_dicts()
    # A firm is a fifth of its industry's mean.
    assert (audit["r2_as_published"], audit["r2_past_only"]) == pytest.approx((0.2, 0), abs=0.04)
    assert result.tables["study_accuracy"]["r2"].max() < 0.02


def test_accuracy_and_comparisons_match_numpy_and_scipy():
    features, settings = build_features(synthetic_panel(150, 6), Settings()), Settings()
    cases = PAPER.required_cases(features, 2025, settings)
    scores = Grid(PAPER, settings.models, run_here).score(cases, [1, 2], ["random_effects"])
    actual = features.filter(year=2025).select("firm_id", "roa")
    one, two = (
        (rows["forecast"] - rows["roa"]).abs().to_numpy()
        for rows in (scores.tested(model=model).join(actual, "firm_id").sort("firm_id") for model in (1, 2))
    )
    [cell] = scores.accuracy().filter(model=2).select("mae", "q25_se", "median_se", "q75_se").rows()
    assert cell == pytest.approx((two.mean(), *np.quantile(two**2, [0.25, 0.5, 0.75])))
    [test] = (
        scores.comparisons().filter(model=2).select("mae_difference", "wilcoxon_p", "rank_biserial").rows()
    )
    rises = wilcoxon(two, one, alternative="greater").statistic / (len(one) * (len(one) + 1) / 2)
    assert test == pytest.approx((two.mean() - one.mean(), wilcoxon(two, one).pvalue, 2 * rises - 1))


@pytest.mark.parametrize(
    ("panel", "methods", "message"),
    [
        (noise_panel(50, 2), [], "10 earlier pairs of consecutive years.* 2012, 2013"),
        (noise_panel(50, 3), ["random_effects"], "No method can run.*two years of outcomes"),
        (noise_panel(50, 5), ["random_forrest"], 'Did you mean "random_forest"'),
        (noise_panel(50, 5), ["last_year"], "not a method of the retail study"),
    ],
)
def test_a_study_that_cannot_run_says_why(panel, methods, message):
    with pytest.raises(UserError, match=message):
        run_study(retail_study, panel, run_here, methods=methods)
