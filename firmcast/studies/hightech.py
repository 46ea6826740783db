"""The high-tech paper, redone: "Predicting Firm's Performance Based on Panel Data"."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import polars as pl

from firmcast.features.expressions import capped
from firmcast.features.stl import PARTS, past_only_stl
from firmcast.jobs import Job, Runner
from firmcast.methods import lstm, random_effects
from firmcast.methods.registry import METHODS
from firmcast.panel import Panel
from firmcast.report.page import Page
from firmcast.studies import hightech_page, sections
from firmcast.studies.grid import Grid, Scores
from firmcast.studies.hypotheses import (
    Finding,
    Pair,
    hypotheses_table,
    methods_over,
    model_over,
    more_accurate,
    untestable,
)
from firmcast.studies.leakage import audit_stl
from firmcast.studies.paper import REGRESSION, Case, Paper
from firmcast.studies.regressions import run_regressions, statistics_table, training_of
from firmcast.studies.result import StudyResult
from firmcast.studies.variables import inform
from schemas.settings import Settings

STANDARD = (
    "fata",
    "size",
    "leverage",
    "turnover",
    "age",
    "mean_ind",
    "last",
    "growth",
    "growth_squared",
    "firm_effect",
)
LEARNERS = ("catboost", "xgboost", "lstm")
PAPER = Paper(
    "hightech",
    "given_sales",
    ("roa", "roe"),
    {1: STANDARD, 2: (*STANDARD, *PARTS), 3: (*STANDARD, *PARTS, "cluster")},
    {name: METHODS[name] for name in (*LEARNERS, REGRESSION)}
    | {
        "lstm": replace(METHODS["lstm"], fit=partial(lstm.fit, epochs=lstm.HIGHTECH_EPOCHS), cost=3.5),
        "fixed_effects": replace(METHODS[REGRESSION], fit=partial(random_effects.fit, fixed=True)),
    },
)
# Period and seasonal window. The first is the paper's; a window must be odd.
STL_SETTINGS = tuple(product((2, 3), (3, 5)))
FURTHER_YEARS = 2


def hightech_study(
    panel: Panel, features: pl.DataFrame, origin: int, settings: Settings, run: Runner
) -> StudyResult:
    methods, grid = PAPER.chosen(settings), Grid(PAPER, settings.models, run)
    cases = PAPER.required_cases(features, origin, settings)
    scores = grid.score_all(cases, methods, train=True)
    accuracy, comparisons = scores.accuracy(), scores.comparisons()
    regressions = run_regressions(PAPER, cases, settings.models, run)
    hypotheses = judge(cases, comparisons)
    leakage = audit_stl(grid, features, cases, scores, 2, settings)

    # The paper makes its checks with CatBoost, which is the first method unless it was left out.
    checked = scores.rows["method"][0]
    robustness = _robustness(grid, features, cases, checked, settings)
    scored = [case for case in cases if scores.tested(target=case.target).height]
    statistics = pl.concat(
        [_information(grid, scored), _sensitivity(grid, features, scored, scores, checked, settings)]
    )

    notes = sections.gaps(PAPER, cases, scores)
    parts = [
        *sections.overview(PAPER, hightech_page.BASIS, cases, notes, hypotheses),
        sections.leakage_section(leakage, hightech_page.LEAK),
        hightech_page.accuracy(accuracy),
        sections.errors_section(scores, accuracy, comparisons, "Figures 4 and 5"),
        *hightech_page.variables(statistics),
        sections.regression_section(PAPER, regressions),
        *hightech_page.checks(statistics, robustness, checked),
        hightech_page.costs(accuracy),
    ]
    tables = {
        "study_accuracy": pl.concat([accuracy, robustness]),
        "study_coefficients": regressions.coefficients,
        "study_comparisons": comparisons,
        "study_hypotheses": hypotheses,
        "study_leakage": leakage,
        "study_statistics": pl.concat([regressions.statistics, statistics]),
    }
    subtitle = f"“Predicting Firm’s Performance Based on Panel Data”, redone on these firms for {origin}"
    lines = [hightech_page.BASIS, *sections.summary(cases, accuracy, hypotheses, leakage)]
    page = Page("The high-tech study", subtitle, settings.label, parts)
    return StudyResult(tables, page, lines + [f"Note: {note}" for note in notes])


def judge(cases: Sequence[Case], comparisons: pl.DataFrame) -> pl.DataFrame:
    def finding(target: str, pairs: list[Pair], needed: str | None, why: str) -> Finding:
        case = next((case for case in cases if case.target == target), None)
        if case is None:
            return untestable(f"Too few firms have {target.upper()} in consecutive years.")
        if needed and not case.has(needed):
            return untestable(why)
        return more_accurate(comparisons.filter(target=target), pairs)

    papers = (*LEARNERS, REGRESSION)
    claims = (
        ("STL improves the accuracy of {}.", model_over(2, 1, papers), "seasonal", hightech_page.TOO_SHORT),
        (
            "Machine learning beats the regression on {}.",
            methods_over(LEARNERS, [REGRESSION], PAPER.models),
            None,
            "",
        ),
        (
            "Growth clusters improve the accuracy of {}.",
            model_over(3, 2, papers),
            "cluster",
            hightech_page.NO_GROWTH,
        ),
    )
    return hypotheses_table(
        (str(number), claim.format(target.upper()), finding(target, pairs, needed, why))
        for number, ((claim, pairs, needed, why), target) in enumerate(
            product(claims, PAPER.targets), start=1
        )
    )


def _information(grid: Grid, cases: Sequence[Case]) -> pl.DataFrame:
    jobs = [
        Job(
            f"information {c.fold.label}", inform, (training_of(PAPER, c, 3, grid.settings), PAPER.derived(3))
        )
        for c in cases
    ]
    done = zip(cases, grid.run(jobs), strict=True)
    return statistics_table([(case.target, 3, *figure) for case, figures in done for figure in figures])


def _robustness(
    grid: Grid, features: pl.DataFrame, cases: Sequence[Case], method: str, settings: Settings
) -> pl.DataFrame:
    """Models 1 and 2 on the years before the test year, each trained on its own past."""
    targets, year = [case.target for case in cases], cases[0].fold.origin + 1
    earlier = [
        c for y in range(year - FURTHER_YEARS, year) for c in PAPER.cases(features, targets, y, settings)
    ]
    accuracy = grid.score(earlier, [1, 2], [method]).accuracy()
    return accuracy.with_columns(sample=pl.lit("robustness")).sort("target", "year", "model")


def _sensitivity(
    grid: Grid, features: pl.DataFrame, cases: Sequence[Case], scores: Scores, method: str, settings: Settings
) -> pl.DataFrame:
    """Model 2's test errors under each setting of STL."""
    figures = []
    cases = [case for case in cases if case.has("seasonal")]
    for period, seasonal in STL_SETTINGS if cases else ():
        subject = f"period {period}, seasonal {seasonal}"
        if (period, seasonal) != STL_SETTINGS[0]:
            for target in (case.target for case in cases):
                values = features.select(capped(pl.col(target), target)).to_series()
                parts = past_only_stl(values, features["position"], period, seasonal)
                features = features.with_columns(*parts.select(pl.all().name.suffix(f"_{target}")))
            varied = PAPER.cases(
                features, [case.target for case in cases], cases[0].fold.origin + 1, settings
            )
            scores = grid.score([case.named(subject) for case in varied], [2], [method])
        for row in scores.accuracy().filter(sample="test", model=2, method=method).iter_rows(named=True):
            figures += [
                (row["target"], 2, f"stl_{name}", subject, row[name]) for name in ("mae", "rmse", "r2")
            ]
    return statistics_table(figures)
