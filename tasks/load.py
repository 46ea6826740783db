"""Loading a folder of extracts into the warehouse, in one commit, and withdrawing a load."""

import json
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl
from prefect import task
from prefect.cache_policies import NO_CACHE

from firmcast.extracts.folder import TABLES, find_files
from firmcast.extracts.guards import future_years, idle_patterns
from firmcast.extracts.plan import Load, Step, plan_steps
from firmcast.extracts.reading import Extract, read_extract
from firmcast.extracts.restricting import Qualifying, restrict
from firmcast.extracts.summary import FileReport, LoadSummary, Status, counted, printable
from schemas.errors import UserError
from schemas.extract_settings import ExtractSettings
from schemas.settings import SETTINGS_FILE
from tasks.load_checks import check_loads, complete_summary, known_loads, report_unread
from warehouse.atomic import turn, writing
from warehouse.connection import Connection, is_warehouse, reading
from warehouse.load_queries import load_counts, stored_candidates
from warehouse.loads import last_settings, set_withdrawn, store_load, store_settings
from warehouse.restating import resolve


@task(cache_policy=NO_CACHE)
def load_extracts(folder: Path, warehouse: Path, settings: ExtractSettings) -> LoadSummary:
    """Load the folder's new and changed files. A refusal leaves the warehouse as it was."""
    files, unread = find_files(folder)
    summary = LoadSummary(
        unrecognised=unread, warnings=idle_patterns([file.name for file in files], settings)
    )
    if not files:
        raise _nothing_to_load(folder, summary)
    with turn(warehouse), ExitStack() as commit:
        known, stored_text = _remembered(warehouse)
        steps, first_years = _restricted(plan_steps(files, known, settings), known, warehouse, settings)
        # The write begins with the first thing to store, so an unchanged folder leaves the file untouched.
        draft = cache(lambda: commit.enter_context(writing(warehouse)))
        for at, step in enumerate(steps):
            if not step.read:
                report_unread(summary, step, known)
            elif extract := _read(step, steps[at + 1 :], summary):
                summary.files.append(_store(draft(), step, extract, first_years))
        if not summary.files:
            raise _nothing_to_load(folder, summary)
        text = _settings_text(folder)
        if text not in (None, stored_text):
            store_settings(draft(), str(text))
        db = draft() if draft.cache_info().currsize else commit.enter_context(reading(warehouse))
        if read := [file for file in summary.files if file.was_read]:
            all_new = all(file.status == "loaded" for file in read)
            resolve(db, read[0].load_id if all_new else None)
            summary.warnings += check_loads(db, read)
        complete_summary(db, summary)
    return summary


def withdraw_load(warehouse: Path, load_id: int, undo: bool = False) -> list[str]:
    """Withdraw a load, or bring a withdrawn one back, and say what that did."""
    with reading(warehouse) as db:
        load = known_loads(db).get(load_id)
    if load is None:
        raise UserError(
            f"{warehouse} has no load {load_id}. List its loads with: "
            f'firmcast sql "from loads" --warehouse {warehouse}'
        )
    name = printable(f"Load {load_id} ({load.file})")
    if load.withdrawn != undo:
        return [f"{name} is {'not' if undo else 'already'} withdrawn. Nothing was changed."]
    with writing(warehouse) as db:
        restated = load_counts(db).filter(load_id=load_id)["restated"].item()
        set_withdrawn(db, load_id, not undo)
        resolve(db)
    stale = "Published forecasts stay as they are until the next run."
    if undo:
        return [f"{name} is back in force, with the rank that it had.", stale]
    return [
        f"{name} is withdrawn, and stays so even if the file is still in the folder.",
        *([f"It had restated {counted(restated, 'value')}, which it no longer does."] if restated else []),
        stale,
        f"To bring it back: firmcast forget {load_id} --undo --warehouse {warehouse}",
    ]


def _remembered(warehouse: Path) -> tuple[list[Load], str | None]:
    if not is_warehouse(warehouse):
        return [], None
    with reading(warehouse) as db:
        return list(known_loads(db).values()), last_settings(db)


def _restricted(
    steps: list[Step], known: list[Load], warehouse: Path, settings: ExtractSettings
) -> tuple[list[Step], pl.DataFrame | None]:
    """The steps, and the year from which each firm is kept, if the settings restrict the load.

    That takes a pass of its own over the files, since a register's years do not fit in memory together.
    """
    if not any(step.read and step.options.restricted for step in steps):
        return steps, None
    qualifying, years = Qualifying(settings), set[int]()

    def gather(chosen: list[Step]) -> None:
        for step in chosen:
            filings = read_extract(step.file, step.options).filings
            qualifying.add_filings(filings)
            years.update(filings["year"].drop_nulls().unique())

    gather([step for step in steps if step.read])
    # A new file can make a firm qualify in a year for which an older file's rows were excluded.
    reopened = [
        step
        for step in steps
        if step.load and step.load.last_excluded and not (step.read or step.is_copy or step.load.withdrawn)
        if years and step.load.last_excluded >= min(years)
    ]
    gather(reopened)
    steps = [replace(step, read=True) if step in reopened else step for step in steps]
    replaced = {step.load.load_id for step in steps if step.load and step.read}
    if staying := [load for load in known if not load.withdrawn and load.load_id not in replaced]:
        with reading(warehouse) as db:
            firms = stored_candidates(db, [load.load_id for load in staying], settings.min_revenue)
        qualifying.add_stored(firms, [load.load_id for load in staying if load.options.restricted])
    return steps, qualifying.first_years()


def _read(step: Step, later: list[Step], summary: LoadSummary) -> Extract | None:
    """What the file holds, unless that is nothing to store."""
    extract = read_extract(step.file, step.options)
    if (
        not step.load
        and extract.kinds
        and any(x.file.is_content(step.file.sha256, extract.from_name) for x in later)
    ):
        summary.files.append(FileReport(step.file.name, "copy"))
        return None
    summary.unrecognised += extract.unrecognised
    summary.warnings += extract.notes + future_years(step.file.name, extract.filings)
    if step.load and not extract.kinds:
        summary.files.append(FileReport(step.file.name, "unchanged", step.load.load_id))
        summary.warnings.append(
            f"{step.file.name} fits no layout under the present settings. Its values from load "
            f"{step.load.load_id} were kept."
        )
    return extract if extract.kinds else None


def _store(db: Connection, step: Step, extract: Extract, first_years: pl.DataFrame | None) -> FileReport:
    excluded, last_excluded = 0, None
    if first_years is not None:
        extract.filings, excluded, last_excluded = restrict(extract.filings, first_years)
    facts = {
        "file": step.settings_name,
        "sha256": step.file.sha256,
        "rows": extract.rows,
        "kind": ", ".join(extract.kinds),
        "options": step.options.model_dump_json(exclude_defaults=True),
        "from_name": json.dumps(extract.from_name),
        "excluded": excluded,
        "last_excluded": last_excluded,
    }
    load_id = store_load(db, step.load.load_id if step.load else None, facts, extract.content())
    status: Status = "read again" if step.load else "loaded"
    return FileReport(step.file.name, status, load_id, unknown_columns=extract.unknown_columns)


def _settings_text(folder: Path) -> str | None:
    file = folder / SETTINGS_FILE
    return file.read_text(encoding="utf-8-sig") if file.exists() else None


def _nothing_to_load(folder: Path, summary: LoadSummary) -> UserError:
    found = "\n".join(["", *map(printable, summary.unrecognised)]) or " It has no such file."
    return UserError(
        f"{folder}: nothing to load. firmcast needs a file ({', '.join(TABLES)}) with a table in a known "
        f"layout, such as the columns firm_id, year, net_profit and total_assets.{found}"
    )
