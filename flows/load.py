"""Loading without retraining, and withdrawing a load."""

from pathlib import Path

from prefect import flow

from firmcast.extracts.summary import LoadSummary
from firmcast.panel import Panel
from firmcast.support import describe_support
from flows.begin import begin_flow
from tasks.artifacts import post_lines
from tasks.load import load_extracts, withdraw_load
from tasks.settings import resolve_settings
from warehouse.atomic import turn
from warehouse.connection import reading
from warehouse.load_queries import panel_outline


@flow(name="load", persist_result=False)
def load(extracts: Path, warehouse: Path, config: Path | None = None) -> LoadSummary:
    """Load and validate a folder of extracts, and retrain nothing.

    Args:
        extracts: The folder of statements, traffic and ratings.
        warehouse: The DuckDB file to load them into. It is made if it does not exist.
        config: A settings file, whose values come before those of the folder's firmcast.toml.
    """
    begin_flow(extracts=extracts, warehouse=warehouse, config=config)
    settings = resolve_settings(extracts, warehouse, config)
    with turn(warehouse, settings.compute.wait_minutes):
        summary = load_extracts(extracts, warehouse, settings.extracts)
        with reading(warehouse) as db:
            summary.support = describe_support(Panel(**panel_outline(db)))
    post_lines("load-summary", "What was loaded", summary.lines(), settings.label)
    return summary


def forget(warehouse: Path, load_id: int, undo: bool = False) -> list[str]:
    """Withdraw a load or, with `undo`, bring it back. Gives what was done, as plain lines."""
    with turn(warehouse, resolve_settings(None, warehouse).compute.wait_minutes):
        return withdraw_load(warehouse, load_id, undo)
