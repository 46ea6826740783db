"""Fixtures that every part of the suite uses."""

import os
from pathlib import Path

from tasks.workers import QUIET_AND_SINGLE_THREADED

# As in the workers, and before any library reads it.
os.environ.update(QUIET_AND_SINGLE_THREADED)

import polars as pl
import pytest

from firmcast.panel import Panel

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the project."""
    if not SHARED.is_dir():
        pytest.skip("needs the outside data in ../shared, which is not part of the project")
    return SHARED


@pytest.fixture(scope="session")
def real_panel(shared):
    """real_panel("us"), "cn" or "br"."""

    def read(name):
        file = shared / "data" / name / "statements.csv"
        return Panel.from_long(
            pl.read_csv(file, schema_overrides={"firm_id": pl.String}, infer_schema_length=None)
        )

    return read
