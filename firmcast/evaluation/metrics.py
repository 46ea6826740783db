"""Errors, their summaries, and tests of one method against another."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl
from polars import col

from firmcast.features.expressions import capped


def with_errors(rows: pl.DataFrame, target: str) -> pl.DataFrame:
    """Add `abs_error` and `scored_actual` to rows with `forecast` and `actual`. Scoring caps both."""
    actual = capped(col("actual"), target)
    return rows.with_columns(abs_error=(capped(col("forecast"), target) - actual).abs(), scored_actual=actual)


def summarise_errors(scored: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """The papers' measures of accuracy for each group of rows from `with_errors`."""
    error, squared = col("abs_error"), col("abs_error") ** 2
    variance = col("scored_actual").var(ddof=0)
    return scored.group_by(by, maintain_order=True).agg(
        n=pl.len(),
        mae=error.mean(),
        mse=squared.mean(),
        rmse=squared.mean().sqrt(),
        r2=pl.when(variance > 0).then(1 - squared.mean() / variance),
        median_ae=error.median(),
        q25_ae=error.quantile(0.25, "linear"),
        q75_ae=error.quantile(0.75, "linear"),
        mae_uncapped=(col("forecast") - col("actual")).abs().mean(),
    )


def wilcoxon_p(differences: np.ndarray) -> float:
    """The two-sided p-value of Wilcoxon's signed-rank test; 1 where nothing differs."""
    from scipy.stats import wilcoxon

    differing = differences[differences != 0]
    # Left to choose, scipy enumerates permutations for a few tied values, which takes seconds.
    method = "exact" if len(np.unique(np.abs(differing))) == len(differing) <= 50 else "asymptotic"
    return float(wilcoxon(differing, method=method).pvalue) if len(differing) else 1.0


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction for testing many pairs."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def compare_methods(scored: pl.DataFrame) -> pl.DataFrame:
    """Each pair of methods, both ways round. A firm's years are not independent, so firms are the units."""
    methods = scored["method"].unique(maintain_order=True).to_list()
    errors = {
        name: scored.filter(method=name).sort("year", "firm_id")["abs_error"].to_numpy() for name in methods
    }
    rows = scored.filter(col("method") == col("method").first()).sort("year", "firm_id")
    firm = rows["firm_id"].rank("dense").to_numpy() - 1
    by_firm = {name: np.bincount(firm, error) / np.bincount(firm) for name, error in errors.items()}
    pairs = list(combinations(methods, 2))
    p_values = holm(np.array([wilcoxon_p(by_firm[a] - by_firm[b]) for a, b in pairs]))
    tested = [
        (method, against, errors[method].mean() - errors[against].mean(), p)
        for pair, p in zip(pairs, p_values, strict=True)
        for method, against in (pair, pair[::-1])
    ]
    schema = {
        "method": pl.String,
        "against": pl.String,
        "mae_difference": pl.Float64,
        "wilcoxon_p": pl.Float64,
    }
    return pl.DataFrame(tested, schema=schema, orient="row")
