"""The papers' econometrics: each model's random-effects regression on the training years."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from firmcast.evaluation.fitting import make_training, narrowed
from firmcast.features.firm_effects import estimate
from firmcast.features.fitted import Inputs
from firmcast.features.linear import INTERCEPT
from firmcast.jobs import Job, Runner
from firmcast.methods.protocol import Training, Unsupported
from firmcast.studies.paper import REGRESSION, Case, Paper
from schemas.settings import ModelSettings
from schemas.studies import COEFFICIENTS, STATISTICS

# Rows of `study_coefficients` and of `study_statistics`, from the variable or statistic on.
type Regression = tuple[list[tuple[str, float, float, float]], dict[str, float]]


@dataclass(frozen=True)
class Regressions:
    coefficients: pl.DataFrame
    statistics: pl.DataFrame


def statistics_table(rows: Sequence[tuple[object, ...]]) -> pl.DataFrame:
    """Rows of target, model, statistic, subject and value."""
    return pl.DataFrame(rows, STATISTICS.empty().drop("study").schema, orient="row").fill_nan(None)


def by_subject(statistics: pl.DataFrame, statistic: str) -> dict[str, float]:
    return dict(statistics.filter(statistic=statistic).select("subject", "value").iter_rows())


def training_of(paper: Paper, case: Case, model: int, settings: ModelSettings) -> Training:
    method = paper.method(REGRESSION, model)
    return make_training(method, narrowed(case.fold, method, {}), settings)


def run_regressions(paper: Paper, cases: Sequence[Case], settings: ModelSettings, run: Runner) -> Regressions:
    jobs = {
        (case.target, model): Job(
            f"coefficients model {model} {case.fold.label}",
            regress,
            (training_of(paper, case, model, settings), paper.derived(model)),
        )
        for case, model in product(cases, paper.models)
    }
    done = dict(zip(jobs, run(list(jobs.values())), strict=True))
    coefficients, statistics = [], []
    for (target, model), (terms, figures) in done.items():
        _, before = done.get((target, model - 1), ([], {}))
        if "adjusted_r2" in before and figures:
            figures = figures | {"adjusted_r2_change": figures["adjusted_r2"] - before["adjusted_r2"]}
        coefficients += [(target, model, *term) for term in terms]
        statistics += [(target, model, name, None, value) for name, value in figures.items()]
    table = pl.DataFrame(coefficients, COEFFICIENTS.empty().drop("study").schema, orient="row")
    return Regressions(table.fill_nan(None), statistics_table(statistics))


def regress(training: Training, derived: tuple[str, ...]) -> Regression:
    """Nothing, where the rows cannot support a panel regression."""
    rows = training.rows
    try:
        columns = Inputs.fit_for_regression(training, derived).columns(rows)
        random = estimate(rows, columns, clustered=True)
    except Unsupported:
        return [], {}
    terms = zip(random.params.index, random.params, random.std_errors, random.pvalues, strict=True)
    figures = {
        "observations": rows.height,
        "adjusted_r2": 1 - (1 - random.rsquared_overall) * (rows.height - 1) / random.df_resid,
        "model_p": random.f_statistic_robust.pval,
        "firm_variance_share": random.variance_decomposition["Percent due to Effects"],
    }
    with suppress(Unsupported):
        test = hausman(estimate(rows, columns, fixed=True), estimate(rows, columns))
        figures |= dict(zip(("hausman_statistic", "hausman_df", "hausman_p"), test, strict=True))
    return list(terms), {name: float(value) for name, value in figures.items()}


def hausman(fixed: Any, random: Any) -> tuple[float, int, float]:
    """The statistic, degrees of freedom and p-value. A small p says that random effects are inconsistent."""
    from scipy.stats import chi2

    shared = fixed.params.index.intersection(random.params.index).drop(INTERCEPT)
    gap = (fixed.params - random.params)[shared].to_numpy()
    variance = (fixed.cov - random.cov).loc[shared, shared].to_numpy()
    # In a finite sample the difference of the variances need not be positive definite. Its directions that
    # are not carry no evidence, and counting them could make the statistic negative.
    values, directions = np.linalg.eigh(variance)
    positive = values > 1e-12 * np.abs(values).max()
    statistic, freedom = (
        float(np.sum((gap @ directions)[positive] ** 2 / values[positive])),
        int(positive.sum()),
    )
    return statistic, freedom, float(chi2.sf(statistic, freedom))
