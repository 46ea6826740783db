"""Why blend expects a firm's ROA to change.

The forecast is walked from a typical firm with the same ROA to the firm itself, one group of variables at
a time. The steps add up exactly; averaging two opposite orders shares each pair's joint effect equally.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from firmcast.methods.blend.centre import Centre
from firmcast.methods.drivers import main_drivers
from schemas.features import DRIVERS

USUAL = "Usual change from this level of profit"
# These only restate the last ROA, which the typical firm shares.
SAME_LEVEL = ("last", "roa_capped", "roa_rank")


@dataclass(frozen=True)
class Typical:
    """The training rows' medians, in bands by last ROA, which is the first column."""

    medians: np.ndarray

    @classmethod
    def fit(cls, raw: np.ndarray) -> Self:
        bands = np.array_split(np.argsort(raw[:, 0], kind="stable"), np.clip(len(raw) // 50, 1, 40))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return cls(np.array([np.nanmedian(raw[band[:: 1 + len(band) // 500]], axis=0) for band in bands]))

    def like(self, raw: np.ndarray) -> np.ndarray:
        """For each row, the typical firm with its last ROA."""
        columns = [np.interp(raw[:, 0], self.medians[:, 0], column) for column in self.medians.T]
        return np.array(columns, dtype=np.float32).T


def explain(centre: Centre, typical: Typical, rows: pl.DataFrame) -> pl.DataFrame:
    """firm_id, driver and contribution, adding up to the forecast minus the last value."""
    columns = np.array(centre.encoder.columns)
    own = centre.encoder.matrix(rows)
    same = np.isin(columns, SAME_LEVEL)
    start = np.where(same, own, typical.like(own))
    groups = {name: np.isin(columns, list(variables)) & ~same for name, variables in DRIVERS.items()}
    groups = {name: group for name, group in groups.items() if group.any()}
    usual = centre.from_matrix(start)
    parts = dict.fromkeys(groups, np.zeros(rows.height))
    for order in list(groups), list(reversed(groups)):
        walked, before = start.copy(), usual
        for name in order:
            walked[:, groups[name]] = own[:, groups[name]]
            after = centre.from_matrix(walked)
            parts[name], before = parts[name] + (after - before) / 2, after
    parts[USUAL] = usual - rows["last_value"].to_numpy()
    return main_drivers(rows["firm_id"], (), np.empty((rows.height, 0)), parts)
