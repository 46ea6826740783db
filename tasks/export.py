"""A query's result as a CSV, Parquet or Excel file, in which text stays text."""

import math
import shutil
import sys
import tempfile
from collections.abc import Callable
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyRelation

from schemas.errors import UserError
from tasks.files import replacing

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
# Excel keeps 15 digits, and counts days from 1900.
EXCEL_WHOLE_NUMBERS, EXCEL_FIRST_YEAR = 10**15, 1900
WHOLE = {
    sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")
}
NUMBERS = WHOLE | {"float", "double", "decimal"}


def export(result_for: Callable[[Path], DuckDBPyRelation], warehouse: Path, out: Path | None) -> None:
    """Write to `out`, or print CSV. `result_for(file)` gives the result, with leave to write that file."""
    if out is None:
        with tempfile.NamedTemporaryFile() as file:
            _write_csv(result_for(Path(file.name)), Path(file.name))
            with Path(file.name).open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
        return
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_xlsx}
    if out.suffix.lower() not in writers:
        raise UserError(f"{out}: --out needs a name that ends in .xlsx, .csv or .parquet.")
    with replacing(out, warehouse) as partial:
        writers[out.suffix.lower()](result_for(partial), partial)
    print(f"Wrote {out}")


def _write_parquet(result: DuckDBPyRelation, file: Path) -> None:
    result.write_parquet(str(file), use_tmp_file=False)


def _write_csv(result: DuckDBPyRelation, file: Path) -> None:
    """A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe leads."""

    def cell(value: str, kind: str) -> str:
        if kind not in ("varchar", "enum", "blob", "union", "variant"):
            return value
        text = f"{value}::VARCHAR"
        is_formula = rf"regexp_matches({text}, '^\s*[-+=@]') AND NOT regexp_full_match({text}, '[-+]?[\d.]*')"
        return f"if({is_formula}, chr(39) || {text}, {text})"

    names = ("'" + name if name.lstrip().startswith(tuple("-+=@")) else name for name in result.columns)
    _converted(result, cell, list(names)).write_csv(str(file), header=True, use_tmp_file=False)


def _write_xlsx(result: DuckDBPyRelation, file: Path) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    native = NUMBERS | {"boolean", "date", "timestamp"}
    cells = _converted(result, lambda value, kind: value if kind in native else f"{value}::VARCHAR")
    too_long = cells.limit(EXCEL_ROWS + 1).count("*").fetchall() == [(EXCEL_ROWS + 1,)]
    if too_long or len(result.columns) > EXCEL_COLUMNS:
        raise _too_much(f"{EXCEL_ROWS:,} rows under a header, and {EXCEL_COLUMNS:,} columns")
    rows = cells.fetchall()
    book = Workbook(file, {"constant_memory": True, "use_zip64": True})
    sheet, bold, plain = book.add_worksheet("firmcast"), book.add_format({"bold": True}), book.add_format()
    dates = {
        "date": book.add_format({"num_format": "yyyy-mm-dd"}),
        "timestamp": book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
    }
    kinds = [kind.id for kind in result.types]

    def write(row: int, column: int, value: object) -> None:
        kind = kinds[column]
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, date) and value.year >= EXCEL_FIRST_YEAR:
            sheet.write_datetime(row, column, value, dates[kind])
        elif row and kind in NUMBERS and _fits(value):
            sheet.write_number(row, column, value)
        elif len(text := str(value)) > EXCEL_CHARACTERS:
            raise _too_much(f"{EXCEL_CHARACTERS:,} characters in a cell")
        elif text.startswith("<r>"):  # xlsxwriter would take it for its own markup.
            sheet.write_rich_string(row, column, text[:1], plain, text[1:])
        else:
            sheet.write_string(row, column, text, None if row else bold)

    for column, name in enumerate(result.columns):
        sheet.set_column(column, column, min(max(len(name) + 4, 32 if name == "name" else 19), 60))
        write(0, column, name)
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values):
            if value is not None:
                write(row, column, value)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(rows), len(kinds) - 1)
    try:
        book.close()
    except FileCreateError as error:
        raise OSError(str(error)) from None


def _fits(number: object) -> bool:
    if isinstance(number, int):
        return abs(number) < EXCEL_WHOLE_NUMBERS
    return not isinstance(number, float) or math.isfinite(number)


def _too_much(limit: str) -> UserError:
    return UserError(
        f"An Excel sheet holds {limit}, and this result has more. Narrow the query, or write a .csv or "
        ".parquet file."
    )


def _converted(
    result: DuckDBPyRelation, cell: Callable[[str, str], str], names: list[str] | None = None
) -> DuckDBPyRelation:
    """The result with `cell(column, type)` for each column. They go by position, since names can repeat."""
    quoted = ('"' + name.replace('"', '""') + '"' for name in names or result.columns)
    columns = enumerate(zip(result.types, quoted, strict=True), 1)
    return result.project(", ".join(f"{cell(f'#{i}', kind.id)} AS {name}" for i, (kind, name) in columns))
