"""Reading one file into the rows that a load stores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import polars as pl

from firmcast.extracts.cells import folded
from firmcast.extracts.csv_file import CsvFile
from firmcast.extracts.dates import settle_order
from firmcast.extracts.faults import Faults
from firmcast.extracts.folder import WORKBOOKS, Options, SourceFile
from firmcast.extracts.formats import Sheet
from firmcast.extracts.headers import Fit, find_fit
from firmcast.extracts.layouts import PLAIN, SPARK_CURRENCY, SPARK_QUERY_SHEET, SPARK_SCALES
from firmcast.extracts.numbers import Numbers, settle_decimal
from firmcast.extracts.parquet_file import ParquetFile
from firmcast.extracts.ratings import read_calls
from firmcast.extracts.statements import FILINGS, latest_details, merge_filings, read_filings
from firmcast.extracts.table import Table
from firmcast.extracts.traffic import monthly_visits, read_visits
from firmcast.extracts.workbook import worksheets
from schemas import loads
from schemas.errors import UserError
from schemas.table import Table as StoredTable


@dataclass
class Extract:
    """What a file holds. It has no `kinds` if none of its tables fits a layout."""

    kinds: list[str] = field(default_factory=list)
    rows: int = 0
    filings: pl.DataFrame = field(default_factory=FILINGS.to_frame)
    others: dict[StoredTable, pl.DataFrame] = field(default_factory=dict)
    from_name: dict[str, Any] = field(default_factory=dict)
    unknown_columns: list[str] = field(default_factory=list)
    unrecognised: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def content(self) -> dict[StoredTable, pl.DataFrame]:
        """The rows for each stored table."""
        if self.filings.is_empty():
            return self.others
        firms = latest_details(self.filings)
        sites = firms.select("firm_id", site=pl.col("website").str.split(",")).drop_nulls().explode("site")
        filled = self.filings.filter(pl.any_horizontal(pl.col(loads.ITEMS).is_not_null()))
        return self.others | {loads.STATEMENT_ROWS: filled, loads.FIRM_ROWS: firms, loads.FIRM_SITES: sites}


def read_extract(file: SourceFile, options: Options) -> Extract:
    """Read every table in the file. A file that cannot be read safely raises UserError."""
    extract, faults = Extract(), Faults()
    try:
        tables = list(_tables(file, options, extract, faults))
    except OSError as error:
        raise UserError(f"{file.name}: this cannot be read ({error.strerror}). Make it readable.") from None
    if not tables:
        extract.unrecognised = extract.unrecognised or [f"{file.name}: it is empty."]
        return extract

    numbers = {table: Numbers(table) for table in tables if table.fit.number_columns()}
    decimal = settle_decimal(list(numbers.values()), file.name, options)
    order = settle_order(chain.from_iterable(map(_dates, tables)), file.name, options)
    filings, visits, calls = [], [], []
    for table in tables:
        values = numbers.pop(table).read(decimal) if table in numbers else pl.DataFrame()
        match table.fit.layout.kind:
            case "statements":
                filings.append(read_filings(table, values))
            case "traffic":
                visits.append(read_visits(table, values, order))
            case "ratings":
                calls.append(read_calls(table, order, options.scale))
        _describe(extract, table, file.name, options)

    if filings:
        extract.filings = merge_filings(filings, faults)
    if visits:
        extract.others[loads.TRAFFIC_MONTHS] = monthly_visits(pl.concat(visits), faults)
    if calls:
        extract.others[loads.RATING_ROWS] = faults.merge(
            pl.concat(calls), ["firm_id", "date", "broker"], ["rating"]
        )
    if visits or calls:
        rows = faults.spare(
            pl.concat([*visits, *calls, pl.DataFrame(schema={"site": pl.String})], how="diagonal")
        )
        links = rows.select(
            "line", "firm_id", site=pl.when(pl.col("firm_id").is_null()).then("site")
        ).unique()
        extract.others[loads.LINKED_ROWS] = _with_records(links, tables)
    if faults.found.height:
        extract.others[loads.REJECTED_ROWS] = _with_records(faults.first_of_each(), tables)
    return extract


def _sheets(file: SourceFile, options: Options) -> Iterable[Sheet]:
    suffix = file.path.suffix.lower()
    if suffix in WORKBOOKS:
        return worksheets(file)
    return [ParquetFile(file) if suffix == ".parquet" else CsvFile(file, options)]


def _tables(file: SourceFile, options: Options, extract: Extract, faults: Faults) -> Iterator[Table]:
    for position, sheet in enumerate(_sheets(file, options)):
        if folded(sheet.name or "") == folded(SPARK_QUERY_SHEET):
            continue
        fit = find_fit(sheet, file, options)
        if isinstance(fit, Fit):
            _refuse_unknown_units(fit, file.name)
            yield Table(sheet, position, fit, faults)
        elif fit:
            extract.unrecognised.append(f"{_place(file.name, sheet)}: {fit}")


def _place(file: str, sheet: Sheet) -> str:
    return f'{file}, sheet "{sheet.name}"' if sheet.name else file


def _refuse_unknown_units(fit: Fit, file: str) -> None:
    for amount in fit.amounts:
        if amount.unit is None:
            header = fit.header(amount.column)
            raise UserError(
                f'{file}: the column "{header}" has no unit that can be read. It must be {SPARK_CURRENCY}, '
                f"alone or after one of: {', '.join(SPARK_SCALES)}. Export the file in roubles, or leave the "
                f'column out with "{header}" = "ignore" under [extracts.columns] in firmcast.toml.'
            )


def _dates(table: Table) -> list[str]:
    written = (
        table.text("date").drop_nulls().unique(maintain_order=True) if "date" in table.fit.fields else ()
    )
    return [*written, *map(table.fit.header, table.fit.periods)]


def _describe(extract: Extract, table: Table, file: str, options: Options) -> None:
    layout = table.fit.layout
    extract.kinds = list(dict.fromkeys([*extract.kinds, layout.name]))
    extract.unknown_columns = list(dict.fromkeys([*extract.unknown_columns, *table.fit.unknown]))
    extract.rows += table.cells.height
    extract.from_name |= table.fit.from_name
    if options.unit and layout.kind == "statements" and layout is not PLAIN:
        table.notes.append(
            f"{layout.name} files have units of their own, so the setting unit was not applied."
        )
    extract.notes += [f"{_place(file, table.sheet)}: {note}" for note in table.notes]


def _with_records(rows: pl.DataFrame, tables: list[Table]) -> pl.DataFrame:
    return pl.concat(table.records(rows) for table in tables).sort("line")
