"""The retrain flow: load, rebuild features, backtest, retrain and publish."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from prefect import flow

from firmcast.selection import METHOD_NAMES
from firmcast.yearly import forecast_all
from flows.begin import begin_flow
from flows.summary import RunSummary
from schemas import failure, results
from schemas.errors import UserError
from schemas.settings import Target
from tasks.artifacts import post_lines, post_rankings
from tasks.compute import Sealed, computing
from tasks.load import load_extracts
from tasks.panel import read_panel
from tasks.publish import Run, publish
from tasks.report import refresh_report
from tasks.settings import run_settings
from warehouse.atomic import turn
from warehouse.connection import reading
from warehouse.runs import last_scheduled_origin, utc_now

log = logging.getLogger("firmcast")

# The run form offers a Literal's values as choices. A type checker cannot read one made from the registry.
if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[METHOD_NAMES]


@flow(name="retrain", persist_result=False)
def retrain(
    extracts: Path,
    warehouse: Path,
    methods: list[MethodName] | None = None,
    targets: list[Target] | None = None,
    backtest_years: int | None = None,
    as_of: int | None = None,
    draft: bool = False,
    config: Path | None = None,
    scheduled: bool = False,
) -> RunSummary:
    """Load a folder of extracts, backtest and retrain the methods, and publish next year's forecasts.

    Args:
        extracts: The folder with the statements, traffic and ratings.
        warehouse: The DuckDB file. It is made if it does not exist.
        methods: The methods to run; if empty, as the settings say. The first named for a job is published.
        targets: What to forecast; if empty, as the settings say.
        backtest_years: How many past years to score each method on.
        as_of: Use no data after this year. The run is then a draft.
        draft: Store the run without replacing the published forecasts.
        config: A settings file, laid over the folder's firmcast.toml for this run.
        scheduled: Fail if the origin year has not advanced since the last scheduled run.
    """
    begin_flow(extracts=extracts, warehouse=warehouse, config=config)
    started_at = utc_now()
    overrides = {"methods": methods or None, "targets": targets or None, "backtest_years": backtest_years}
    settings = run_settings(extracts, warehouse, config, as_of=as_of, **overrides)
    with turn(warehouse, settings.compute.wait_minutes):
        load = load_extracts(extracts, warehouse, settings.extracts)
        post_lines("load-summary", "What was loaded", load.lines(), settings.label)
        panel = read_panel(warehouse)
        origin = panel.origin_year(settings.as_of)
        if scheduled:
            _require_new_year(warehouse, extracts, origin)
        with computing(warehouse, settings.compute) as run:
            output = forecast_all(panel, origin, settings, run)
        run_id, why_draft = publish(
            warehouse, Run(started_at, origin, settings, draft, scheduled), Sealed(output)
        )
        report = refresh_report(warehouse, run_id if why_draft else None)
    accuracy, failure_accuracy = (
        table.conform(output.tables.get(table.name, table.empty()))
        for table in (results.ACCURACY, failure.ACCURACY)
    )
    summary = RunSummary(
        warehouse=warehouse,
        run_id=run_id,
        why_draft=why_draft,
        label=settings.label,
        load=load,
        origin=origin,
        is_as_of=settings.as_of is not None,
        filings=panel.filings(),
        published=output.published,
        notes=output.notes,
        accuracy=accuracy,
        failure_accuracy=failure_accuracy,
        report=report,
    )
    _post(summary)
    return summary


def _post(run: RunSummary) -> None:
    """The run is already stored, so no fault here may pass for its failure."""
    try:
        post_lines("run-summary", "The run", [run.origin_line(), *run.outcome_lines(), *run.notes], run.label)
        post_rankings(run.accuracy, run.failure_accuracy, run.published, run.label)
    except Exception:
        log.exception("Run %d is stored, but its artifacts could not be sent to Prefect", run.run_id)


def _require_new_year(warehouse: Path, extracts: Path, origin: int) -> None:
    with reading(warehouse) as db:
        previous = last_scheduled_origin(db)
    if previous is not None and origin <= previous:
        raise UserError(
            f"There is no new year: the last scheduled run already forecast from {previous}, and the latest "
            f"well-filed year is {origin}. Put the new export in {extracts}, then start the run again."
        )
