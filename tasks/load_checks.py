"""Running the guards on loads that are stored but not yet committed, and filling in the summary."""

from firmcast.extracts import guards
from firmcast.extracts.layouts import LAYOUTS
from firmcast.extracts.plan import Load, Step
from firmcast.extracts.summary import FileReport, LoadSummary, RejectReason, counted, describe_matching
from warehouse import load_queries
from warehouse.connection import Connection
from warehouse.loads import stored_loads


def known_loads(db: Connection) -> dict[int, Load]:
    return {row["load_id"]: Load.from_stored(row) for row in stored_loads(db)}


def check_loads(db: Connection, read: list[FileReport]) -> list[str]:
    """Refuse a wrong unit, and give the warnings on the files just read."""
    loads = known_loads(db)
    ids = [file.load_id for file in read if file.load_id]
    new = [file.load_id for file in read if file.load_id and file.status == "loaded"]
    guards.refuse_unit_jumps(load_queries.sampled_amounts(db, ids), ids, loads)
    warnings = guards.emptied_columns(load_queries.filled_by_year(db, ids))
    if new and new[0] > 1:
        warnings += guards.unmatched_ids(load_queries.id_matches(db, new[0]), loads)
    last_of_name: dict[str, int] = {}
    for load_id, load in loads.items():
        old = last_of_name.get(load.file)
        if old and load_id in new and (kept := load_queries.rows_kept(db, old, load_id)):
            warnings.append(
                f"{load.file} lacks {counted(kept, 'row')} that it had in load {old}; what it had was kept. "
                f"If that was wrong, withdraw it with: firmcast forget {old}"
            )
        if not load.withdrawn:
            last_of_name[load.file] = load_id
    return warnings


def report_unread(summary: LoadSummary, step: Step, known: list[Load]) -> None:
    """Account for a file whose content the warehouse has seen."""
    if step.is_copy or step.load is None:
        summary.files.append(FileReport(step.file.name, "copy"))
        return
    load = step.load
    summary.files.append(
        FileReport(step.file.name, "withdrawn" if load.withdrawn else "unchanged", load.load_id)
    )
    if step.file.name == load.file and not load.withdrawn:
        summary.warnings += [
            f"{load.file} is the same as in load {load.load_id}, but the version in load {later.load_id} is "
            f"later and still wins. To go back to this one: firmcast forget {later.load_id}"
            for later in known
            if later.file == load.file and later.load_id > load.load_id and not later.withdrawn
        ]


def complete_summary(db: Connection, summary: LoadSummary) -> None:
    counts = {row.pop("load_id"): row for row in load_queries.load_counts(db).iter_rows(named=True)}
    for file in summary.files:
        vars(file).update(counts.get(file.load_id, {}))
        if file.was_read and 0 < file.rows == file.rejected:
            summary.warnings.append(f"{file.name}: every row is in rejects.")
        elif file.was_read and not file.rows:
            summary.warnings.append(f"{file.name}: it has a header but no data rows.")
    reasons = load_queries.reject_reasons(db, [file.load_id for file in summary.files if file.load_id])
    summary.rejects = [RejectReason(**row) for row in reasons.iter_rows(named=True)]
    names = {name for row in counts.values() for name in row["kind"].split(", ")}
    if linked := {layout.kind for layout in LAYOUTS if layout.name in names} - {"statements"}:
        summary.matching = describe_matching(
            load_queries.matching(db).row(0, named=True), sorted(linked, reverse=True)
        )
