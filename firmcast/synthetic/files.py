"""A synthetic panel, written as the files that users have. The same panel always gives the same bytes."""

from datetime import datetime
from pathlib import Path

import polars as pl
import polars.selectors as cs

from firmcast.extracts.layouts import LINES
from firmcast.panel import Panel

TITLE = "Synthetic data: no real firm is described here"
_WEBSITE = pl.format("firm-{}.example", "firm_id")


def write_plain(panel: Panel, folder: Path) -> None:
    """The panel as CSV files in the plain layouts."""
    folder.mkdir(parents=True, exist_ok=True)
    _long(panel, panel.firms).write_csv(folder / "synthetic_statements.csv", float_scientific=False)
    for (year,), traffic in panel.traffic.group_by("year"):
        _months(traffic).write_csv(folder / f"synthetic_traffic_{year}.csv")
    if panel.ratings.height:
        panel.ratings.write_csv(folder / "synthetic_ratings.csv")


def write_extracts(panel: Panel, folder: Path) -> None:
    """The panel as a SPARK workbook, a plain file, two vendors' traffic and ratings, with three bad rows."""
    folder.mkdir(parents=True, exist_ok=True)
    firms = panel.firms.sort("firm_id").with_columns(website=_WEBSITE)
    half = (firms.height + 1) // 2
    _write_spark(panel, firms.head(half), folder / "synthetic_spark.xlsx")

    plain = _long(panel, firms.slice(half))
    year = panel.statements.select(pl.col("year").max()).item()
    bad = pl.DataFrame(
        {
            "firm_id": ["mistyped-year", "mistyped-amount"],
            "year": [f"{year}5", f"{year}"],
            "revenue": ["120500", "12O500"],
        }
    )
    _write_titled(pl.concat([plain, bad], how="diagonal_relaxed"), folder / "synthetic_statements.csv")

    months = _months(panel.traffic).with_columns(website=_WEBSITE)
    in_spark = pl.col("firm_id").is_in(firms["firm_id"].head(half).implode())
    semrush = {
        "Domain": pl.col("website"),
        "Organic Traffic": pl.col("visits"),
        "Date": pl.date("year", "month", 15).dt.strftime("%Y%m%d"),
    }
    words = {"buy": "Outperform", "keep": "Hold", "sell": "Underweight"}
    tables = {
        "synthetic_semrush.csv": months.filter(in_spark).select(**semrush),
        "synthetic_visits.csv": months.filter(~in_spark).select("website", "year", "month", "visits"),
        "synthetic_ratings.csv": panel.ratings.with_columns(pl.col("rating").replace(words)),
    }
    for name, rows in tables.items():
        if rows.height:
            _write_titled(rows, folder / name)


def _long(panel: Panel, firms: pl.DataFrame) -> pl.DataFrame:
    return panel.statements.join(firms, on="firm_id", maintain_order="left")


def _months(traffic: pl.DataFrame) -> pl.DataFrame:
    month = pl.int_ranges(1, pl.col("months") + 1)
    return traffic.select("firm_id", "year", month=month, visits="monthly_visits").explode("month")


def _write_titled(rows: pl.DataFrame, path: Path) -> None:
    path.write_bytes(f"{TITLE}\n{rows.write_csv(float_scientific=False)}".encode())


def _write_spark(panel: Panel, firms: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    notice = pl.format("Юридическое лицо признано несостоятельным (банкротом) (15.06.{})", "bankrupt_year")
    bankrupt = pl.col("bankrupt_year").is_not_null()
    details = {
        "Наименование": pl.col("name"),
        "Сайт в сети Интернет": "www." + pl.col("website"),
        "Дата регистрации": pl.date("founded_year", 3, 1),
        "Статус": pl.when(bankrupt).then(pl.lit("В состоянии банкротства")).otherwise(pl.lit("Действующая")),
        "Код налогоплательщика": pl.col("firm_id"),
        "Код основного вида деятельности": pl.col("industry"),
        "Важная информация": notice,
    }
    rows = firms.select("firm_id", **details)
    for (year,), statements in panel.statements.sort("year").partition_by("year", as_dict=True).items():
        lines = {
            f"{year}, {name}, тыс. RUB": pl.col(item) / 1000 for _, name, item in LINES if item in statements
        }
        rows = rows.join(
            statements.select("firm_id", **lines), on="firm_id", how="left", maintain_order="left"
        )
    branch = rows.head(1).with_columns(pl.col("Наименование") + ", филиал", cs.float() / 10)
    rows = pl.concat([rows, branch]).drop("firm_id").with_row_index("№", offset=1)

    with xlsxwriter.Workbook(path, {"in_memory": True, "default_date_format": "dd.mm.yyyy"}) as book:
        book.set_properties({"title": TITLE, "created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet("report")
        sheet.write("A2", TITLE)
        for number, row in enumerate([rows.columns, *rows.rows()], start=3):
            sheet.write_row(number, 0, row)
        sheet.write(rows.height + 5, 0, TITLE)
        sheet.set_column(1, rows.width, 24)
