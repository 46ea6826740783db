"""Panel regressions by linearmodels, and each firm's effect in them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from firmcast.features.linear import INTERCEPT, Columns, Linear, independent
from firmcast.methods.protocol import Unsupported


def firm_numbers(rows: pl.DataFrame) -> np.ndarray:
    return rows["firm_id"].rank("dense").to_numpy().astype(np.int64) - 1


def estimate(rows: pl.DataFrame, columns: Columns, fixed: bool = False, clustered: bool = False) -> Any:
    """linearmodels' results for `outcome` on the independent columns, with random or fixed firm effects."""
    firm, kept = firm_numbers(rows), independent(columns)
    years = np.bincount(firm)
    if len(firm) == len(years):
        raise Unsupported("it needs two years of outcomes for the same firms")
    if fixed:
        within = {name: x - (np.bincount(firm, x) / years)[firm] for name, x in kept.items()}
        kept = {name: kept[name] for name in independent(within)}
    # The regressions between firms and within them must each keep a degree of freedom.
    most = min(len(years) - 2, len(firm) - len(years) - 1)
    kept = dict(list(kept.items())[: max(0, most)])
    outcome = rows["outcome"].to_numpy()
    if not kept or np.array_equal(outcome, outcome[np.unique(firm, return_index=True)[1]][firm]):
        raise Unsupported("too few firms have outcomes and variables that differ from year to year")

    import pandas as pd
    from linearmodels.panel import PanelOLS, RandomEffects

    index = pd.MultiIndex.from_arrays([firm, rows["year"].to_numpy()])
    y, x = pd.Series(outcome, index), pd.DataFrame({INTERCEPT: 1.0, **kept}, index)
    model = (
        PanelOLS(y, x, entity_effects=True, check_rank=False)
        if fixed
        else RandomEffects(y, x, check_rank=False)
    )
    return model.fit(cov_type="clustered", cluster_entity=True) if clustered else model.fit()


@dataclass(frozen=True)
class PanelRegression:
    """linearmodels leaves the firm's effect out of its forecasts, so it is worked out here."""

    linear: Linear
    # firm_id, year and effect: the estimate from that firm's training rows up to and including that year.
    effects: pl.DataFrame

    @classmethod
    def fit(cls, rows: pl.DataFrame, columns: Columns, fixed: bool = False) -> Self:
        """`rows` is sorted by year."""
        results = estimate(rows, columns, fixed)
        slopes = results.params.to_dict()
        linear = Linear(slopes.pop(INTERCEPT), slopes)
        residual = rows["outcome"].to_numpy() - linear(columns, rows.height)
        # The mean residual, shrunk by s2_u / (s2_u + s2_e / T). A fixed effect is not shrunk.
        s2_u, s2_e = (1, 0) if fixed else results.variance_decomposition[["Effects", "Residual"]]
        effect = pl.col("residual").cum_sum() * s2_u / (pl.col("residual").cum_count() * s2_u + s2_e)
        effects = rows.select("firm_id", "year", residual=residual).with_columns(
            effect=effect.over("firm_id")
        )
        return cls(linear, effects.drop("residual"))

    def firm_effect(self, rows: pl.DataFrame) -> np.ndarray:
        """Each row's effect from its firm's earlier years only, so never from its own outcome; else 0."""
        ordered = rows.select("firm_id", "year").with_row_index().sort("year")
        found = ordered.join_asof(
            self.effects, on="year", by="firm_id", allow_exact_matches=False, check_sortedness=False
        )
        return found.sort("index")["effect"].fill_null(0).to_numpy()
