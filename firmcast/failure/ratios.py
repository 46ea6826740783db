"""The ratios from which `logit` and `svm` choose.

The paper names six groups, but its table of 36 ratios is lost. These are 36 that the statements allow.
"""

import polars as pl
from polars import col

from firmcast.features.expressions import lag, ratio
from firmcast.features.rich import LARGEST
from firmcast.panel import Panel


def _growth(amount: str) -> pl.Expr:
    return ratio(amount, lag(amount)) - 1


def _change_to_assets(amount: str) -> pl.Expr:
    """Profits are often negative, so they have no growth rate."""
    return ratio(col(amount) - lag(amount), "total_assets")


GROUPS = {
    "profitability": {
        "net_profit_to_assets": ratio("net_profit", "total_assets"),
        "operating_profit_to_assets": ratio("operating_profit", "total_assets"),
        "net_profit_to_revenue": ratio("net_profit", "revenue"),
        "operating_profit_to_revenue": ratio("operating_profit", "revenue"),
        "gross_profit_to_revenue": ratio(col("revenue") - col("cost_of_sales"), "revenue"),
        "net_profit_to_current_assets": ratio("net_profit", "current_assets"),
        "net_profit_to_fixed_assets": ratio("net_profit", "fixed_assets"),
    },
    "debt": {
        "current_ratio": ratio("current_assets", "current_liabilities"),
        "quick_ratio": ratio(col("current_assets") - col("inventory"), "current_liabilities"),
        "working_capital_to_assets": ratio(
            col("current_assets") - col("current_liabilities"), "total_assets"
        ),
        "liabilities_to_assets": ratio("total_liabilities", "total_assets"),
        "equity_to_liabilities": ratio("equity", "total_liabilities"),
        "current_to_all_liabilities": ratio("current_liabilities", "total_liabilities"),
        "borrowings_to_assets": ratio(col("short_term_debt") + col("long_term_debt"), "total_assets"),
        "interest_cover": ratio("operating_profit", "interest_expense"),
    },
    "activity": {
        "asset_turnover": ratio("revenue", "total_assets"),
        "current_asset_turnover": ratio("revenue", "current_assets"),
        "fixed_asset_turnover": ratio("revenue", "fixed_assets"),
        "inventory_turnover": ratio("cost_of_sales", "inventory"),
        "receivables_turnover": ratio("revenue", "receivables"),
        "payables_turnover": ratio("cost_of_sales", "payables"),
    },
    "growth": {
        "revenue_growth": _growth("revenue"),
        "total_assets_growth": _growth("total_assets"),
        "equity_growth": _growth("equity"),
        "net_profit_change_to_assets": _change_to_assets("net_profit"),
        "operating_profit_change_to_assets": _change_to_assets("operating_profit"),
    },
    "cash": {
        "cash_to_assets": ratio("cash", "total_assets"),
        "cash_to_current_liabilities": ratio("cash", "current_liabilities"),
        "cash_flow_to_assets": ratio("operating_cash_flow", "total_assets"),
        "cash_flow_to_revenue": ratio("operating_cash_flow", "revenue"),
        "cash_flow_to_liabilities": ratio("operating_cash_flow", "total_liabilities"),
    },
    # The statements have no share counts, so equity stands where the paper's would be per share.
    "returns to shareholders": {
        "net_profit_to_equity": ratio("net_profit", "equity"),
        "operating_profit_to_equity": ratio("operating_profit", "equity"),
        "cash_flow_to_equity": ratio("operating_cash_flow", "equity"),
        "retained_earnings_to_equity": ratio("retained_earnings", "equity"),
        "retained_earnings_to_assets": ratio("retained_earnings", "total_assets"),
    },
}
RATIOS = {name: value for group in GROUPS.values() for name, value in group.items()}


def ratios_of(panel: Panel, features: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """The named ratios, for each row of `features` in their order."""
    amounts = (
        features.lazy()
        .select("firm_id", "year", "position")
        .join(panel.statements.lazy(), ["firm_id", "year"], how="left", maintain_order="left")
    )
    values = (RATIOS[name].clip(-LARGEST, LARGEST).cast(pl.Float32).alias(name) for name in names)
    return amounts.select(values).collect()
