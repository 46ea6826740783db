"""The retrain flow: load, rebuild features, backtest, retrain and publish."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
from prefect import flow

from firmcast.extracts.summary import LoadSummary
from firmcast.selection import choose_methods
from firmcast.yearly import forecast_all
from schemas.errors import UserError
from schemas.settings import Target
from tasks.compute import Sealed, computing
from tasks.load import load_extracts
from tasks.panel import read_panel
from tasks.publish import Run, publish
from tasks.settings import resolve_settings
from warehouse.atomic import turn
from warehouse.connection import reading
from warehouse.runs import last_scheduled_origin, utc_now


@dataclass(frozen=True)
class RunSummary:
    warehouse: Path
    run_id: int
    # Why the run was stored without becoming current; None if it was published.
    why_draft: str | None
    label: str | None
    load: LoadSummary
    origin: int
    filings: dict[int, int]
    published: dict[str, str]
    notes: list[str]
    # The run's rows of these stored tables, where it has any.
    tables: dict[str, pl.DataFrame]


@flow(name="retrain", persist_result=False)
def retrain(
    extracts: Path,
    warehouse: Path,
    methods: list[str] | None = None,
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
        methods: The methods to run; all if empty. The first named for a job is the one published.
        targets: What to forecast; if empty, as the settings say.
        backtest_years: How many past years to score each method on.
        as_of: Use no data after this year. The run is then a draft.
        draft: Store the run without replacing the published forecasts.
        config: A settings file, laid over the folder's firmcast.toml for this run.
        scheduled: Fail if the origin year has not advanced since the last scheduled run.
    """
    started_at = utc_now()
    overrides = {"methods": methods or None, "targets": targets or None, "backtest_years": backtest_years}
    settings = resolve_settings(extracts, warehouse, config, as_of=as_of, **overrides)
    choose_methods(settings)  # A mistyped name should not wait for the load.
    with turn(warehouse, settings.compute.wait_minutes):
        load = load_extracts(extracts, warehouse, settings.extracts)
        panel = read_panel(warehouse)
        origin = panel.origin_year(settings.as_of)
        if scheduled:
            _require_new_year(warehouse, extracts, origin)
        with computing(warehouse, settings.compute) as run:
            output = forecast_all(panel, origin, settings, run)
        run_id, why_draft = publish(
            warehouse, Run(started_at, origin, settings, draft, scheduled), Sealed(output)
        )
    tables = {name: output.tables[name] for name in ("accuracy", "failure_accuracy") if name in output.tables}
    return RunSummary(
        warehouse,
        run_id,
        why_draft,
        settings.label,
        load,
        origin,
        panel.filings(),
        output.published,
        output.notes,
        tables,
    )


def _require_new_year(warehouse: Path, extracts: Path, origin: int) -> None:
    with reading(warehouse) as db:
        previous = last_scheduled_origin(db)
    if previous is not None and origin <= previous:
        raise UserError(
            f"There is no new year: the last scheduled run already forecast from {previous}, and the latest "
            f"well-filed year is {origin}. Put the new export in {extracts}, then start the run again."
        )
