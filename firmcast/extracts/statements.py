"""Statements tables in any layout, as one row per firm and year."""

import re

import polars as pl

from firmcast.extracts.cells import composed, each_distinct, folded
from firmcast.extracts.dates import year_of
from firmcast.extracts.faults import Faults
from firmcast.extracts.headers import Amount
from firmcast.extracts.layouts import (
    BANKRUPT_STATUS,
    BANKRUPTCY_NOTICES,
    RFSD,
    RFSD_FLAGS,
    SIMPLIFIED_FROM,
    SIMPLIFIED_RECEIVABLES,
    SPARK,
)
from firmcast.extracts.sites import sites_of
from firmcast.extracts.table import Table
from schemas.loads import DETAILS, ITEMS
from schemas.statements import FIRM_ID, YEAR

EXPENSES = ("cost_of_sales", "interest_expense")
ABOUT_FIRM = (*DETAILS, "website")
FILINGS = pl.Schema(
    {
        "line": pl.Int64(),
        "firm_id": pl.String(),
        "year": pl.Int32(),
        **{name: pl.Int32() if name.endswith("_year") else pl.String() for name in ABOUT_FIRM},
        **dict.fromkeys(ITEMS, pl.Float64()),
        "units": pl.String(),
    }
)


def read_filings(table: Table, numbers: pl.DataFrame) -> pl.DataFrame:
    """The table's rows as FILINGS. A SPARK row gives one for each of its years, or one with no year."""
    layout, amounts = table.fit.layout, table.fit.amounts
    rows = pl.DataFrame(
        {
            "line": table.lines,
            "firm_id": _padded(table.firm_ids()) if layout in (SPARK, RFSD) else table.firm_ids(),
            "year": table.whole("year"),
            "name": composed(table.text("name")),
            "industry": composed(table.text("industry")),
            "founded_year": table.parsed("founded_year", year_of, pl.Int32, "a year or a date"),
            "bankrupt_year": table.parsed("bankrupt_year", year_of, pl.Int32, "a year or a date"),
            "website": each_distinct(table.text("website"), sites_of, pl.String),
        }
    ).hstack(numbers)
    table.faults.validate(rows, *([FIRM_ID] if layout is SPARK else [FIRM_ID, YEAR]))
    if layout is SPARK:
        rows = _with_spark_rules(table, rows)
    else:
        _note_disagreement(table, rows)
    by_year = [
        _in_whole_units(rows, [amount for amount in amounts if amount.year == year], year)
        for year in dict.fromkeys(amount.year for amount in amounts) or [None]
    ]
    filings = _with_rfsd_rules(table, by_year[0]) if layout is RFSD else pl.concat(by_year)
    too_large = filings.select(pl.any_horizontal(pl.col(ITEMS).is_infinite())).to_series()
    table.faults.reject(filings["line"], too_large, "an amount is too large to be a number")
    return filings.select(FILINGS.names())


def merge_filings(parts: list[pl.DataFrame], faults: Faults) -> pl.DataFrame:
    """One row for each firm and year in the file."""
    finest = (
        pl.col("units").str.slice(at, 1).filter(pl.col(item).is_not_null()).min().fill_null("0")
        for at, item in enumerate(ITEMS)
    )
    rows = pl.concat([FILINGS.to_frame(), *parts])
    return faults.merge(
        rows, ["firm_id", "year"], [*ITEMS, *ABOUT_FIRM], pl.concat_str(finest).alias("units")
    )


def latest_details(filings: pl.DataFrame) -> pl.DataFrame:
    """One row per firm, with each detail from the latest year that gives it."""
    rows = filings.select("firm_id", "year", *ABOUT_FIRM).sort("year", maintain_order=True)
    return rows.group_by("firm_id", maintain_order=True).agg(pl.col(ABOUT_FIRM).last(ignore_nulls=True))


def _in_whole_units(rows: pl.DataFrame, amounts: list[Amount], year: int | None) -> pl.DataFrame:
    """Each item from its columns: the filled cell in the smallest unit, then the leftmost."""
    values: dict[str, pl.Expr] = {}
    digits: list[str | pl.Expr] = []
    for item in (*ITEMS, SIMPLIFIED_RECEIVABLES):
        columns = sorted((a for a in amounts if a.item == item), key=lambda amount: amount.unit or 1)
        value = pl.coalesce(map(_scaled, columns)) if columns else pl.lit(None, pl.Float64)
        values[item] = value.abs() if item in EXPENSES else value
        powers = {amount.column: _power(amount.unit) for amount in columns}
        if len(set(powers.values())) > 1:
            filled = (pl.when(pl.col(c).is_not_null()).then(pl.lit(power)) for c, power in powers.items())
            digits.append(pl.coalesce(*filled, pl.lit("0")))
        else:
            digits.append(next(iter(powers.values()), _power(min((a.unit or 1 for a in amounts), default=1))))
    units = pl.concat_str(
        pl.lit(digit) if isinstance(digit, str) else digit for digit in digits[: len(ITEMS)]
    )
    when = pl.col("year") if year is None else pl.lit(year, pl.Int32).alias("year")
    return rows.select("line", "firm_id", when, *ABOUT_FIRM, units=units, **values)


def _power(unit: int | None) -> str:
    return str(len(str(unit or 1)) - 1)


def _scaled(amount: Amount) -> pl.Expr:
    number = pl.col(amount.column)
    # 1238.79 millions is not quite 1,238,790,000 in binary.
    return number if amount.unit == 1 else (number * amount.unit).round(3)


def _note_disagreement(table: Table, rows: pl.DataFrame) -> None:
    first: dict[str, str] = {}
    for amount in table.fit.amounts:
        left = first.setdefault(amount.item, amount.column)
        if left != amount.column and (differing := (rows[left] != rows[amount.column]).sum()):
            table.notes.append(
                f'"{table.fit.header(left)}" and "{table.fit.header(amount.column)}" are both {amount.item}, '
                f"and differ in {differing:,} of its rows. The left one was used; rename the wrong one."
            )


def _padded(inn: pl.Series) -> pl.Series:
    """An INN that was taken for a number loses its leading zero, and can gain a point."""
    return inn.str.strip_suffix(".0").str.replace(r"^([0-9]{9}|[0-9]{11})$", "0${1}")


def _with_rfsd_rules(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    def flagged(column: str) -> pl.Series:
        return table.text(column).str.contains(r"(?i)^(?:1(?:[.,]0+)?|true)$")

    for flag, reason in RFSD_FLAGS.items():
        table.reject(flagged(flag), reason)
    moved = pl.lit(flagged("simplified")) & (pl.col("year") >= SIMPLIFIED_FROM)
    return rows.with_columns(receivables=pl.when(moved).then(SIMPLIFIED_RECEIVABLES).otherwise("receivables"))


def _with_spark_rules(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    inn = rows["firm_id"]
    table.reject(
        ~inn.str.contains(r"^(?:[0-9]{10}|[0-9]{12})$"), "the INN does not have 10 or 12 digits", inn
    )
    branch = table.text("legal_form").str.starts_with("3") | rows["name"].str.contains(r"(?i)\bфилиал\b")
    # A foreign firm's branch files its own accounts.
    table.reject(branch & ~inn.str.starts_with("99"), "a branch, which shares its parent's INN", rows["name"])

    notice = pl.element().str.contains("|".join(map(re.escape, BANKRUPTCY_NOTICES)))
    years = pl.element().filter(notice).str.extract(r"\(\d\d\.\d\d\.([0-9]{4})\)").cast(pl.Int32)
    code = table.text("industry_codes").str.extract(r"\b(\d\d(?:\.\d+)*)")
    rows = rows.with_columns(
        industry=pl.coalesce("industry", code, composed(table.text("industry_label"))),
        bankrupt_year=pl.coalesce(
            "bankrupt_year", composed(table.text("notices")).str.split("\n").list.eval(years).list.min()
        ),
    )
    bankrupt = each_distinct(table.text("status"), folded, pl.String) == folded(BANKRUPT_STATUS)
    undated = table.faults.spare(rows.filter(bankrupt, pl.col("bankrupt_year").is_null()))["firm_id"]
    if len(undated):
        table.notes.append(
            f'{len(undated):,} of its firms have the status "{BANKRUPT_STATUS}" but no dated notice under '
            f'"Важная информация", so they get no bankrupt_year: {", ".join(undated[:5])}'
            + (", ..." if len(undated) > 5 else ".")
        )
    return rows
