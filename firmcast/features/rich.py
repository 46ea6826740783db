"""The richer variables of our own methods. schemas/features.py says what each one means.

None is an amount of money or a level common to a year: those would only tell a model which year it is.
"""

from collections.abc import Iterable
from itertools import pairwise

import polars as pl
from polars import col

from firmcast.features.expressions import by_industry, capped, lag, ratio
from schemas.features import SHARES

# A near-zero denominator makes ratios that would overflow single precision.
LARGEST = 1e9


def add_rich_variables(frame: pl.DataFrame) -> pl.DataFrame:
    for stage in _this_year, _over_time, _among_firms:
        variables = (
            value.clip(-LARGEST, LARGEST).cast(pl.Float32).alias(name) for name, value in stage().items()
        )
        frame = frame.with_columns(variables)
    return frame


def _share(amount: pl.Expr) -> pl.Expr:
    return 100 * ratio(amount, "total_assets")


def _change(name: str) -> pl.Expr:
    return col(name) - lag(name)


def _window(name: str, years: int) -> list[pl.Expr]:
    return [col(name), *(lag(name, back) for back in range(1, years))]


def _mean(values: Iterable[pl.Expr]) -> pl.Expr:
    # mean_horizontal adds in an order that depends on the number of threads, which moves the last digit.
    return pl.concat_list(values).list.mean()


def _this_year() -> dict[str, pl.Expr]:
    profit, operating, pretax = col("net_profit"), col("operating_profit"), col("pretax_profit")
    gross = col("revenue") - col("cost_of_sales")
    return {
        **{f"{name}_share": _share(col(name)) for name in SHARES},
        **{f"{name}_change": _share(_change(name)) for name in SHARES},
        "roa_capped": capped(col("roa"), "roa"),
        "return_on_equity": capped(col("roe"), "roe"),
        "net_margin": 100 * ratio(profit, "revenue"),
        "operating_margin": 100 * ratio(operating, "revenue"),
        "gross_margin": 100 * ratio(gross, "revenue"),
        "gross_share": _share(gross),
        "overhead_share": _share(gross - operating),
        "non_operating": _share(pretax - operating),
        "below_operating": _share(profit - operating),
        "tax_share": _share(pretax - profit),
        "tax_rate": 100 * ratio(pretax - profit, pretax),
        "accruals": _share(profit - col("operating_cash_flow")),
        "working_capital": _share(col("current_assets") - col("current_liabilities")),
        "payout": _share(profit - _change("equity")),
        "asset_growth": ratio("total_assets", lag("total_assets")) - 1,
        "sales_growth": col("growth"),
        "liabilities_share": col("leverage"),
        "firm_age": col("age"),
        "visits": col("traffic"),
    }


def _over_time() -> dict[str, pl.Expr]:
    years = _window("roa_capped", 5)
    history = pl.concat_list(years).list
    return {
        **{f"roa_lag_{back}": years[back] for back in range(1, 5)},
        "roa_change": _change("roa_capped"),
        "roa_mean": _mean(years),
        "roa_median": history.median(),
        "roa_long_median": pl.concat_list(_window("roa_capped", 9)).list.median(),
        "roa_swing": _mean((later - earlier).abs() for later, earlier in pairwise(years)),
        "operating_lag": lag("operating_profit_share"),
        "below_operating_lag": lag("below_operating"),
        "gross_margin_gap": col("gross_margin") - _mean(_window("gross_margin", 5)[1:]),
        "turnover_gap": ratio("revenue_share", _mean(_window("revenue_share", 5)[1:])),
        "overhead_change": _change("overhead_share"),
        "roa_gap": col("roa_capped") - history.median(),
        "roa_spread": history.std(),
        "roa_min": pl.min_horizontal(years),
        "roa_max": pl.max_horizontal(years),
        "loss_share": _mean(year < 0 for year in years),
        "years_filed": pl.sum_horizontal(year.is_not_null() for year in years).cast(pl.Float32),
        "operating_mean": _mean(_window("operating_profit_share", 3)),
        "cash_flow_mean": _mean(_window("operating_cash_flow_share", 3)),
        "below_operating_gap": col("below_operating")
        - pl.concat_list(_window("below_operating", 5)).list.median(),
        "operating_margin_change": _change("operating_margin"),
        "gross_margin_change": _change("gross_margin"),
        "non_operating_change": _change("non_operating"),
        "turnover_change": _change("turnover"),
        "leverage_change": _change("leverage"),
        "visits_change": _change("visits"),
        "sales_growth_lag": lag("sales_growth"),
        "asset_growth_lag": lag("asset_growth"),
    }


def _among_firms() -> dict[str, pl.Expr]:
    def industry(name: str) -> pl.Expr:
        return by_industry(col(name).median(), col(name).count())

    def industry_lead(name: str) -> pl.Expr:
        return industry(name) - col(name).median().over("year")

    return {
        "roa_rank": ((col("roa").rank() - 0.5) / col("roa").count()).over("year"),
        "relative_size": col("size") - col("size").median().over("year"),
        "industry_roa": industry_lead("roa_capped"),
        "industry_roa_change": industry_lead("roa_change"),
        "industry_growth": industry_lead("sales_growth"),
        "industry_roa_gap": industry_lead("roa_gap"),
        "industry_spread": industry("roa_spread"),
        "roa_over_industry": col("roa_capped") - industry("roa_capped"),
    }
