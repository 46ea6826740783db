"""The profitability job of a run: backtest every method, then forecast the year after the origin."""

from collections import defaultdict

import polars as pl
from polars import col

from firmcast.evaluation.accuracy import accuracy_table
from firmcast.evaluation.fitting import Fits, fit_plan, plan_methods, with_members
from firmcast.evaluation.folds import Examples, Fold, make_examples
from firmcast.evaluation.metrics import compare_methods, with_errors
from firmcast.evaluation.skipped import skipped_firms
from firmcast.jobs import Output, Runner
from firmcast.methods.blend.plan import BLEND, BlendPlan
from firmcast.methods.registry import METHODS
from firmcast.panel import Panel
from schemas.errors import UserError
from schemas.features import CAPS
from schemas.results import UNCERTAINTY
from schemas.settings import Settings

SIGNIFICANCE = 0.05


def forecast_profitability(
    panel: Panel,
    features: pl.DataFrame,
    origin: int,
    methods: tuple[str, ...],
    settings: Settings,
    run: Runner,
) -> Output:
    """Run `methods` for each of the settings' ROA and ROE. The first of them is published."""
    targets = [target for target in CAPS if target in settings.targets]
    examples = {target: make_examples(features, target, settings.sample) for target in targets}
    folds = {target: _plan(examples[target], origin, settings.backtest_years) for target in targets}
    every = [fold for planned in folds.values() for fold in planned]
    plan = plan_methods(with_members(methods, METHODS), every)
    blend = BlendPlan.make(features, every, settings) if BLEND in methods else None
    fits, reasons = fit_plan(plan | (blend.steps(origin) if blend else {}), settings.models, run)
    fits |= blend.roe_drivers(fits, origin) if blend else {}

    output, tables = Output(), defaultdict(list)
    for target in targets:
        own = [key for key in plan if key[1].target == target]
        left_out = {key[0]: reasons[key] for key in own if key in reasons}
        if not own or methods[0] in left_out:
            why = f"{methods[0]} cannot run: {left_out[methods[0]]}" if own else _no_rows(target, origin)
            output.notes.append(f"{target.upper()} is not forecast, because {why}.")
            continue
        final = folds[target][-1]
        made = _tables(
            {key: fits[key] for key in own if key[0] not in left_out}, examples[target], final, methods[0]
        )
        made["forecasts"] = made["forecasts"].join(panel.firms, "firm_id", how="left", maintain_order="left")
        made["skipped"] = skipped_firms(
            panel, features, final.rows["firm_id"], target, origin, settings.sample
        )
        if blend and BLEND not in left_out:
            made |= blend.scenario_tables(fits, folds[target], made.get("backtests"))
        output.published[target] = methods[0]
        output.notes += [f"{name} is left out for {target.upper()}: {why}." for name, why in left_out.items()]
        output.notes += _backtest_notes(made, target, len(folds[target]) - 1, methods[0], settings)
        for name, table in made.items():
            tables[name].append(table.with_columns(target=pl.lit(target)))
    if blend and output.published and (why_not := blend.why_no_scenarios(reasons, origin)):
        output.notes.append(f"Scenarios are left out: {why_not}.")
    if not output.published:
        raise UserError(
            " ".join(output.notes) + " Load at least two consecutive years of net profit and assets (and "
            "equity, for ROE) for ten firms or more; five years give a backtest too. What was loaded is kept."
        )
    output.tables = {name: pl.concat(parts, how="diagonal_relaxed") for name, parts in tables.items()}
    return output


def _plan(examples: Examples, origin: int, backtest_years: int) -> list[Fold]:
    """The backtest's folds and then the forecast's; none if there is no firm to forecast."""
    final = examples.fold(origin)
    earlier = [examples.fold(year) for year in examples.backtest_origins(origin, backtest_years)]
    return [*earlier, final] if final.rows.height else []


def _no_rows(target: str, origin: int) -> str:
    needs = "positive assets" if target == "roa" else "equity and leverage within sample.roe_max_leverage"
    return f"no firm in the sample has net profit and {needs} for {origin}"


def _tables(fits: Fits, examples: Examples, final: Fold, published: str) -> dict[str, pl.DataFrame]:
    """One target's rows for the result tables. From here on, `year` is the year being forecast."""
    blank = pl.DataFrame(schema={column.name: pl.Float64 for column in UNCERTAINTY})
    made = [
        fit.forecasts.with_columns(col("year") + 1, method=pl.lit(name)) for (name, _), fit in fits.items()
    ]
    forecasts = pl.concat([*made, blank], how="diagonal")
    ahead = forecasts.filter(col("year") > final.origin)
    tables = {
        "method_forecasts": ahead,
        "forecasts": ahead.filter(method=published).with_columns(final.rows["last_value"]),
    }
    if (drivers := fits[published, final].drivers) is not None:
        tables["drivers"] = drivers.with_columns(year=final.origin + 1)
    scored = forecasts.join(examples.actuals, ["firm_id", "year"], maintain_order="left")
    if scored.height:
        scored = with_errors(scored, examples.target)
        timed = [
            (name, fold.origin + 1, fit.seconds) for (name, fold), fit in fits.items() if fold is not final
        ]
        seconds = pl.DataFrame(
            timed, {"method": pl.String, "year": pl.Int32, "fit_seconds": pl.Float64}, orient="row"
        )
        tables |= {
            "backtests": scored,
            "accuracy": accuracy_table(scored, seconds),
            "accuracy_by_year": accuracy_table(scored, seconds, "year"),
            "comparisons": compare_methods(scored),
        }
    return tables


def _backtest_notes(
    tables: dict[str, pl.DataFrame], target: str, years: int, published: str, settings: Settings
) -> list[str]:
    notes = []
    if years < settings.backtest_years:
        notes.append(
            f"{target.upper()} is backtested on {years} of the {settings.backtest_years} years asked for: "
            "each needs two earlier years of outcomes to train on."
        )
    if "comparisons" in tables:
        better = tables["comparisons"].filter(
            col("against") == published, col("mae_difference") < 0, col("wilcoxon_p") < SIGNIFICANCE
        )
        if better.height:
            names = ", ".join(better.sort("mae_difference")["method"])
            notes.append(f"For {target.upper()}, {names} beat the published {published} significantly.")
    return notes
