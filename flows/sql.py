"""`firmcast sql`: a read-only query."""

from pathlib import Path

from warehouse.connection import reading


def run_query(query: str, warehouse: Path, as_csv: bool, out: Path | None) -> None:
    with reading(warehouse) as db:
        db.sql(query).show()
