"""Choosing a study and its year, and storing what it finds."""

from importlib import import_module
from pathlib import Path

import polars as pl
from prefect import task
from prefect.cache_policies import NO_CACHE

from firmcast.features.build import build_features
from firmcast.jobs import Runner
from firmcast.panel import Panel
from firmcast.studies.result import Study, StudyResult
from schemas.errors import UserError
from schemas.settings import Settings
from schemas.studies import STORED
from tasks.compute import Sealed
from warehouse.atomic import writing
from warehouse.studies import replace_study


def run_study(name: str, panel: Panel, settings: Settings, run: Runner) -> StudyResult:
    """Test on the panel's last well-filed year, or on the year after `as_of`."""
    year = panel.origin_year(settings.as_of)
    if settings.as_of is not None:
        filings, year = panel.filings(), year + 1
        if year not in filings:
            usable = ", ".join(str(each) for each in filings if each + 1 in filings) or "none"
            raise UserError(
                f"--as-of {settings.as_of}: a study tests on the year after, and no firm filed net profit "
                f"and assets for {year}. Leave --as-of out, or choose one of: {usable}."
            )
    study: Study = getattr(import_module(f"firmcast.studies.{name}"), f"{name}_study")
    return study(panel, build_features(panel, settings, through=year), year, settings, run)


@task(cache_policy=NO_CACHE, persist_result=False)
def store_study(warehouse: Path, name: str, sealed: Sealed[StudyResult]) -> None:
    """Replace the study's rows in one write."""
    stored = {table.name: table for table in STORED}
    tables = {
        table: stored[table].conform(rows.with_columns(study=pl.lit(name))).fill_nan(None)
        for table, rows in sealed.value.tables.items()
        if rows.height
    }
    for table, rows in tables.items():
        stored[table].pandera().validate(rows, lazy=True)
    with writing(warehouse) as db:
        replace_study(db, name, tables)
