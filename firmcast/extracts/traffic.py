"""Web traffic tables in any layout, as visits by month."""

import polars as pl

from firmcast.extracts.cells import as_text, each_distinct
from firmcast.extracts.dates import parse_date
from firmcast.extracts.faults import Faults
from firmcast.extracts.sites import sites_of
from firmcast.extracts.table import Table
from schemas.statements import YEAR, YEARS
from schemas.table import Column

DATE = Column("date", "DATE", "The day or month of the visits.", required=True)
MONTH = Column("month", "INTEGER", "The month of the visits; blank for a whole year.", between=(1, 12))
_KEY = ["site", "firm_id", "date", "whole_year"]


def read_visits(table: Table, numbers: pl.DataFrame, order: str) -> pl.DataFrame:
    """One row per site or firm and period. A row that names both counts for the firm."""
    fit, text = table.fit, table.text("website")
    site, firm = each_distinct(text, sites_of, pl.String), table.firm_ids()
    table.reject(site.is_null() & firm.is_null(), "no website or firm_id", text)
    table.reject(site.str.contains(",") & firm.is_null(), "more than one site", text)
    rows = pl.DataFrame({"line": table.lines, "site": site, "firm_id": firm}).with_columns(
        whole_year=False, estimate=fit.layout.estimates
    )
    if fit.periods:
        days = {column: parse_date(fit.header(column), order) for column in fit.periods}
        rows = pl.concat(
            rows.with_columns(date=pl.lit(day, pl.Date), visits=numbers[column])
            for column, day in days.items()
        )
    elif "date" in fit.fields:
        day = table.parsed("date", lambda cell: parse_date(cell, order), pl.Date, "a date")
        rows = rows.with_columns(date=day, visits=numbers.to_series())
    else:
        rows = rows.with_columns(
            year=table.whole("year"), month=table.whole("month"), visits=numbers.to_series()
        )
        table.faults.validate(rows, YEAR, MONTH)
        first_day = pl.date(pl.col("year").clip(*YEARS), pl.col("month").fill_null(1).clip(1, 12), 1)
        rows = rows.with_columns(date=first_day, whole_year=pl.col("month").is_null())
    table.faults.validate(rows, DATE)
    table.faults.reject(rows["line"], rows["visits"] < 0, "negative visits", as_text(rows["visits"]))
    return rows.select("line", *_KEY, "estimate", "visits")


def monthly_visits(rows: pl.DataFrame, faults: Faults) -> pl.DataFrame:
    """The file's visits for each month and site, or month and firm."""
    seen = faults.merge(rows, _KEY, ["visits"]).drop_nulls("visits").sort(_KEY)
    key, visits = ["site", "firm_id", "month"], pl.col("visits")
    months = (
        seen.filter(~pl.col("whole_year"))
        .group_by("site", "firm_id", month=pl.col("date").dt.month_start(), maintain_order=True)
        .agg(visits=pl.when(pl.col("estimate").all()).then(visits.mean()).otherwise(visits.sum()))
    )
    spread = (
        seen.filter("whole_year")
        .join(pl.DataFrame({"number": range(1, 13)}), how="cross")
        .select("site", "firm_id", month=pl.date(pl.col("date").dt.year(), "number", 1), visits=visits / 12)
    )
    # A month's own figure comes before its share of a year's total.
    both = pl.concat([months, spread]).unique(key, keep="first").sort(key)
    unless_firm = pl.when(pl.col("firm_id").is_null()).then("site")
    return both.with_columns(site=unless_firm).group_by(key, maintain_order=True).agg(visits.sum())
