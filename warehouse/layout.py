"""Making a warehouse's tables, views and comments from the schemas, and adding rows to them."""

from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from schemas.catalog import STORED, VIEWS
from schemas.errors import UserError
from schemas.table import Table
from warehouse.connection import FORMAT_VERSION, STORE, Connection
from warehouse.migrations import STEPS

if TYPE_CHECKING:
    import polars as pl


def bring_up_to_date(db: Connection, version: int, path: Path) -> None:
    """Migrate a warehouse of format `version` (0: an empty file), and rebuild its views."""
    for old in range(version or FORMAT_VERSION, FORMAT_VERSION):
        STEPS[old](db)
    db.execute(f"CREATE SCHEMA IF NOT EXISTS {STORE}")
    db.execute(f"CREATE OR REPLACE TABLE {STORE}.format AS SELECT {FORMAT_VERSION} AS version")
    _add_missing_tables(db)
    _refuse_name_clash(db, path)
    # A view may use those of a file whose name sorts earlier.
    for script in sorted(files("warehouse").joinpath("views").iterdir(), key=lambda file: file.name):
        db.execute(script.read_text(encoding="utf-8"))
    comments = []
    for view in VIEWS:
        comments.append(f"COMMENT ON VIEW {view.name} IS {_literal(view.description)}")
        comments += [
            f'COMMENT ON COLUMN {view.name}."{c.name}" IS {_literal(c.description)}' for c in view.columns
        ]
    db.execute(";".join(comments))


def insert(db: Connection, table: Table, frame: pl.DataFrame) -> None:
    """Add the frame's rows to a stored table. NaN is stored as NULL: it would poison users' aggregates."""
    import polars.selectors as cs

    db.register("new_rows", table.conform(frame).with_columns(cs.float().fill_nan(None)).to_arrow())
    db.execute(f"INSERT INTO {STORE}.{table.name} BY NAME FROM new_rows")
    db.unregister("new_rows")


def _add_missing_tables(db: Connection) -> None:
    query = "SELECT table_name, list(column_name) FROM duckdb_columns() WHERE schema_name = ? GROUP BY ALL"
    present = dict(db.execute(query, [STORE]).fetchall())
    for table in STORED:
        missing = [f'"{c.name}" {c.type}' for c in table.columns if c.name not in present.get(table.name, ())]
        if table.name not in present:
            db.execute(f"CREATE TABLE {STORE}.{table.name} ({', '.join(missing)})")
        else:
            for column in missing:
                db.execute(f"ALTER TABLE {STORE}.{table.name} ADD COLUMN {column}")


def _refuse_name_clash(db: Connection, path: Path) -> None:
    query = "SELECT lower(table_name) FROM duckdb_tables() WHERE schema_name = 'main'"
    for (name,) in db.execute(query).fetchall():
        if any(view.name == name for view in VIEWS):
            raise UserError(
                f'{path} has a table named "{name}", and firmcast needs that name for a view. '
                f"Rename it: ALTER TABLE {name} RENAME TO my_{name}"
            )


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
