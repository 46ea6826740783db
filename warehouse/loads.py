"""Storing, replacing and withdrawing loads."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from schemas.loads import CONTENT, LOAD_FILES
from schemas.table import Table
from warehouse.connection import STORE, Connection
from warehouse.layout import insert

if TYPE_CHECKING:
    import polars as pl


def last_settings(db: Connection) -> str | None:
    """The text of the last firmcast.toml that a load saw."""
    [(text,)] = db.execute(f"SELECT arg_max(text, number) FROM {STORE}.settings_files").fetchall()
    return text


def store_settings(db: Connection, text: str) -> None:
    db.execute(
        f"INSERT INTO {STORE}.settings_files SELECT count(*) + 1, ? FROM {STORE}.settings_files", [text]
    )


def stored_loads(db: Connection) -> list[dict[str, Any]]:
    rows = db.execute(f"SELECT {_quoted(LOAD_FILES.names)} FROM {STORE}.loads ORDER BY load_id").fetchall()
    return [dict(zip(LOAD_FILES.names, row, strict=True)) for row in rows]


def store_load(
    db: Connection, load_id: int | None, facts: dict[str, Any], content: dict[Table, pl.DataFrame]
) -> int:
    """Store a new load, or replace the one given, which keeps its rank and its time of arrival.

    The views are right again only after `restating.resolve`.
    """
    import polars as pl

    now = _now()
    if load_id is None:
        query = f"""
            INSERT INTO {STORE}.loads (load_id, loaded_at)
            SELECT coalesce(max(load_id), 0) + 1, ? FROM {STORE}.loads RETURNING load_id"""
        [(load_id,)] = db.execute(query, [now]).fetchall()
    else:
        for table in CONTENT:
            db.execute(f"DELETE FROM {STORE}.{table.name} WHERE load_id = ?", [load_id])
    _update(db, load_id, facts | {"changed_at": now})
    for table, rows in content.items():
        if rows.height:
            insert(db, table, rows.with_columns(load_id=pl.lit(load_id), stands=True))
    return load_id


def set_withdrawn(db: Connection, load_id: int, withdrawn: bool) -> None:
    now = _now()
    _update(db, load_id, {"withdrawn_at": now if withdrawn else None, "changed_at": now})


def _update(db: Connection, load_id: int, values: dict[str, Any]) -> None:
    settings = ", ".join(f'"{name}" = ?' for name in values)
    db.execute(f"UPDATE {STORE}.loads SET {settings} WHERE load_id = ?", [*values.values(), load_id])


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
