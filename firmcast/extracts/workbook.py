"""Excel and OpenDocument workbooks."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, reduce
from zipfile import BadZipFile, ZipFile, is_zipfile

import fastexcel
import polars as pl

from firmcast.extracts.folder import SourceFile
from firmcast.extracts.formats import NUMBER_CELLS, TOP_ROWS, Heading, Sheet, damaged
from firmcast.extracts.limits import LIMITS, check_limit

ERROR_CELL = "#ERROR!"
_AREA = "cells between a sheet's corners"
_DIMENSION = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c [^<>]*?r="([A-Z]+)(\d+)"[^<>]*(?<!/)><(?!/)')


class Worksheet(Sheet):
    def __init__(self, file: str, reader: fastexcel.ExcelReader, name: str) -> None:
        self.file, self.reader, self.name = file, reader, name
        self.cells, errors = self._read("string")
        # The reader gives #DIV/0! and its kin as blanks, which would load as missing values.
        rows_by_column: dict[int, list[int]] = {}
        for error in errors.errors if errors else ():
            row, column = error.offset_position
            rows_by_column.setdefault(column, []).append(row)
        self.cells = self.cells.with_columns(
            self.cells[str(column)].scatter(rows, ERROR_CELL) for column, rows in rows_by_column.items()
        )

    def headings(self) -> Iterator[Heading]:
        for number, cells in enumerate(self.cells.head(TOP_ROWS).iter_rows(), start=1):
            yield Heading(number, [cell or "" for cell in cells])

    def body(self, heading: Heading, wanted: list[str]) -> Iterator[pl.DataFrame]:
        yield self.cells.with_columns(row=pl.int_range(1, pl.len() + 1, dtype=pl.Int64)).slice(heading.row)

    def number_cells(self) -> pl.DataFrame:
        return self._number_cells

    @cached_property
    def _number_cells(self) -> pl.DataFrame:
        # Asked for booleans, the reader converts numbers and leaves text blank.
        flags = self._read("boolean")[0].with_row_index("row", offset=1)
        numbers = flags.unpivot(index="row", variable_name="column").drop_nulls()
        return numbers.select(pl.col(name).cast(dtype) for name, dtype in NUMBER_CELLS.items())

    def _read(self, dtype: fastexcel.DType) -> tuple[pl.DataFrame, fastexcel.CellErrors | None]:
        with _reading(self.file):
            # Skipping no rows keeps the empty ones at the top, and so the numbers of the rest.
            sheet = self.reader.load_sheet(str(self.name), header_row=None, skip_rows=0, dtypes=dtype)
            check_limit(self.file, "rows", sheet.total_height)
            cells, errors = sheet.to_arrow_with_errors()
        return pl.DataFrame(cells.rename_columns([str(index) for index in range(cells.num_columns)])), errors


def worksheets(file: SourceFile) -> Iterator[Worksheet]:
    data = file.path.read_bytes()
    with _reading(file.name):
        if is_zipfile(io.BytesIO(data)):
            _check_size(file.name, ZipFile(io.BytesIO(data)))
        reader = fastexcel.read_excel(data)
    for name in reader.sheet_names:
        yield Worksheet(file.name, reader, name)


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except (fastexcel.FastExcelError, BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise damaged(file, "a workbook", error) from None
    except BaseException as error:
        # A damaged .xls makes the reader panic, and the class of that error cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise damaged(file, "a workbook", error) from None


def _check_size(file: str, archive: ZipFile) -> None:
    """The reader takes memory for every cell between a sheet's corners, so a stray cell can be fatal."""
    check_limit(file, "bytes when unpacked", sum(part.file_size for part in archive.infolist()))
    for part in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
            with archive.open(part) as xml:
                block = xml.read(1 << 16)
                stated = _DIMENSION.search(block)
                if stated and _column_number(stated[1]) * int(stated[2]) <= LIMITS[_AREA]:
                    continue
                # The stated corners also cover cells that are only formatted, which cost nothing.
                columns = rows = 0
                while block:
                    if filled := _FILLED_CELL.findall(block):
                        columns = max(columns, *(_column_number(letters) for letters, _ in filled))
                        rows = max(rows, int(filled[-1][1]))
                        check_limit(file, _AREA, columns * rows)
                    more = xml.read(1 << 22)
                    block = more and block[-200:] + more


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
