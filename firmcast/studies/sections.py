"""The parts of the page, and of the terminal summary, that both profitability studies have."""

from collections.abc import Sequence

import polars as pl
from polars import col

from firmcast.evaluation.metrics import with_errors
from firmcast.features.linear import INTERCEPT
from firmcast.features.stl import PARTS
from firmcast.report.page import Grid, Section
from firmcast.studies import charts
from firmcast.studies.grid import Scores
from firmcast.studies.paper import Case, Paper
from firmcast.studies.regressions import Regressions
from schemas.features import PAPERS

MEANINGS = PAPERS | {
    "last": "The firm's own value in the year before.",
    "mean_ind": "The mean of the firm's industry in the year before.",
    **{part: f"The {part} part of last year's value, by STL on the years up to it." for part in PARTS},
    "growth_squared": "The square of standardised growth.",
    "growth_x_traffic": "The product of standardised growth and traffic.",
    "cluster": "The firm's k-means cluster by growth.",
    "firm_effect": "For the learners: the firm's random effect, unless the effects have no variance.",
}
STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.10: "†"}
STARS_KEY = "*** p < 0.001, ** p < 0.01, * p < 0.05, † p < 0.10."
MEASURES = {"mae": "MAE", "mse": "MSE", "rmse": "RMSE", "r2": "R²", "median_ae": "median"}
QUARTILES = {
    f"{quartile}_{error}": f"{word}, {share}"
    for error, word in (("ae", "absolute"), ("se", "squared"))
    for quartile, share in (("q25", "25%"), ("median", "50%"), ("q75", "75%"))
}
REGRESSION_ROWS = {
    "adjusted_r2": ("Adjusted R²", ".3f"),
    "adjusted_r2_change": ("Change in adjusted R²", "+z.3f"),
    "model_p": ("p of the model", ".3f"),
    "firm_variance_share": ("Firm effects' share of the error variance", ".3f"),
    "hausman_statistic": ("Hausman χ²", ",.1f"),
    "hausman_df": ("Hausman degrees of freedom", ".0f"),
    "hausman_p": ("Hausman p", ".3f"),
    "observations": ("Observations", ",.0f"),
}


def starred(value: float, p: float | None, spec: str = "z.2f") -> str:
    return f"{value:{spec}}" + next(
        (mark for level, mark in STARS.items() if p is not None and p < level), ""
    )


def sample_line(case: Case) -> str:
    fold, training = case.fold, case.fold.training
    rows = fold.rows.join(case.actuals, ["firm_id", "year"]).with_columns(forecast="last_value")
    yardstick = with_errors(rows, case.target)["abs_error"].to_numpy().mean()
    first, last = training["year"][0] + 1, training["year"][-1] + 1
    return (
        f"{case.target.upper()}: trained on {training.height:,} outcomes in {first}"
        f"{f'-{last}' * (last > first)}; tested on {rows.height:,} firms in {fold.origin + 1}, "
        f"where last_year has MAE {yardstick:.2f}."
    )


def gaps(paper: Paper, cases: Sequence[Case], scores: Scores) -> list[str]:
    """What was left out, and why."""
    notes = [
        f"{target.upper()} is left out: too few firms have it in consecutive years."
        for target in paper.targets
        if all(case.target != target for case in cases)
    ]
    variables = paper.models[max(paper.models)]
    if absent := [name for name in variables if not all(case.has(name) for case in cases)]:
        notes.append(f"Left out, being absent or constant in the training years: {', '.join(absent)}.")
    return notes + scores.notes


def overview(
    paper: Paper, basis: str, cases: Sequence[Case], notes: Sequence[str], hypotheses: pl.DataFrame
) -> list[Section]:
    variables = paper.models[max(paper.models)]
    marks = {f"model {m}": ["+" * (name in used) for name in variables] for m, used in paper.models.items()}
    table = pl.DataFrame({"variable": variables, **marks, "meaning": [MEANINGS[name] for name in variables]})
    rule = (
        "Confirmed: the right sign and p < 0.05 in every test. Partly confirmed: at p < 0.10, or for only "
        "some methods."
    )
    return [
        Section("Sample", [basis, *map(sample_line, cases), *notes, Grid(table, "The models (Table 2).")]),
        Section("Hypotheses", [Grid(hypotheses, rule)]),
    ]


def regression_section(paper: Paper, regressions: Regressions, source: str = "") -> Section:
    section = Section("Regressions")
    for (target,), terms in regressions.coefficients.partition_by("target", as_dict=True).items():
        cells = {
            (row["variable"], row["model"]): starred(row["estimate"], row["p_value"])
            + (f" ({row['std_error']:.2f})" if row["std_error"] is not None else "")
            for row in terms.iter_rows(named=True)
        }
        figures = regressions.statistics.filter(target=target).drop_nulls("value")
        for model, statistic, value in figures.select("model", "statistic", "value").iter_rows():
            label, spec = REGRESSION_ROWS[statistic]
            cells[label, model] = (
                "< 0.001" if statistic.endswith("_p") and value < 0.001 else format(value, spec)
            )
        names = (
            INTERCEPT,
            *paper.models[max(paper.models)],
            *(label for label, _ in REGRESSION_ROWS.values()),
        )
        rows = [(name, *(cells.get((name, model), "") for model in paper.models)) for name in names]
        columns = ["variable", *(f"model {model}" for model in paper.models)]
        caption = (
            f"{target.upper()} with random effects{source}, for one standard deviation of each variable; "
            f"standard errors, clustered by firm, in brackets. {STARS_KEY}"
        )
        section.blocks.append(
            Grid(pl.DataFrame([r for r in rows if any(r[1:])], columns, orient="row"), caption)
        )
    section.blocks.append(
        "A Hausman p under 0.05 says that the firms' effects go with the variables, so the coefficients "
        "describe association, not cause. With last year's value among the variables, that is usual."
        if section.blocks
        else "The regressions need two years of outcomes to train on."
    )
    return section


def accuracy_table(accuracy: pl.DataFrame, caption: str, measures: dict[str, str] = MEASURES) -> Grid:
    return Grid(
        accuracy.select("model", "method", *(col(m).alias(name) for m, name in measures.items())), caption
    )


def errors_section(scores: Scores, accuracy: pl.DataFrame, comparisons: pl.DataFrame, source: str) -> Section:
    section = Section("Errors and their tests")
    for (target,), cells in accuracy.filter(sample="test").partition_by("target", as_dict=True).items():
        name = target.upper()
        with section.chart(f"{name}: absolute test errors ({source}). Dots are means.", 9, 3.8) as figure:
            charts.error_boxes(figure, scores.tested(target=target))
        section.blocks.append(accuracy_table(cells, f"{name}: quartiles of the test errors.", QUARTILES))
        pairs = comparisons.filter(target=target)
        shown = [starred(gap, p, "+z.2f") for gap, p in pairs.select("mae_difference", "wilcoxon_p").rows()]
        pairs = pairs.with_columns(shown=pl.Series(shown, dtype=pl.String))
        models = pairs.filter(col("model") > col("against_model"))
        models = models.select(
            "method", "shown", pair=pl.format("model {} less {}", "model", "against_model")
        )
        methods = pairs.filter(col("model") == col("against_model"))
        key = f"Negative is better. Wilcoxon's test, whose ranks can lean the other way: {STARS_KEY}"
        if models.height:
            table = models.pivot("pair", index="method", values="shown")
            section.blocks.append(Grid(table, f"{name}: the difference in MAE between models. {key}"))
        if methods.height:
            table = methods.pivot("against_method", index=["model", "method"], values="shown")
            table = cells.select("model", "method").join(table, ["model", "method"], maintain_order="left")
            table = table.select("model", "method", *table["method"].unique(maintain_order=True))
            section.blocks.append(
                Grid(table, f"{name}: each row's MAE less that of the column's method. {key}")
            )
    return section


def leakage_section(leakage: pl.DataFrame, why: str) -> Section:
    forms = {"as_published": "as published", "past_only": "past only"}
    columns = (
        col(f"{m}_{form}").alias(f"{MEASURES[m]} {forms[form]}") for m in ("r2", "mae") for form in forms
    )
    table = leakage.select(col("target").str.to_uppercase(), "model", "method", *columns)
    caption = "The same test rows under both forms. Every other result on this page is past-only."
    return Section("Leakage audit", [why, Grid(table, caption, 3)])


def summary(
    cases: Sequence[Case], accuracy: pl.DataFrame, hypotheses: pl.DataFrame, leakage: pl.DataFrame
) -> list[str]:
    lines = []
    for case in cases:
        lines.append(sample_line(case))
        tested = accuracy.filter(target=case.target, sample="test")
        models = tested["model"].unique().sort().to_list()
        lines.append(f"  {'Test MAE':<16}" + "".join(f"{f'model {model}':>9}" for model in models))
        for (method,), cells in tested.partition_by("method", as_dict=True).items():
            mae = {model: f"{value:.2f}" for model, value in cells.select("model", "mae").iter_rows()}
            lines.append(f"  {method:<16}" + "".join(f"{mae.get(model, ''):>9}" for model in models))
        for row in leakage.filter(target=case.target).drop_nulls().top_k(1, by="r2_as_published").to_dicts():
            lines.append(
                f"  Leakage ({row['variables']}): {row['method']} has R² {row['r2_as_published']:z.2f} as "
                f"published, {row['r2_past_only']:z.2f} past-only."
            )
    claims = hypotheses.select("hypothesis", "verdict", "claim").iter_rows()
    return lines + [f"Hypothesis {number:<4}{verdict:<17}{claim}" for number, verdict, claim in claims]
