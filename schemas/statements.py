"""What the science reads: firms, their statements, their web traffic and brokers' ratings."""

from schemas.table import Column, Table

YEARS = (1900, 2100)

FIRM_ID = Column(
    "firm_id", "VARCHAR", "The firm's id in the extracts; for Russian firms, the INN.", required=True
)
YEAR = Column("year", "INTEGER", "The year being described or forecast.", required=True, between=YEARS)
NAME = Column("name", "VARCHAR", "The firm's name.")
INDUSTRY = Column("industry", "VARCHAR", "The firm's industry: a code such as 69.10, or a label.")

# Each amount, with the plain name by which drivers and messages call it.
AMOUNTS = {
    "revenue": "revenue",
    "net_profit": "net profit",
    "total_assets": "total assets",
    "equity": "equity",
    "total_liabilities": "total liabilities",
    "fixed_assets": "fixed assets",
    "current_assets": "current assets",
    "current_liabilities": "current liabilities",
    "cost_of_sales": "cost of sales",
    "operating_profit": "operating profit",
    "pretax_profit": "profit before tax",
    "interest_expense": "interest expense",
    "inventory": "inventory",
    "receivables": "receivables",
    "payables": "payables",
    "cash": "cash",
    "retained_earnings": "retained earnings",
    "short_term_debt": "short-term debt",
    "long_term_debt": "long-term debt",
    "operating_cash_flow": "operating cash flow",
}

FIRMS = Table(
    "firms",
    "One row per firm with a loaded statements row.",
    (
        FIRM_ID,
        NAME,
        INDUSTRY,
        Column("founded_year", "INTEGER", "The year in which the firm was registered."),
        Column("bankrupt_year", "INTEGER", "The year in which the firm was first declared bankrupt."),
    ),
)

STATEMENTS = Table(
    "statements",
    "One row per firm and year with any amount, as the latest loads give it.",
    (
        FIRM_ID,
        YEAR,
        *(
            Column(name, "DOUBLE", f"{plain.capitalize()}, in whole currency units.")
            for name, plain in AMOUNTS.items()
        ),
    ),
)

TRAFFIC = Table(
    "traffic",
    "One row per firm and year in which visits to its websites were seen.",
    (
        FIRM_ID,
        YEAR,
        Column("monthly_visits", "DOUBLE", "The mean of the firm's monthly visits over the months seen."),
        Column("months", "INTEGER", "The number of months seen."),
    ),
)

RATINGS = Table(
    "ratings",
    "One row per broker's call on a firm.",
    (
        FIRM_ID,
        Column("date", "DATE", "The day of the call.", required=True),
        Column("broker", "VARCHAR", "The broker who made the call.", required=True),
        Column("rating", "VARCHAR", "buy, keep or sell.", required=True, among=("buy", "keep", "sell")),
    ),
)
