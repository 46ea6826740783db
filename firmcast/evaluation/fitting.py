"""Fitting methods on folds: members first, then the methods that combine them."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from firmcast.evaluation.folds import MIN_TRAINING_ROWS, Fold
from firmcast.jobs import Job, Runner
from firmcast.methods.protocol import CrossFitted, Detailed, Explained, Fitted, Method, Training, Unsupported
from schemas.settings import ModelSettings

KEY = ("firm_id", "year")
# Every method gets these columns, where the fold has them.
ALWAYS = (*KEY, "outcome", "last", "last_value")
YARDSTICK = "last_year"
# Drivers take far longer than the fit, so a register's are shared among jobs that each repeat the seeded fit.
EXPLAINED_PER_JOB = 300_000


@dataclass(frozen=True)
class Fit:
    """One method's work on one fold. `year` is still the origin."""

    # firm_id, year, forecast and any further columns, for each of the fold's rows in their order.
    forecasts: pl.DataFrame
    # The same for the training rows, if another method is built on this one.
    training_forecasts: pl.DataFrame | None
    drivers: pl.DataFrame | None
    seconds: float

    def followed_by(self, other: Fit) -> Fit:
        """With the same model's forecasts and drivers for further rows."""
        forecasts = pl.concat([self.forecasts, other.forecasts])
        drivers = [part.drivers for part in (self, other) if part.drivers is not None]
        seconds = self.seconds + other.seconds
        return Fit(forecasts, self.training_forecasts, pl.concat(drivers) if drivers else None, seconds)


type Key = tuple[str, Fold]
type Fits = dict[Key, Fit]


@dataclass(frozen=True)
class Step:
    """A method to fit on a fold."""

    method: Method
    # The fits that it builds on, by the names under which it sees their forecasts.
    members: Mapping[str, Key]
    explain: bool = False


type Plan = dict[Key, Step]


def with_members(names: Iterable[str], registry: Mapping[str, Method]) -> dict[str, Method]:
    """The named methods, the members that they combine, and the yardstick."""
    chosen: dict[str, Method] = {}
    for name in (*names, YARDSTICK):
        chosen |= {each: registry[each] for each in (name, *registry[name].members)}
    return chosen


def make_training(method: Method, fold: Fold, settings: ModelSettings) -> Training:
    """The fold's training rows, less the variables that are empty or constant in them."""
    present = [name for name in method.variables if name in fold.training.columns]
    columns = (fold.training[name] for name in present)
    varying = tuple(column.name for column in columns if column.min() != column.max())
    return Training(fold.training, varying, fold.target, settings)


def forecasts_of(fitted: Fitted, rows: pl.DataFrame) -> pl.DataFrame:
    """firm_id, year, forecast and the method's further columns."""
    if rows.is_empty():
        return rows.select(*KEY).with_columns(forecast=pl.lit(None, pl.Float64))
    made = (
        fitted.details(rows)
        if isinstance(fitted, Detailed)
        else pl.DataFrame({"forecast": fitted.predict(rows)})
    )
    made = rows.select(*KEY).hstack(made).cast({"forecast": pl.Float64})
    if not made["forecast"].is_finite().fill_null(False).all():
        raise ArithmeticError(f"{type(fitted).__name__} gave a forecast that is not a finite number")
    return made


def fit_fold(
    method: Method, fold: Fold, settings: ModelSettings, is_member: bool, explain: bool
) -> Fit | str:
    """The job that workers run. Where the data cannot support the method, it gives the reason."""
    started = time.perf_counter()
    try:
        fitted = method.fit(make_training(method, fold, settings))
    except Unsupported as reason:
        return str(reason)
    forecasts = forecasts_of(fitted, fold.rows)
    seen = None
    if is_member and isinstance(fitted, CrossFitted):
        seen = fitted.held_out_forecasts()
    elif is_member:
        seen = forecasts_of(fitted, fold.training.drop("outcome"))
    drivers = (
        fitted.drivers(fold.rows) if explain and fold.rows.height and isinstance(fitted, Explained) else None
    )
    return Fit(forecasts, seen, drivers, time.perf_counter() - started)


def narrowed(fold: Fold, method: Method, members: Mapping[str, Fit], seed: int = 0) -> Fold:
    """The fold with only the columns that the method reads, and its members' forecasts beside them."""

    def narrow(rows: pl.DataFrame, forecasts: Mapping[str, pl.DataFrame | None]) -> pl.DataFrame:
        rows = fold.select(rows, list(dict.fromkeys((*ALWAYS, *method.variables))))
        for member, made in forecasts.items():
            assert made is not None
            names = {name: f"{member}_{name}" for name in made.drop(KEY).columns} | {"forecast": member}
            rows = rows.join(made.rename(names), KEY, how="left", maintain_order="left")
        return rows

    training = fold.training
    for fit in members.values():
        # A member that learned from a sample has forecasts for that sample only.
        if fit.training_forecasts is not None and method.max_rows:
            training = training.join(fit.training_forecasts, KEY, how="semi", maintain_order="left")
    if method.max_rows and training.height > method.max_rows:
        sample = np.random.default_rng(seed).permutation(training.height)[: method.max_rows]
        training = training[np.sort(sample)]
    return replace(
        fold,
        training=narrow(training, {name: fit.training_forecasts for name, fit in members.items()}),
        rows=narrow(fold.rows, {name: fit.forecasts for name, fit in members.items()}),
        rich=None,
    )


def plan_methods(
    methods: Mapping[str, Method], folds: Sequence[Fold], explain: Collection[Fold] = ()
) -> Plan:
    """Each method on each fold. Those in `explain` also get drivers, from the methods that can give them."""
    return {
        (name, fold): Step(method, {member: (member, fold) for member in method.members}, fold in explain)
        for name, method in methods.items()
        for fold in folds
    }


def fit_plan(plan: Plan, settings: ModelSettings, run: Runner) -> tuple[Fits, dict[Key, str]]:
    """Each step's fit, and the reason wherever there is none."""
    fits: Fits = {}
    reasons: dict[Key, str] = {}
    needed = {key for step in plan.values() for key in step.members.values()}
    for combining in False, True:
        jobs: dict[Key, list[Job]] = {}
        for (name, fold), step in plan.items():
            if bool(step.members) != combining:
                continue
            if name != YARDSTICK and fold.training.height < MIN_TRAINING_ROWS:
                reasons[name, fold] = (
                    f"it needs {MIN_TRAINING_ROWS} known outcomes to learn from, "
                    f"and there are {fold.training.height}"
                )
            elif absent := [key[0] for key in step.members.values() if key not in fits]:
                reasons[name, fold] = f"it needs {' and '.join(absent)}"
            else:
                members = {member: fits[key] for member, key in step.members.items()}
                given = narrowed(fold, step.method, members, settings.seed)
                jobs[name, fold] = _jobs(name, step, given, settings, (name, fold) in needed)
        results = iter(run([job for own in jobs.values() for job in own]))
        for key, own in jobs.items():
            parts = [next(results) for _ in own]
            if isinstance(parts[0], Fit):
                fits[key] = reduce(Fit.followed_by, parts)
            else:
                reasons[key] = parts[0]
    return fits, reasons


def _jobs(name: str, step: Step, fold: Fold, settings: ModelSettings, is_member: bool) -> list[Job]:
    parts = [fold]
    if step.explain and fold.rows.height > EXPLAINED_PER_JOB:
        slices = enumerate(fold.rows.iter_slices(EXPLAINED_PER_JOB), start=1)
        parts = [replace(fold, rows=rows, label=f"{fold.label}, part {number}") for number, rows in slices]
    return [
        Job(
            f"{name} {part.label}",
            fit_fold,
            (step.method, part, settings, is_member, step.explain),
            step.method.cost * (part.training.height + step.explain * 2 * part.rows.height),
        )
        for part in parts
    ]


def fit_methods(
    methods: Mapping[str, Method],
    folds: Sequence[Fold],
    settings: ModelSettings,
    run: Runner,
    explain: Collection[Fold] = (),
) -> tuple[Fits, dict[Key, str]]:
    return fit_plan(plan_methods(methods, folds, explain), settings, run)
