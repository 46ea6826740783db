"""Brokers' calls, summed up by firm and year."""

import polars as pl
from polars import col

from firmcast.panel import Panel


def sell_shares(panel: Panel, brokers: tuple[str, ...]) -> pl.DataFrame:
    """firm_id, year and sell_share: the share of brokers whose last call in that year was to sell."""
    calls = panel.ratings.filter(col("broker").is_in(brokers)) if brokers else panel.ratings
    # Of two calls on one day, "sell" sorts last and counts, whatever the order of the rows.
    latest = (
        calls.with_columns(year=col("date").dt.year())
        .sort("date", "rating")
        .unique(["firm_id", "year", "broker"], keep="last")
    )
    return latest.group_by("firm_id", "year").agg(sell_share=(col("rating") == "sell").sum() / pl.len())


def unknown_brokers(panel: Panel, brokers: tuple[str, ...]) -> list[str]:
    """A sentence, if the settings name a broker who made no call."""
    known = set(panel.ratings["broker"].unique())
    absent = [broker for broker in brokers if broker not in known]
    return [f"models.brokers names {', '.join(absent)}, with no call in the ratings."] if absent else []
