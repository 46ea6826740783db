"""Fitting a paper's methods under its models, and scoring and comparing them."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import numpy as np
import polars as pl
import psutil
from polars import col

from firmcast.evaluation.fitting import KEY, Fit, fit_methods
from firmcast.evaluation.metrics import summarise_errors, wilcoxon_p, with_errors
from firmcast.jobs import Job, Runner
from firmcast.studies.paper import Case, Paper, cell_name
from schemas.errors import UserError
from schemas.settings import ModelSettings
from schemas.studies import COMPARISONS

CELL = ("target", "model", "method")


@dataclass(frozen=True)
class MeasuredFit(Fit):
    memory_mb: float


@dataclass(frozen=True)
class Scores:
    # One row for each forecast, with its cell, `sample`, `year` (the one tested on) and errors.
    rows: pl.DataFrame
    notes: list[str]

    def tested(self, **cell: Any) -> pl.DataFrame:
        return self.rows.filter(sample="test", **cell)

    def accuracy(self) -> pl.DataFrame:
        by, squared = [*CELL, "sample", "year", "fit_seconds", "memory_mb"], col("abs_error") ** 2
        quartiles = self.rows.group_by(by, maintain_order=True).agg(
            median_se=squared.median(),
            q25_se=squared.quantile(0.25, "linear"),
            q75_se=squared.quantile(0.75, "linear"),
        )
        return summarise_errors(self.rows, by).hstack(quartiles.drop(by))

    def comparisons(self) -> pl.DataFrame:
        """Each pair of models under one method, and of methods under one model, both ways round."""
        cells = self.tested().partition_by(CELL, as_dict=True)
        errors = {cell: rows["abs_error"].to_numpy() for cell, rows in cells.items()}
        found = []
        for one, other in combinations(errors, 2):
            if one[0] == other[0] and (one[1] == other[1] or one[2] == other[2]):
                differences = errors[one] - errors[other]
                mean, p, lean = differences.mean(), wilcoxon_p(differences), _rank_biserial(differences)
                found += [(*one, *other[1:], mean, p, lean), (*other, *one[1:], -mean, p, -lean)]
        schema = {name: dtype for name, dtype in COMPARISONS.dtypes.items() if name != "study"}
        return pl.DataFrame(found, schema, orient="row")


def _rank_biserial(differences: np.ndarray) -> float:
    differing = differences[differences != 0]
    ranks = pl.Series(np.abs(differing)).rank().to_numpy()
    return float(np.sign(differing) @ ranks / ranks.sum()) if len(differing) else 0.0


@dataclass(frozen=True)
class Grid:
    paper: Paper
    settings: ModelSettings
    run: Runner

    def score(
        self, cases: Sequence[Case], models: Iterable[int], methods: Sequence[str], train: bool = False
    ) -> Scores:
        """Each method under each model, on each case. `train` scores the training rows too."""
        cells = {cell_name(method, model): (model, method) for model, method in product(models, methods)}
        fitted = {name: self.paper.method(method, model) for name, (model, method) in cells.items()}
        folds = [
            replace(c.fold, rows=pl.concat([c.fold.rows, c.fold.training.drop("outcome")]))
            if train
            else c.fold
            for c in cases
        ]
        fits, reasons = fit_methods(fitted, folds, self.settings, self._run_measured)
        scored = []
        for (case, fold), (name, (model, method)) in product(zip(cases, folds, strict=True), cells.items()):
            if isinstance(fit := fits.get((name, fold)), MeasuredFit):
                rows = fit.forecasts.join(case.actuals, KEY, maintain_order="left").with_columns(
                    target=pl.lit(case.target),
                    model=model,
                    method=pl.lit(method),
                    sample=pl.when(col("year") == fold.origin)
                    .then(pl.lit("test"))
                    .otherwise(pl.lit("train")),
                    year=fold.origin + 1,
                    fit_seconds=fit.seconds,
                    memory_mb=fit.memory_mb,
                )
                scored.append(with_errors(rows, case.target))
        return Scores(pl.concat(scored, how="diagonal") if scored else _NO_ROWS, _notes(cells, reasons))

    def score_all(self, cases: Sequence[Case], methods: Sequence[str], train: bool = False) -> Scores:
        """The paper's main table."""
        scores = self.score(cases, self.paper.models, methods, train)
        if scores.rows.is_empty():
            raise UserError(f"No method can run. {' '.join(scores.notes)} Load more years, or name others.")
        return scores

    def _run_measured(self, jobs: Sequence[Job]) -> list[Any]:
        return self.run([Job(job.name, measure_memory, (job,), job.cost) for job in jobs])


_NO_ROWS = pl.DataFrame(
    schema={
        "target": pl.String,
        "model": pl.Int32,
        "method": pl.String,
        "sample": pl.String,
        "year": pl.Int32,
    }
    | dict.fromkeys(
        ("forecast", "actual", "scored_actual", "abs_error", "fit_seconds", "memory_mb"), pl.Float64
    )
)


def _notes(cells: dict[str, tuple[int, str]], reasons: dict[tuple[str, Any], str]) -> list[str]:
    left_out: dict[tuple[str, str, str], list[str]] = {}
    for (name, fold), reason in reasons.items():
        model, method = cells[name]
        left_out.setdefault((method, fold.target, reason), []).append(str(model))
    return [
        f"{method} is left out for {target.upper()} (model {', '.join(models)}): {reason}."
        for (method, target, reason), models in left_out.items()
    ]


def measure_memory(job: Job) -> MeasuredFit | str:
    """Run a fit, watching the process's memory: Python's own tracing misses what the libraries allocate."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        fit = job()
    finally:
        done.set()
    grown = max(*sizes, process.memory_info().rss) - sizes[0]
    return MeasuredFit(**vars(fit), memory_mb=grown / 1e6) if isinstance(fit, Fit) else str(fit)
