"""The one write that ends a run."""

import logging
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import polars as pl
from prefect import task
from prefect.cache_policies import NO_CACHE

from firmcast.jobs import Output
from schemas.catalog import STORED
from schemas.settings import Settings
from tasks.compute import Sealed
from warehouse.atomic import writing
from warehouse.runs import drop_old_bulk, make_current, published_methods, store_run, utc_now

log = logging.getLogger("firmcast")


@dataclass(frozen=True)
class Run:
    started_at: datetime
    origin: int
    settings: Settings
    draft: bool
    scheduled: bool


@task(cache_policy=NO_CACHE, persist_result=False)
def publish(warehouse: Path, run: Run, sealed: Sealed[Output]) -> tuple[int, str | None]:
    """Store the run, and make it current unless it is an experiment. Gives its id and why it is a draft."""
    log.info("Storing the run")
    output = sealed.value
    tables = output.tables | {
        "run_targets": pl.DataFrame(
            {"target": list(output.published), "method": list(output.published.values())}
        ),
        "run_notes": pl.DataFrame({"note": output.notes}),
    }
    for table in STORED:
        if table.name in tables and table.name != "features":
            table.pandera().validate(table.conform(tables[table.name].with_columns(run_id=0)), lazy=True)
    facts = {
        "started_at": run.started_at,
        "origin_year": run.origin,
        "settings": run.settings.model_dump_json(),
        "version": version("firmcast"),
        "seconds": (utc_now() - run.started_at).total_seconds(),
        "was_scheduled": run.scheduled,
        "label": run.settings.label,
    }
    with writing(warehouse) as db:
        why_draft = _why_draft(run, published_methods(db), output.published)
        run_id = store_run(db, facts, tables)
        if not why_draft:
            make_current(db, run_id)
        drop_old_bulk(db)
    return run_id, why_draft


def _why_draft(run: Run, current: dict[str, str], proposed: dict[str, str]) -> str | None:
    if run.draft:
        return "a draft was asked for"
    if run.settings.as_of is not None:
        return f"it is as of {run.settings.as_of}"
    for target, method in proposed.items():
        if current.get(target, method) != method:
            return f"it would change the published method for {target} from {current[target]} to {method}"
    return None
