"""`firmcast sql`: one read-only query, on the screen or into a file."""

import re
import shutil
import sys
from pathlib import Path

import duckdb

from schemas.errors import UserError
from warehouse.connection import Connection, reading

ROWS_ON_SCREEN = 100
# MULTI is how DuckDB runs a PIVOT.
QUERIES = ("SELECT", "MULTI", "EXPLAIN", "PRAGMA", "CALL")
READ_ONLY = (
    "firmcast sql only reads the warehouse. To save a result, add --out FILE; to make tables of your own or "
    "read other files, open the warehouse in a DuckDB client."
)


def run_query(query: str, warehouse: Path, as_csv: bool, out: Path | None) -> None:
    with reading(warehouse) as db:
        try:
            _require_one_query(db, query)
            if out or as_csv:
                from tasks.export import export

                export(lambda file: _result(db, query, file), warehouse, out)
            else:
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100_000
                _result(db, query).show(max_rows=ROWS_ON_SCREEN, max_width=width)
        except duckdb.PermissionException:
            raise UserError(READ_ONLY) from None
        except duckdb.Error as error:
            raise UserError(f"{str(error).strip()}\n{_hint(db, error)}".strip()) from None


def _require_one_query(db: Connection, query: str) -> None:
    statements = db.extract_statements(query)
    # COPY can also stand inside a query's WITH clause.
    copies = any(
        kind == duckdb.token_type.keyword and re.match(rb"(?i)copy\b", query.encode()[start:])
        for start, kind in duckdb.tokenize(query)
    )
    if copies or any(statement.type.name not in QUERIES for statement in statements):
        raise UserError(READ_ONLY)
    if len(statements) != 1:
        raise UserError(f'Give one query, such as "from forecasts limit 10". Found {len(statements)}.')


def _result(db: Connection, query: str, writable: Path | None = None) -> duckdb.DuckDBPyRelation:
    """A read-only connection could still write other files, so it is shut off from all but `writable`."""
    if writable:
        db.execute("SET allowed_paths = ?", [[str(writable)]])
    db.execute("SET enable_progress_bar = false; SET enable_external_access = false")
    db.execute("SET lock_configuration = true")
    if (result := db.sql(query)) is None:
        raise UserError(READ_ONLY)
    return result


def _hint(db: Connection, error: duckdb.Error) -> str:
    if isinstance(error, duckdb.CatalogException) and "Table with name" in str(error):
        return f"The views are: {', '.join(name for (name,) in db.execute('SHOW TABLES').fetchall())}."
    if isinstance(error, duckdb.BinderException):
        return "To see a view's columns, query \"describe forecasts\". Text goes in single quotes: 'roa'."
    return ""
