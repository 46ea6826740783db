"""Units of work that the science hands to whoever runs it: a process pool, a Dask cluster or a plain loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Job:
    """A call to a module-level function whose result depends on its arguments alone, so it can be cached.

    The function uses one thread: results then do not depend on the number of cores.
    """

    name: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    # A rough guess, in any unit. The dearest jobs start first, so that no core waits long for the last one.
    cost: float = 1

    def __call__(self) -> Any:
        return self.function(*self.arguments)


type Runner = Callable[[Sequence[Job]], list[Any]]


def run_here(jobs: Sequence[Job]) -> list[Any]:
    """The simplest runner: each job in turn, in this process."""
    return [job() for job in jobs]


@dataclass
class Output:
    """What the profitability job or the failure job adds to a run."""

    # Rows for the stored tables of these names, without run_id.
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    # For each target that has something to publish, the method that is published.
    published: dict[str, str] = field(default_factory=dict)
    # Plain sentences on what was left out or shortened, and why.
    notes: list[str] = field(default_factory=list)

    def __add__(self, other: Output) -> Output:
        tables = self.tables | other.tables
        for name in self.tables.keys() & other.tables.keys():
            tables[name] = pl.concat([self.tables[name], other.tables[name]], how="diagonal_relaxed")
        return Output(tables, self.published | other.published, self.notes + other.notes)
