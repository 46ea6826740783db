"""Finished jobs on disk, known by their content, so that a killed run resumes and a rerun is quick."""

import hashlib
import io
import os
import pickle
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from firmcast.jobs import Job

LIBRARIES = ("catboost", "keras", "linearmodels", "numpy", "polars", "scikit-learn", "scipy", "statsmodels")


@cache
def code_digest() -> bytes:
    """Changes with any source file of the science, and with any library that computes its numbers."""
    from importlib.metadata import distributions

    digest = hashlib.sha256()
    for package in "firmcast", "schemas":
        for file in sorted(Path(str(files(package))).rglob("*.py")):
            digest.update(file.read_bytes())
    # These two go by another name on Linux.
    builds = ("tensorflow", "tensorflow-cpu", "xgboost", "xgboost-cpu")
    versions = [*map(version, LIBRARIES), *(d.version for name in builds for d in distributions(name=name))]
    digest.update(" ".join(versions).encode())
    return digest.digest()


class _ContentPickler(pickle.Pickler):
    """Writes equal values as equal bytes, however they lie in memory."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, pl.Series):
            value = value.to_frame()
        if isinstance(value, pl.DataFrame):
            rows = value.hash_rows().to_numpy().tobytes() if value.width else b""
            return str, (f"{value.schema} {hashlib.sha256(rows).hexdigest()}",)
        if isinstance(value, BaseModel):
            return str, (value.model_dump_json(),)
        return NotImplemented


def job_key(job: Job) -> str:
    content = io.BytesIO()
    pickler = _ContentPickler(content)
    pickler.fast = True  # No back-references, which depend on which values happen to be one object.
    pickler.dump((job.function, job.arguments))
    return hashlib.sha256(code_digest() + content.getvalue()).hexdigest()


class _ResultUnpickler(pickle.Unpickler):
    """Builds only results' own types: whoever can write beside the warehouse must not get to run code."""

    LIBRARY_TYPES = frozenset(
        ("DataFrame", "Series", "ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar")
    )

    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if package in ("polars", "numpy") and name in self.LIBRARY_TYPES:
            return super().find_class(module, name)
        if package == "firmcast" and hasattr(
            found := super().find_class(module, name), "__dataclass_fields__"
        ):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a cached result")


@dataclass(frozen=True)
class Cache:
    """Results are dataclasses of the science, frames, arrays and built-in values."""

    folder: Path
    max_bytes: int

    def get(self, key: str) -> Any:
        """The stored result, or None if there is none or it is damaged."""
        file = self.folder / key
        try:
            content = file.read_bytes()
            os.utime(file)
        except OSError:
            return None
        if content[:32] != hashlib.sha256(content[32:]).digest():
            return None
        return _ResultUnpickler(io.BytesIO(content[32:])).load()

    def put(self, key: str, result: Any) -> None:
        """A full disk costs only the saving, and a torn file fails its checksum."""
        content = pickle.dumps(result)
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            (self.folder / key).write_bytes(hashlib.sha256(content).digest() + content)
            self._trim()

    def _trim(self) -> None:
        """Drop the results that were used longest ago, until the rest fit."""
        entries = sorted(
            ((entry.stat(), entry) for entry in self.folder.iterdir()), key=lambda e: -e[0].st_mtime
        )
        total = 0
        for status, entry in entries:
            total += status.st_size
            if total > self.max_bytes:
                entry.unlink()
