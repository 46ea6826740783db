"""From each variable's part in a forecast to a firm's few main reasons."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from schemas.features import DRIVERS

SHOWN = 5
OTHER = "other"
DRIVER_OF = {variable: driver for driver, variables in DRIVERS.items() for variable in variables}


def main_drivers(
    firm_ids: pl.Series,
    variables: Sequence[str],
    contributions: np.ndarray,
    extra: Mapping[str, np.ndarray] | None = None,
) -> pl.DataFrame:
    """firm_id, driver and contribution: each firm's largest reasons, then "other" with all the rest.

    `contributions` has a row for each firm and a column for each of `variables`. `extra` adds parts that
    belong to no variable, by their plain names. A variable with no plain name counts as "other".
    """
    parts = {OTHER: np.zeros(len(firm_ids))}
    by_variable = zip((DRIVER_OF.get(name, OTHER) for name in variables), contributions.T, strict=True)
    for driver, values in (*by_variable, *(extra or {}).items()):
        parts[driver] = parts.get(driver, 0.0) + values.astype(np.float64)
    names, values = pl.Series(list(parts)), np.column_stack(list(parts.values()))
    largest = 1 + np.argsort(-np.abs(values[:, 1:]), axis=1, kind="stable")[:, :SHOWN]
    shown = np.take_along_axis(values, largest, axis=1)
    return pl.DataFrame(
        {
            "firm_id": firm_ids.gather(np.repeat(np.arange(len(firm_ids)), shown.shape[1] + 1)),
            "driver": names.gather(np.pad(largest, ((0, 0), (0, 1))).ravel()),
            "contribution": np.column_stack([shown, values.sum(axis=1) - shown.sum(axis=1)]).ravel(),
        }
    ).filter((pl.col("contribution") != 0) | (pl.col("driver") == OTHER))
