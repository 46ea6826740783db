"""Why a firm has no forecast."""

import polars as pl
from polars import col

from firmcast.panel import Panel
from schemas.settings import SampleSettings


def skipped_firms(
    panel: Panel,
    features: pl.DataFrame,
    forecast: pl.Series,
    target: str,
    origin: int,
    sample: SampleSettings,
) -> pl.DataFrame:
    """firm_id and reason, for every firm that is not among those `forecast`."""
    filed = panel.statements.group_by("firm_id").agg(
        first_filed=col("year").min(), last_filed=col("year").filter(col("year") <= origin).max()
    )
    firms = (
        panel.firms.select("firm_id")
        .join(forecast.to_frame("firm_id"), "firm_id", how="anti")
        .join(filed, "firm_id", how="left")
        .join(panel.statements.filter(year=origin), "firm_id", how="left")
        .join(features.select("firm_id", "year", "in_sample", "leverage"), ["firm_id", "year"], how="left")
    )
    reasons = [
        (col("first_filed").is_null(), pl.lit("no amounts in any year")),
        (col("last_filed").is_null(), pl.format(f"first filed for {{}}, after {origin}", "first_filed")),
        (col("last_filed") < origin, pl.format("last filed for {}", "last_filed")),
        (col("net_profit").is_null(), pl.lit(f"no net profit for {origin}")),
        (col("total_assets").is_null(), pl.lit(f"no total assets for {origin}")),
        (col("total_assets") <= 0, pl.lit(f"total assets of zero or less for {origin}")),
        (~col("in_sample"), pl.lit(f"outside the [sample] settings in {origin}")),
    ]
    if target == "roe":
        limit = sample.roe_max_leverage
        reasons += [
            (col("equity").is_null(), pl.lit(f"no equity for {origin}")),
            (col("leverage") > limit, pl.lit(f"liabilities above {limit:g}% of assets in {origin}")),
            (col("equity") <= 0, pl.lit(f"equity of zero or less for {origin}")),
        ]
    reason = pl.coalesce(*(pl.when(holds).then(text) for holds, text in reasons), pl.lit("too little data"))
    return firms.select("firm_id", reason=reason).sort("firm_id")
