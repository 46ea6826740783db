"""What a method is, for profitability and for failure alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self, runtime_checkable

import numpy as np
import polars as pl

from schemas.settings import ModelSettings


class Unsupported(Exception):
    """The data cannot support this method. The message completes "left out, because ..."."""


@dataclass(frozen=True)
class Training:
    """All that a method may learn from."""

    # Sorted by year and firm: firm_id, year (the origin), outcome, the variables, and members' forecasts.
    # For ROA and ROE also `last` (capped, like the outcome) and `last_value` (true).
    rows: pl.DataFrame
    # The columns of `rows` to learn from. None is empty or constant; any may hold NULLs.
    variables: tuple[str, ...]
    target: str
    settings: ModelSettings

    @property
    def outcome(self) -> np.ndarray:
        return self.rows["outcome"].to_numpy()

    def where(self, kept: np.ndarray) -> Self:
        return replace(self, rows=self.rows.filter(pl.Series(kept)))

    def firm_groups(self, groups: int) -> np.ndarray:
        """Deal the firms at random into groups of equal size, and give each row its firm's group."""
        firm = self.rows["firm_id"].rank("dense").to_numpy() - 1
        return np.random.default_rng(self.settings.seed).permutation(firm.max() + 1)[firm] % groups

    def held_out(self) -> np.ndarray:
        """The rows on which to stop or choose: the last year's or, with too little before it, some firms'."""
        year = self.rows["year"].to_numpy()
        last = year == year.max()
        return last if last.mean() <= 0.4 else self.firm_groups(5) == 0


class Fitted(Protocol):
    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        """One forecast for each row, from that row and the training rows alone."""


@runtime_checkable
class Detailed(Protocol):
    """A fitted method with more to say about each row, such as intervals."""

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For each row, `forecast` and further columns."""


@runtime_checkable
class CrossFitted(Protocol):
    """A member whose combiners must see held-out forecasts of the training rows, not fitted values."""

    def held_out_forecasts(self) -> pl.DataFrame:
        """firm_id, year, forecast and any further columns, for some or all of the training rows."""


@runtime_checkable
class Explained(Protocol):
    def drivers(self, rows: pl.DataFrame) -> pl.DataFrame:
        """firm_id, driver and contribution: each row's main reasons."""


@dataclass(frozen=True)
class Method:
    """A line of a registry."""

    fit: Callable[[Training], Fitted]
    # The fold's columns that it reads. Those that are empty or constant in training are dropped.
    variables: tuple[str, ...] = ()
    # Methods that it combines. Each one's forecast is a column of that name in its training rows and in the
    # rows it forecasts, and each further column of a member is named like `logit_votes`.
    members: tuple[str, ...] = ()
    # Roughly, seconds for 10,000 rows. It only orders the work.
    cost: float = 0.1
    # It learns from a seeded sample of the training rows where there are more than this.
    max_rows: int | None = None
