"""Storing runs, and choosing which of them is current."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from schemas.catalog import BULKY, STORED
from schemas.errors import UserError
from schemas.results import STORED_RUNS
from warehouse.connection import STORE, Connection
from warehouse.layout import insert

if TYPE_CHECKING:
    import polars as pl

RUNS_KEPT_WHOLE = 5
WHOLE_RUNS = f"""
    SELECT run_id FROM {STORE}.current_runs
    UNION (SELECT run_id FROM {STORE}.runs ORDER BY run_id DESC LIMIT {RUNS_KEPT_WHOLE})
"""


def utc_now() -> datetime:
    """Times are stored in UTC, without a zone, which every client can read."""
    return datetime.now(UTC).replace(tzinfo=None)


def published_methods(db: Connection) -> dict[str, str]:
    return dict(db.execute(f"SELECT target, method FROM {STORE}.current_runs").fetchall())


def last_scheduled_origin(db: Connection) -> int | None:
    [(origin,)] = db.execute("SELECT arg_max(origin_year, run_id) FROM runs WHERE was_scheduled").fetchall()
    return None if origin is None else int(origin)


def store_run(db: Connection, facts: dict[str, Any], tables: Mapping[str, pl.DataFrame]) -> int:
    """Add a run as a draft, and give its id. `tables` holds its rows by stored table."""
    import polars as pl

    [(run_id,)] = db.execute(f"SELECT coalesce(max(run_id), 0) + 1 FROM {STORE}.runs").fetchall()
    [(data_state,)] = db.execute(f"FROM {STORE}.data_state").fetchall()
    stored = {table.name: table for table in STORED}
    for name, rows in {
        STORED_RUNS.name: pl.DataFrame([facts | {"data_state": data_state}]),
        **tables,
    }.items():
        if rows.height:
            insert(db, stored[name], rows.with_columns(run_id=run_id))
    return int(run_id)


def require_whole(db: Connection, run_id: int) -> None:
    whole = sorted(kept for (kept,) in db.execute(WHOLE_RUNS).fetchall())
    if run_id not in whole:
        choices = (
            f"These can be promoted: {', '.join(map(str, whole))}." if whole else "There are no runs yet."
        )
        raise UserError(
            f"Run {run_id} is neither current nor among the last {RUNS_KEPT_WHOLE}, which alone are kept "
            f"whole. {choices}"
        )


def make_current(db: Connection, run_id: int) -> list[str]:
    """Show this run in the result views, and give the targets for which it now shows."""
    require_whole(db, run_id)
    published = db.execute(
        f"""
        INSERT INTO {STORE}.publications
        SELECT (SELECT coalesce(max(publication_id), 0) + 1 FROM {STORE}.publications), run_id, target, ?
        FROM {STORE}.run_targets WHERE run_id = ?
        RETURNING target
        """,
        [utc_now(), run_id],
    )
    return [target for (target,) in published.fetchall()]


def drop_old_bulk(db: Connection) -> None:
    for table in BULKY:
        db.execute(f"DELETE FROM {STORE}.{table.name} WHERE run_id NOT IN ({WHOLE_RUNS})")
