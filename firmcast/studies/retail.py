"""The retail paper, redone: "Predicting the Performance of Retail Market Firms" (Vukovic and others)."""

from dataclasses import replace

import polars as pl

from firmcast.jobs import Runner
from firmcast.methods import lstm
from firmcast.methods.portfolio import MEMBERS
from firmcast.methods.registry import METHODS
from firmcast.panel import Panel
from firmcast.report.page import Page
from firmcast.studies import retail_page, sections
from firmcast.studies.grid import Grid, Scores
from firmcast.studies.hypotheses import (
    hypotheses_table,
    methods_over,
    model_over,
    more_accurate,
    positive_effects,
    untestable,
)
from firmcast.studies.leakage import audit_mean_ind
from firmcast.studies.paper import REGRESSION, Case, Paper
from firmcast.studies.regressions import run_regressions, statistics_table, training_of
from firmcast.studies.result import StudyResult
from firmcast.studies.variables import describe, importance_job
from schemas.settings import Settings

CONTROLS = ("fata", "cacl", "leverage", "turnover", "age", "mean_ind")
SALES = ("growth", "traffic", "growth_x_traffic")
PORTFOLIOS = ("portfolio_1", "portfolio_2")
PAPER = Paper(
    "retail",
    "same_year",
    ("roa",),
    {1: CONTROLS, 2: (*CONTROLS, "last"), 3: (*CONTROLS, "last", *SALES)},
    {name: METHODS[name] for name in (REGRESSION, "lstm", "dnn", "random_forest", *PORTFOLIOS, "ensemble")}
    | {"lstm": replace(METHODS["lstm"], fit=lstm.fit_retail, cost=6)},
)


def retail_study(
    panel: Panel, features: pl.DataFrame, origin: int, settings: Settings, run: Runner
) -> StudyResult:
    methods, grid = PAPER.chosen(settings), Grid(PAPER, settings.models, run)
    [case] = cases = PAPER.required_cases(features, origin, settings)
    scores = grid.score_all(cases, methods)
    accuracy, comparisons = scores.accuracy(), scores.comparisons()
    regressions = run_regressions(PAPER, cases, settings.models, run)
    hypotheses = judge(case, regressions.coefficients, comparisons)
    leakage = audit_mean_ind(grid, features, cases, scores, 3, settings)

    figures = describe(training_of(PAPER, case, 3, settings.models))
    ran = scores.tested(model=3)["method"].unique(maintain_order=True).to_list()
    # The paper shows its feed-forward network's.
    explained = "dnn" if "dnn" in ran else ran[0]
    figures += run([importance_job(explained, PAPER.method(explained, 3), case, settings.models)])[0]
    statistics = statistics_table([*(("roa", 3, *figure) for figure in figures), *_make_up(scores)])

    notes = sections.gaps(PAPER, cases, scores)
    parts = [
        *sections.overview(PAPER, retail_page.BASIS, cases, notes, hypotheses),
        retail_page.descriptives(statistics),
        sections.regression_section(PAPER, regressions, " (Table 3)"),
        retail_page.growth_and_traffic(regressions.coefficients),
        retail_page.accuracy(scores, accuracy, statistics, explained),
        sections.errors_section(scores, accuracy, comparisons, "Figure 7"),
        *retail_page.portfolios(statistics),
        sections.leakage_section(leakage, retail_page.LEAK),
    ]
    tables = {
        "study_accuracy": accuracy,
        "study_coefficients": regressions.coefficients,
        "study_comparisons": comparisons,
        "study_hypotheses": hypotheses,
        "study_leakage": leakage,
        "study_statistics": pl.concat([regressions.statistics, statistics]),
    }
    subtitle = f"“Predicting the Performance of Retail Market Firms”, redone on these firms for {origin}"
    lines = [retail_page.BASIS, *sections.summary(cases, accuracy, hypotheses, leakage)]
    page = Page("The retail study", subtitle, settings.label, parts)
    return StudyResult(tables, page, lines + [f"Note: {note}" for note in notes])


def judge(case: Case, coefficients: pl.DataFrame, comparisons: pl.DataFrame) -> pl.DataFrame:
    sales = positive_effects(coefficients, 3, SALES)
    fuller = more_accurate(comparisons, model_over(3, 2, PAPER.methods))
    if absent := [name for name in ("growth", "traffic") if not case.has(name)]:
        why = f"The training years have no {' or '.join(absent)}."
        alone = f" Model 3 then adds only one of the two. {fuller.evidence}" * (len(absent) == 1)
        sales, fuller = untestable(why), untestable(why + alone)
    over_members = [methods_over(each, MEMBERS, PAPER.models) for each in (PORTFOLIOS, ["ensemble"])]
    return hypotheses_table(
        [
            ("1", "Last year's ROA raises this year's.", positive_effects(coefficients, 2, ["last"])),
            ("2", "Growth and traffic raise ROA, and more so together.", sales),
            (
                "3.1",
                "Last year's ROA improves accuracy.",
                more_accurate(comparisons, model_over(2, 1, PAPER.methods)),
            ),
            ("3.2", "Growth, traffic and their product improve accuracy.", fuller),
            (
                "4.1",
                "Machine learning beats the regression.",
                more_accurate(comparisons, methods_over(MEMBERS, [REGRESSION], PAPER.models)),
            ),
            ("4.2", "Portfolios beat the single learners.", more_accurate(comparisons, over_members[0])),
            ("4.3", "The ensemble beats the single learners.", more_accurate(comparisons, over_members[1])),
        ]
    )


def _make_up(scores: Scores) -> list[tuple[object, ...]]:
    """Each portfolio's share of the test firms by member."""
    cells = (
        scores.tested()
        .filter(pl.col("method").is_in(PORTFOLIOS))
        .partition_by("model", "method", as_dict=True)
    )
    return [
        ("roa", model, f"{method}_share", member, (rows["member"] == place).sum() / rows.height)
        for (model, method), rows in cells.items()
        for place, member in enumerate(MEMBERS)
    ]
