"""Making a stored run current, to publish a draft or to roll back."""

from pathlib import Path

from tasks.report import refresh_report
from tasks.settings import resolve_settings
from warehouse.atomic import turn, writing
from warehouse.connection import reading
from warehouse.runs import drop_old_bulk, make_current, require_whole


def promote(warehouse: Path, run_id: int) -> list[str]:
    """Gives the lines to show."""
    with turn(warehouse, resolve_settings(None, warehouse).compute.wait_minutes):
        with reading(warehouse) as db:
            require_whole(db, run_id)
        with writing(warehouse) as db:
            targets = make_current(db, run_id)
            drop_old_bulk(db)
        return [f"Run {run_id} is now current for {', '.join(targets)}.", refresh_report(warehouse)]
