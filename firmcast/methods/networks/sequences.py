"""Rows as a network reads them: each with its firm's unbroken years before it, in batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from firmcast.methods.networks.layers import padded

# The position of no row: the blank one that ends every table.
BLANK = -1


def earlier_rows(rows: pl.DataFrame, known: pl.DataFrame, years: int) -> np.ndarray:
    """For each of the `years` - 1 years before each row, oldest first, the position of its row in `known`."""
    positions = np.full((years - 1, rows.height), BLANK)
    keys, unbroken = known.select("firm_id", "year").with_row_index(), np.ones(rows.height, dtype=bool)
    for back in range(1, years):
        wanted = rows.select("firm_id", pl.col("year") - back)
        found = wanted.join(keys, ["firm_id", "year"], how="left", maintain_order="left")["index"]
        unbroken &= found.is_not_null().to_numpy()
        positions[-back, unbroken] = found.filter(unbroken).to_numpy()
    return positions


@dataclass(frozen=True)
class Sequences:
    # The variables of each row, padded, and then the blank row.
    table: np.ndarray
    # By year and sequence, positions in `table`; then a blank sequence.
    positions: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, positions: np.ndarray) -> Self:
        table = np.pad(x, ((0, 1), (0, padded(x.shape[1]) - x.shape[1])))
        return cls(table, np.pad(positions, ((0, 0), (0, 1)), constant_values=BLANK))

    def gather(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The chosen sequences' variables, presence and positions. Year is the axis before their last."""
        positions = np.ascontiguousarray(np.moveaxis(self.positions[:, chosen], 0, -2))
        return self.table.take(positions, axis=0), (positions != BLANK).astype(np.float32), positions


def batches(rows: np.ndarray, size: int, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Without end, `count` batches at a time. Each epoch is shuffled, and blanks fill up its last batch."""
    waiting = np.empty((0, size), dtype=np.int64)
    while True:
        while len(waiting) < count:
            epoch = np.pad(rng.permutation(rows), (0, -len(rows) % size), constant_values=BLANK)
            waiting = np.concatenate([waiting, epoch.reshape(-1, size)])
        yield waiting[:count]
        waiting = waiting[count:]
