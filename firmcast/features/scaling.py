"""Winsorising, imputing and standardising, all learnt from training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from schemas.features import BY_TARGET

TAIL = 0.01
# These come from the capped target, so they are only held within their training range.
ALREADY_CAPPED = ("last", *BY_TARGET)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    median: float
    mean: float
    deviation: float

    def standardise(self, values: pl.Series) -> np.ndarray:
        filled = values.cast(pl.Float64).clip(self.low, self.high).fill_null(self.median)
        return (filled.to_numpy() - self.mean) / self.deviation


@dataclass(frozen=True)
class Scaler:
    # The variables that still vary once their tails are cut.
    scales: dict[str, Scale]

    @classmethod
    def fit(cls, rows: pl.DataFrame, variables: Sequence[str]) -> Self:
        scales = {}
        for name in variables:
            known = rows[name].drop_nulls().cast(pl.Float64).to_numpy()
            tail = 0 if name in ALREADY_CAPPED else TAIL
            low, median, high = np.quantile(known, [tail, 0.5, 1 - tail]).tolist()
            kept = known.clip(low, high)
            if kept.std() > 1e-9 * max(1, abs(median)):
                scales[name] = Scale(low, high, median, float(kept.mean()), float(kept.std()))
        return cls(scales)

    def transform(self, rows: pl.DataFrame) -> dict[str, np.ndarray]:
        return {name: scale.standardise(rows[name]) for name, scale in self.scales.items()}
