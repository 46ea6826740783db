"""The papers' variables that need no fit."""

import polars as pl

from firmcast.features.expressions import by_industry, capped, lag, ratio
from firmcast.features.inflation import log_price_levels
from firmcast.features.stl import past_only_stl
from schemas.features import CAPS
from schemas.settings import FeatureSettings


def add_papers_variables(frame: pl.DataFrame, settings: FeatureSettings) -> pl.DataFrame:
    assets, year = pl.col("total_assets"), pl.col("year")
    prices = log_price_levels(frame["year"].unique().to_list(), settings)
    wiped_out = (pl.col("equity") <= 0) & (pl.col("net_profit") < 0)
    age = year - pl.col("founded_year")
    frame = frame.with_columns(
        roa=100 * ratio("net_profit", assets),
        roe=pl.when(wiped_out).then(-CAPS["roe"]).otherwise(100 * ratio("net_profit", "equity")),
        fata=100 * ratio("fixed_assets", assets),
        leverage=100 * ratio("total_liabilities", assets),
        turnover=100 * ratio("revenue", assets),
        cacl=ratio("current_assets", "current_liabilities"),
        size=pl.when(assets > 0).then(assets.log()) - year.replace_strict(prices, return_dtype=pl.Float64),
        age=pl.when(age >= 0).then(age),
        growth=ratio("revenue", lag("revenue")) - 1,
        traffic=pl.col("monthly_visits").log1p(),
    )
    for target in CAPS:
        value = capped(pl.col(target), target)
        # Whole numbers add up the same in any order, so the mean does not depend on the number of cores.
        mean = (value * 1e9).round().cast(pl.Int64).sum() / value.count().replace(0, None) / 1e9
        parts = past_only_stl(frame.select(value).to_series(), frame["position"])
        frame = frame.with_columns(
            by_industry(mean, value.count()).alias(f"mean_ind_{target}"),
            *parts.select(pl.all().name.suffix(f"_{target}")),
        )
    return frame
