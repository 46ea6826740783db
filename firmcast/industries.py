"""Choosing firms by industry."""

from collections.abc import Iterable

import polars as pl


def in_industries(names: Iterable[str]) -> pl.Expr:
    """Whether `industry` is one of these labels, or a code that begins with one of these codes."""
    industry = pl.col("industry").str.to_lowercase()
    return pl.any_horizontal(
        industry.str.starts_with(name) if name[:1].isdigit() else industry == name.lower() for name in names
    )
