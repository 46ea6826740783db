"""From the warehouse to the report's page."""

import logging
from pathlib import Path

from firmcast.report.facts import Facts
from firmcast.report.yearly import report_html
from schemas.errors import UserError
from tasks.files import replacing
from warehouse.atomic import beside
from warehouse.connection import reading
from warehouse.report import read_report_frames

log = logging.getLogger("firmcast")


def write_report(warehouse: Path, out: Path, draft_id: int | None = None) -> None:
    """Write the page of the current runs, or of one draft."""
    with reading(warehouse) as db:
        facts = Facts(**read_report_frames(db, draft_id), is_draft=draft_id is not None)
    if facts.runs.is_empty():
        raise UserError(
            f"{warehouse} has no published run to report. Make one with firmcast run, or publish a draft "
            "with firmcast promote."
        )
    with replacing(out, warehouse) as partial:
        partial.write_text(report_html(facts), encoding="utf-8")


def refresh_report(warehouse: Path, draft_id: int | None = None) -> str:
    """Write the page that lies beside the warehouse, and give a line that says where, or why not.

    The run is already stored, so no fault here may pass for its failure.
    """
    out = beside(warehouse, ".report.html" if draft_id is None else ".draft.html")
    log.info("Writing the report")
    try:
        write_report(warehouse, out, draft_id)
    except Exception as error:
        if not isinstance(error, UserError):
            log.exception("The report failed")
        return f"The run is stored, but its report is missing or out of date: {error}"
    return f"Report: {out}"
