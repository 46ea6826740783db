"""Finished jobs on disk, known by their content, so that a killed run resumes and a rerun is quick."""

import hashlib
import io
import os
import pickle
import sys
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache
from importlib.metadata import distributions
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from firmcast.jobs import Job

# The libraries that compute numbers. Two of them go by another name on Linux.
LIBRARIES = (
    *("catboost", "keras", "linearmodels", "numpy", "pandas", "polars", "scikit-learn", "scipy"),
    *("statsmodels", "tensorflow", "tensorflow-cpu", "xgboost", "xgboost-cpu"),
)


@cache
def code_digest() -> bytes:
    """Changes with any source file of the science, and with any library that computes its numbers."""
    digest = hashlib.sha256()
    for package in "firmcast", "schemas":
        for file in sorted(Path(str(files(package))).rglob("*.py")):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
    versions = [found.version for name in LIBRARIES for found in distributions(name=name)]
    digest.update(repr((sys.version_info[:2], versions)).encode())
    return digest.digest()


class _ContentPickler(pickle.Pickler):
    """Writes equal values as equal bytes, however they lie in memory, and adds up the size of the frames."""

    frame_bytes = 0

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, pl.Series):
            value = value.to_frame()
        if isinstance(value, pl.DataFrame):
            self.frame_bytes += int(value.estimated_size())
            rows = value.hash_rows().to_numpy().tobytes() if value.width else b""
            return str, (f"{value.schema} {hashlib.sha256(rows).hexdigest()}",)
        if isinstance(value, BaseModel):
            return str, (value.model_dump_json(),)
        return NotImplemented


def key_and_size(job: Job) -> tuple[str, int]:
    """The job's name in the cache, and the bytes that its arguments take."""
    content = io.BytesIO()
    pickler = _ContentPickler(content)
    pickler.fast = True  # No back-references, which depend on which values happen to be one object.
    pickler.dump((job.function, job.arguments))
    key = hashlib.sha256(code_digest() + content.getvalue()).hexdigest()
    return key, pickler.frame_bytes + content.tell()


class _ResultUnpickler(pickle.Unpickler):
    """Builds only results' own types: whoever can write beside the warehouse must not get to run code."""

    LIBRARY_TYPES = frozenset(
        ("DataFrame", "Series", "ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar")
    )

    def find_class(self, module: str, name: str) -> Any:
        package = module.partition(".")[0]
        if package in ("polars", "numpy") and name in self.LIBRARY_TYPES:
            return super().find_class(module, name)
        if package == "firmcast" and "." not in name:
            found = super().find_class(module, name)
            if is_dataclass(found) and found.__module__ == module and found is not Job:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in a cached result")


class Cache:
    """Results are dataclasses of the science, frames, arrays and built-in values. Others are not served."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder = folder
        self.max_bytes = max_bytes
        # Unknown until the first trim counts the files.
        self._room = 0

    def get(self, key: str) -> Any:
        """The stored result, or None if there is none or it is damaged."""
        file = self.folder / key
        with suppress(OSError, pickle.UnpicklingError):
            content = file.read_bytes()
            if content[:32] == _checksum(key, content[32:]):
                os.utime(file)
                return _ResultUnpickler(io.BytesIO(content[32:])).load()
        return None

    def put(self, key: str, result: Any) -> None:
        """A full disk costs only the saving, and a torn file fails its checksum."""
        content = pickle.dumps(result)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self._room -= (self.folder / key).write_bytes(_checksum(key, content) + content)
            if self._room < 0:
                self._trim()

    def _trim(self) -> None:
        """Drop the results that were used longest ago, until the rest fit."""
        entries = [(entry.stat(), entry) for entry in self.folder.iterdir()]
        self._room = self.max_bytes
        for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime_ns):
            if status.st_size > self._room:
                entry.unlink()
            else:
                self._room -= status.st_size


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()
