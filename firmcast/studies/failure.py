"""The failure paper's experiment, its soft-set method against six benchmarks, on the user's firms.

As in the paper, the splits are random across all years. That compares methods; it is not a backtest.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl
from polars import col

from firmcast.evaluation.fitting import KEY, YARDSTICK, fit_methods, make_training, narrowed
from firmcast.evaluation.folds import Fold
from firmcast.failure import soft_set
from firmcast.failure.examples import TARGET, Examples
from firmcast.failure.metrics import RIGHT
from firmcast.failure.ratios import GROUPS, RATIOS
from firmcast.failure.registry import METHODS, seated
from firmcast.failure.sampling import at_most, balanced
from firmcast.failure.scoring import matrix_of
from firmcast.failure.stepwise import Selection
from firmcast.failure.votes import voters_in
from firmcast.jobs import Job, Runner, run_here
from firmcast.methods.protocol import Method
from firmcast.panel import Panel
from firmcast.studies.failure_page import Findings, failure_page, summary_lines
from firmcast.studies.result import StudyResult
from schemas.errors import UserError
from schemas.section import nearest
from schemas.settings import ModelSettings, Settings

PAPERS_METHODS = ("expert", "logit", "svm", "equal_weights", "neural_combiner", "rough_dempster", "soft_set")
# Of failed firms, and of healthy ones.
FIRMS, MIN_FIRMS = 100, 30
HORIZONS = (2, 3)
TRAINING_SHARES = (20, 50, 80)
SPLITS = 10
CELL = ("horizon", "training_share")


@dataclass(frozen=True)
class Cell:
    """The ten splits of one horizon and training share."""

    # split, method, accuracy, abstained and weight.
    splits: pl.DataFrame
    # A ratio's name for each time that it was selected.
    selected: list[str]
    # In how many splits soft_set made the same calls as equal_weights.
    as_majority: int
    reasons: dict[str, str]


def failure_study(
    panel: Panel, features: pl.DataFrame, origin: int, settings: Settings, run: Runner
) -> StudyResult:
    examples = Examples.build(panel, features, {"roa", *RATIOS}, settings.models)
    firms = draw_firms(examples.labels, origin, settings.models.seed)
    samples = {h: _sample(examples, firms, h) for h in HORIZONS}
    is_rated = any(sample["sell_share"].count() for sample in samples.values())
    methods = _methods(settings.methods, is_rated)
    grid = list(product(HORIZONS, TRAINING_SHARES))
    jobs = [
        Job(f"failure from t-{h}, {share}%", run_cell, (samples[h], share, methods, settings.models), share)
        for h, share in grid
    ]
    cells: dict[tuple[int, int], Cell] = dict(zip(grid, run(jobs), strict=True))
    reasons = {name: why for cell in cells.values() for name, why in cell.reasons.items()}
    splits = pl.concat(
        cell.splits.with_columns(horizon=h, training_share=share) for (h, share), cell in cells.items()
    ).filter(~col("method").is_in(list(reasons)))
    if splits.is_empty():
        raise UserError(" ".join(f"{name} cannot run: {why}." for name, why in reasons.items()))
    accuracy = summarise(splits)
    ratios = pl.DataFrame(
        [
            (*key, name, group, cell.selected.count(name))
            for key, cell in cells.items()
            for group, names in GROUPS.items()
            for name in names
            if name in cell.selected
        ],
        {**dict.fromkeys(CELL, pl.Int32), "ratio": pl.String, "ratio_group": pl.String, "splits": pl.Int32},
        orient="row",
    )
    compared = {"soft_set", "equal_weights"} <= set(splits["method"])
    as_majority = sum(cell.as_majority for cell in cells.values()) if compared else None
    findings = Findings(firms, accuracy, splits, ratios, is_rated, as_majority, reasons)
    tables = {
        "study_accuracy": accuracy.with_columns(target=pl.lit(TARGET), sample=pl.lit("test")),
        "study_splits": splits,
        "study_ratios": ratios,
    }
    return StudyResult(tables, failure_page(findings, settings.label), summary_lines(findings))


def draw_firms(labels: pl.DataFrame, origin: int, seed: int) -> pl.DataFrame:
    """firm_id, year (t) and outcome: a random year for each of as many failed firms as healthy ones.

    Both horizons use these same firms, so each has an ROA for t-2 and t-3.
    """
    far, near = max(HORIZONS), min(HORIZONS)
    cases = (
        labels.select("firm_id", col("year") + far, outcome=f"in_failure_{far}")
        .filter(col("year") <= origin, col("outcome").is_not_null())
        .join(labels.select("firm_id", col("year") + near), KEY, how="semi", maintain_order="left")
    )
    shuffled = cases[np.random.default_rng(seed).permutation(cases.height)]

    def one_year_each(rows: pl.DataFrame) -> pl.DataFrame:
        return at_most(rows.unique("firm_id", keep="first").sort("firm_id"), FIRMS, seed)

    failed = one_year_each(shuffled.filter("outcome"))
    healthy = one_year_each(
        shuffled.filter(~col("outcome"), ~col("firm_id").is_in(failed["firm_id"].implode()))
    )
    if min(failed.height, healthy.height) < MIN_FIRMS:
        raise UserError(
            f"The failure study needs {MIN_FIRMS} firms in failure (two loss years running, or bankrupt) and "
            f"{MIN_FIRMS} healthy ones, each with net profit and assets two and three years earlier. Through "
            f"{origin}, the warehouse has {failed.height} and {healthy.height}. Load more firms or years."
        )
    return balanced(pl.concat([failed, healthy]), FIRMS, seed)


def _sample(examples: Examples, firms: pl.DataFrame, horizon: int) -> pl.DataFrame:
    earlier = firms.with_columns(col("year") - horizon)
    return examples.with_inputs(earlier.join(examples.labels.select(*KEY, "row"), KEY, maintain_order="left"))


def _methods(named: tuple[str, ...], is_rated: bool) -> dict[str, Method]:
    usable = (YARDSTICK, "altman_z", *PAPERS_METHODS)
    for name in named:
        if name not in usable:
            raise UserError(f'"{name}" is not a method of the failure study. {nearest(name, list(usable))}')
    names = ["altman_z" if name == "expert" and not is_rated else name for name in named or PAPERS_METHODS]
    chosen = seated(names, is_rated)
    if YARDSTICK not in names:
        del chosen[YARDSTICK]
    return {name: chosen[name] for name in usable if name in chosen}


def random_split(sample: pl.DataFrame, share: int, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Training and test rows, each half failed."""
    training = balanced(sample, round(sample.height / 2 * share / 100), seed)
    return training, sample.join(training, "firm_id", how="anti", maintain_order="left")


def run_cell(
    sample: pl.DataFrame, share: int, methods: Mapping[str, Method], settings: ModelSettings
) -> Cell:
    """One job, as each of its seventy fits is too small to be worth a task."""
    rows, selected, as_majority, left_out = [], [], 0, dict[str, str]()
    for split in range(1, SPLITS + 1):
        training, test = random_split(sample, share, settings.seed + split)
        fold = Fold(TARGET, sample.select(col("year").max()).item(), training, test.drop("outcome"), "")
        fitted, reasons = fit_methods(methods, [fold], settings, run_here)
        fits = {name: fit for (name, _), fit in fitted.items()}
        left_out |= {name: why for (name, _), why in reasons.items()}
        weights = {}
        if "soft_set" in fits:
            method = methods["soft_set"]
            voted = narrowed(fold, method, {member: fits[member] for member in method.members})
            shares = soft_set.weights_of(make_training(method, voted, settings))
            weights = dict(zip(voters_in(voted.training), shares.tolist(), strict=True))
        if fits.keys() & {"logit", "svm"}:
            given = make_training(METHODS["logit"], fold, settings)
            selection = Selection.fit(matrix_of(training, given.variables), given.outcome.astype(float))
            selected += [given.variables[column] for column in selection.columns]
        calls = {name: fits[name].forecasts["flagged"] for name in methods if name in fits}
        if calls.keys() >= {"soft_set", "equal_weights"}:
            as_majority += calls["soft_set"].equals(calls["equal_weights"])
        for name, flagged in calls.items():
            accuracy = (
                pl.DataFrame({"flagged": flagged, "failed": test["outcome"]}).select(RIGHT.mean()).item()
            )
            rows.append((split, name, test.height, accuracy, flagged.is_null().mean(), weights.get(name)))
    schema = {"split": pl.Int32, "method": pl.String, "n": pl.Int32}
    measures = dict.fromkeys(("accuracy", "abstained", "weight"), pl.Float64)
    return Cell(pl.DataFrame(rows, schema | measures, orient="row"), selected, as_majority, left_out)


def summarise(splits: pl.DataFrame) -> pl.DataFrame:
    """The paper's four indices of each method's accuracy over the splits."""
    accuracy = col("accuracy")
    return splits.group_by(*CELL, "method", maintain_order=True).agg(
        col("n").first(),
        mean_accuracy=accuracy.mean(),
        median_accuracy=accuracy.median(),
        accuracy_variance=accuracy.var(),
        accuracy_cv=accuracy.std() / accuracy.mean(),
    )
