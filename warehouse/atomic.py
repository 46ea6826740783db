"""Writing to a warehouse, whole or not at all.

Any process with a DuckDB file open blocks a writer. So a write goes to a copy, which then replaces the
file: readers keep their old snapshot, and a kill or a full disk leaves the last good file in place.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from schemas.errors import UserError
from warehouse.connection import OFFLINE, Connection, connect, format_version, log, patience_seconds
from warehouse.layout import bring_up_to_date

# Users' 1.x clients and BI drivers cannot open a later storage version.
STORAGE_VERSION = "v1.4.0"


def beside(path: Path, suffix: str) -> Path:
    """The path of one of the warehouse's companions, such as its lock. Symlinks are followed."""
    real = path.resolve()
    return real.with_name(real.name + suffix)


@contextmanager
def turn(path: Path, wait_minutes: float | None = None) -> Iterator[None]:
    """The right to write, which firmcast's commands take in turn. It nests, and ends with its process.

    Within it, opening the file waits up to `wait_minutes` for another program that holds it.
    """
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give --warehouse a file, such as {path / 'firms.duckdb'}.")
    lock = FileLock(beside(path, ".lock"), is_singleton=True)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("Waiting for another firmcast command to finish with %s", path)
            lock.acquire()
    except OSError as error:
        raise _not_written(path, error) from None
    try:
        with patience_seconds.set(patience_seconds.get() if wait_minutes is None else 60 * wait_minutes):
            yield
    finally:
        lock.release()


@contextmanager
def writing(path: Path) -> Iterator[Connection]:
    """A connection whose changes replace the warehouse if the block ends without an error."""
    real, draft = path.resolve(), beside(path, ".writing")
    with turn(path), ExitStack() as held:
        _discard(draft)
        held.callback(_discard, draft)
        try:
            version = _copy(real, draft, held) if real.exists() else 0
            config = OFFLINE | {"storage_compatibility_version": STORAGE_VERSION}
            with duckdb.connect(f"duckdb:{draft}", config=config) as db:
                db.begin()
                bring_up_to_date(db, version, path)
                yield db
                db.commit()
                db.execute("CHECKPOINT")
            _sync(draft)
            # A log whose file was deleted would be replayed into the new one.
            beside(real, ".wal").unlink(missing_ok=True)
            draft.replace(real)
            _sync(real.parent)
        except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise _not_written(path, error) from error


def _copy(real: Path, draft: Path, held: ExitStack) -> int:
    """Copy the warehouse, keep it locked against other writers until `held` closes, and give its version."""
    while True:
        old = held.enter_context(connect(real, read_only=True))
        version = format_version(old, real)
        if not beside(real, ".wal").exists():
            break
        # A program that crashed left changes in its log, which belongs to the old file: fold them in.
        old.close()
        with connect(real, read_only=False) as recovering:
            recovering.execute("CHECKPOINT")
    if version:
        # Closing any handle on a file drops this process's lock on it, so this one stays open too.
        source = held.enter_context(real.open("rb"))
        status = real.stat()
        draft.touch(mode=0o600)
        with draft.open("wb") as copy:
            shutil.copyfileobj(source, copy, 1 << 22)
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(PermissionError):
                os.chown(draft, owner, group)
        shutil.copymode(real, draft)
    return version


def _discard(draft: Path) -> None:
    draft.unlink(missing_ok=True)
    beside(draft, ".wal").unlink(missing_ok=True)
    shutil.rmtree(beside(draft, ".tmp"), ignore_errors=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _not_written(path: Path, error: Exception) -> UserError:
    return UserError(
        f"{path} could not be written ({error}), and is unchanged. "
        "Check that its folder is writable and has room for a second copy of it, then try again."
    )
