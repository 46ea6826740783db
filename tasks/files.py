"""Writing the files that users ask for."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from schemas.errors import UserError


@contextmanager
def replacing(out: Path, warehouse: Path) -> Iterator[Path]:
    """A path to write to. It becomes `out` if the block ends well; otherwise an older `out` stays."""
    real = out.resolve()
    if real == warehouse.resolve() or real.is_dir():
        what = "a folder" if real.is_dir() else "the warehouse itself"
        raise UserError(f"{out} is {what}. Give --out the name of another file.")
    partial = real.with_name(f".{real.name}.{os.getpid()}.partial")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        # What comes out of a private warehouse is as private.
        model = real if real.exists() else warehouse
        mode = model.stat().st_mode & 0o666 | 0o600
        partial.chmod(mode)
        yield partial
        partial.chmod(mode)
        with suppress(PermissionError):
            shutil.chown(partial, group=model.stat().st_gid)
        partial.replace(real)
    except OSError as error:
        raise UserError(
            f"{out} could not be written ({error.strerror or error}). Check that its folder is writable and "
            "has room."
        ) from None
    finally:
        with suppress(OSError):
            partial.unlink()
