"""Opening a warehouse to read it."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import duckdb

from schemas.errors import UserError

type Connection = duckdb.DuckDBPyConnection

# The stored tables have a schema of their own. A shorter name could equal the file's, which is ambiguous.
STORE = "firmcast_store"
FORMAT_VERSION = 1
OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}

# How long to wait for a program that holds the file. Only a command that has the writer's turn waits.
patience_seconds: ContextVar[float] = ContextVar("patience_seconds", default=0)

log = logging.getLogger("firmcast")


def connect(path: Path, *, read_only: bool) -> Connection:
    """Open the file, waiting while another program holds it."""
    deadline = time.monotonic() + patience_seconds.get()
    announced = False
    while True:
        try:
            # The prefix stops DuckDB from opening a CSV, Parquet or SQLite file as if it were a database.
            return duckdb.connect(f"duckdb:{path}", read_only=read_only, config=OFFLINE)
        except duckdb.Error as error:
            if "Could not set lock" not in str(error):
                raise UserError(
                    f"{path}: this is not a warehouse that can be opened ({error}). It was left as it is. "
                    "Give --warehouse the path of a firmcast warehouse, a backup of one, or a new file."
                ) from None
            found = re.search(r"held in (.*?\(PID \d+\))", str(error))
            holder = found[1] if found else "another program"
        if time.monotonic() >= deadline:
            raise UserError(
                f"{path} is held by {holder}. Close it there, or have that program open it read-only, "
                "and try again. Any folds that were finished are kept."
            )
        if not announced:
            log.warning("Waiting for %s to close %s", holder, path)
            announced = True
        time.sleep(0.25)


def format_version(db: Connection, path: Path) -> int:
    """The version of the stored layout, or 0 for a database with nothing in it."""
    tables = db.execute("SELECT table_schema, table_name FROM information_schema.tables").fetchall()
    if not tables:
        return 0
    if (STORE, "format") not in tables:
        raise UserError(
            f"{path}: this DuckDB file is not a firmcast warehouse, and was left as it is. "
            "Give --warehouse the path of a firmcast warehouse or of a new file."
        )
    [(version,)] = db.execute(f"SELECT version FROM {STORE}.format").fetchall()
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has warehouse format {version}, and this firmcast reads up to {FORMAT_VERSION}. "
            "Upgrade firmcast."
        )
    return int(version)


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """A read-only snapshot of the warehouse. It blocks no run, and no run changes it."""
    require_warehouse(path)
    with connect(path.resolve(), read_only=True) as db:
        if format_version(db, path) == 0:
            raise _missing(path)
        yield db


def require_warehouse(path: Path) -> None:
    """For commands that need a warehouse, so that a mistyped path does not become a new one."""
    if not path.is_file():
        raise _missing(path)


def _missing(path: Path) -> UserError:
    return UserError(
        f"{path}: there is no warehouse here. Make one with: firmcast run DIR --warehouse {path}"
    )


def is_warehouse(path: Path) -> bool:
    """Whether a warehouse has been made at `path`. Some other file there is an error."""
    if not path.exists():
        return False
    with connect(path.resolve(), read_only=True) as db:
        return format_version(db, path) > 0
