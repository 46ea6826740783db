"""The variables that need no fit. Each row uses nothing dated after its own year."""

from schemas.statements import AMOUNTS, FIRM_ID, YEAR
from schemas.table import Column, Table

# The true values of these are the outcomes being forecast. They are capped for training and scoring.
CAPS = {"roa": 100.0, "roe": 200.0}

PAPERS = {
    "fata": "Fixed assets, in per cent of total assets.",
    "leverage": "Total liabilities, in per cent of total assets.",
    "turnover": "Revenue, in per cent of total assets.",
    "cacl": "Current assets over current liabilities.",
    "size": "The natural log of total assets, deflated where the settings give inflation.",
    "age": "Years since the firm was founded.",
    "growth": "Revenue over the previous year's, minus 1.",
    "traffic": "ln(1 + monthly visits to the firm's websites).",
}

# These exist once for each target, as in mean_ind_roa.
BY_TARGET = {
    "mean_ind": "The mean capped {} of the firm's industry in this year; of all firms, if it has under 5.",
    "trend": "The last trend point of STL on the firm's unbroken {} series so far.",
    "seasonal": "The last seasonal point of STL on the firm's unbroken {} series so far.",
    "residual": "The last residual of STL on the firm's unbroken {} series so far.",
}

# Net profit over assets is ROA, and liabilities and equity over assets say the same thing.
SHARES = tuple(name for name in AMOUNTS if name not in ("net_profit", "total_assets", "total_liabilities"))


def _shares(*amounts: str) -> dict[str, str]:
    described = {}
    for name in amounts:
        described[f"{name}_share"] = f"{AMOUNTS[name].capitalize()}, in per cent of total assets."
        described[f"{name}_change"] = f"The year's change in {AMOUNTS[name]}, in per cent of total assets."
    return described


# What `blend` and `boosted` read, under the plain names by which `drivers` reports them.
DRIVERS = {
    "Latest profitability": {
        "roa_capped": "ROA, capped at 100 either way.",
        "roa_change": "The year's change in capped ROA.",
        "roa_rank": "The firm's place among all firms of this year by ROA, from 0 to 1.",
        "net_margin": "Net profit, in per cent of revenue.",
        "return_on_equity": "ROE, capped at 200 either way.",
    },
    "Earlier years' profitability": {
        **{f"roa_lag_{lag}": f"Capped ROA {lag} year(s) earlier." for lag in range(1, 5)},
        "roa_mean": "The mean capped ROA of the last five years.",
        "roa_median": "The median capped ROA of the last five years.",
        "roa_long_median": "The median capped ROA of the last nine years.",
        "roa_gap": "Capped ROA minus its median of the last five years.",
        "loss_share": "The share of the last five years' filings that show a loss.",
        "years_filed": "How many of the last five years have an ROA.",
    },
    "Steadiness of profit": {
        "roa_spread": "The standard deviation of capped ROA over the last five years.",
        "roa_swing": "The mean size of the yearly changes in capped ROA over the last five years.",
        "roa_min": "The lowest capped ROA of the last five years.",
        "roa_max": "The highest capped ROA of the last five years.",
    },
    "Operating profit": {
        **_shares("operating_profit", "pretax_profit"),
        "operating_margin": "Operating profit, in per cent of revenue.",
        "operating_margin_change": "The year's change in the operating margin.",
        "operating_lag": "Operating profit over assets, one year earlier.",
        "operating_mean": "The mean of operating profit over assets in the last three years.",
    },
    "Gross margin": {
        **_shares("cost_of_sales"),
        "gross_share": "Revenue less cost of sales, in per cent of total assets.",
        "gross_margin": "Revenue less cost of sales, in per cent of revenue.",
        "gross_margin_change": "The year's change in the gross margin.",
        "gross_margin_gap": "The gross margin, minus its mean of the four years before.",
        "overhead_share": "Gross profit less operating profit, in per cent of total assets.",
        "overhead_change": "The year's change in that share.",
    },
    "One-off items and tax": {
        "non_operating": "Profit before tax less operating profit, in per cent of total assets.",
        "non_operating_change": "The year's change in non-operating items over assets.",
        "below_operating": "Net profit less operating profit, in per cent of total assets.",
        "below_operating_gap": "That share, minus its median of the last five years.",
        "below_operating_lag": "That share, one year earlier.",
        "tax_share": "Profit before tax less net profit, in per cent of total assets.",
        "tax_rate": "Profit before tax less net profit, in per cent of profit before tax.",
    },
    "Cash flow and cash": {
        **_shares("operating_cash_flow", "cash"),
        "accruals": "Net profit less operating cash flow, in per cent of total assets.",
        "cash_flow_mean": "The mean of operating cash flow over assets in the last three years.",
    },
    "Sales": {
        **_shares("revenue"),
        "sales_growth": "Revenue over the previous year's, minus 1.",
        "sales_growth_lag": "The same growth, one year earlier.",
        "turnover_gap": "Revenue over assets, divided by its mean of the four years before.",
        "turnover_change": "The year's change in revenue over assets.",
    },
    "Working capital": {
        **_shares("current_assets", "current_liabilities", "inventory", "receivables", "payables"),
        "working_capital": "Current assets less current liabilities, in per cent of total assets.",
    },
    "Debt and interest": {
        **_shares("short_term_debt", "long_term_debt", "interest_expense"),
        "liabilities_share": "Total liabilities, in per cent of total assets.",
        "leverage_change": "The year's change in liabilities over assets.",
    },
    "Equity and payouts": {
        **_shares("equity", "retained_earnings"),
        "payout": "Net profit less the year's change in equity, in per cent of total assets.",
    },
    "Investment": {
        **_shares("fixed_assets"),
        "asset_growth": "Total assets over the previous year's, minus 1.",
        "asset_growth_lag": "The same growth, one year earlier.",
    },
    "Size and age": {
        "relative_size": "The natural log of total assets, minus the median of all firms in this year.",
        "firm_age": "Years since the firm was founded.",
    },
    "Industry": {
        "industry_roa": "The industry's median ROA, minus that of all firms in this year.",
        "industry_roa_change": "The industry's median change in ROA, minus that of all firms in this year.",
        "industry_growth": "The industry's median sales growth, minus that of all firms in this year.",
        "industry_roa_gap": "The industry's median roa_gap, minus that of all firms in this year.",
        "industry_spread": "The industry's median spread of ROA.",
        "roa_over_industry": "Capped ROA minus the industry's median.",
    },
    "Web traffic": {
        "visits": "ln(1 + monthly visits to the firm's websites).",
        "visits_change": "The year's change in that log.",
    },
}
RICH = {name: description for group in DRIVERS.values() for name, description in group.items()}

FEATURE_COLUMNS = (
    FIRM_ID,
    YEAR.meaning("The origin year: the last that these variables know."),
    Column("roa", "DOUBLE", "Net profit, in per cent of total assets."),
    Column("roe", "DOUBLE", "Net profit, in per cent of equity; -200 for a loss that leaves no equity."),
    *(Column(name, "DOUBLE", description) for name, description in PAPERS.items()),
    *(
        Column(f"{name}_{target}", "FLOAT", description.format(target.upper()))
        for target in CAPS
        for name, description in BY_TARGET.items()
    ),
    *(Column(name, "FLOAT", description) for name, description in RICH.items()),
)
FEATURES = Table("features", "One row per firm and year.", FEATURE_COLUMNS)
