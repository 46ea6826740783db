"""Storing a study's results."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from schemas.studies import STORED
from warehouse.connection import STORE, Connection
from warehouse.layout import insert

if TYPE_CHECKING:
    import polars as pl


def replace_study(db: Connection, study: str, tables: Mapping[str, pl.DataFrame]) -> None:
    """Put these rows, by stored table, in place of all that the study had."""
    stored = {table.name: table for table in STORED}
    for name in stored:
        db.execute(f"DELETE FROM {STORE}.{name} WHERE study = ?", [study])
    for name, rows in tables.items():
        insert(db, stored[name], rows)
