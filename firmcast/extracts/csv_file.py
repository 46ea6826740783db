"""CSV and TSV files."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from statistics import mode

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from firmcast.extracts.folder import Options, SourceFile, how_to_set
from firmcast.extracts.formats import TOP_ROWS, Heading, Sheet, damaged
from firmcast.extracts.limits import check_limit
from schemas.errors import UserError

DELIMITERS = (",", ";", "\t")
BLOCK_BYTES = 1 << 22
# Columns that are not loaded are dropped batch by batch, so a wide file is never in polars whole.
BATCH_CELLS = 20_000_000
_TOO_MANY = "more cells than the header has"


class CsvFile(Sheet):
    def __init__(self, file: SourceFile, options: Options) -> None:
        self.file = file.name
        self.data = _as_utf8(file.path.read_bytes(), file.name, options.encoding or options.folder.encoding)
        self.top = {delimiter: self._top(delimiter) for delimiter in DELIMITERS}

    def headings(self) -> Iterator[Heading]:
        for index in range(TOP_ROWS):
            for delimiter, rows in self.top.items():
                if index < len(rows):
                    yield Heading(index + 1, rows[index], delimiter)

    def body(self, heading: Heading, wanted: list[str]) -> Iterator[pl.DataFrame]:
        # Some programs end each data row with a delimiter, so the usual width can exceed the header's.
        widths = [len(row) for row in self.top[heading.delimiter][heading.row :] if any(row)]
        width = max(len(heading.cells), mode(widths or [0]))
        check_limit(self.file, "columns", width)
        names = [str(index) for index in range(width)]
        regular, ragged = self._parse(heading.delimiter, names)
        total = regular.num_rows + len(ragged)
        check_limit(self.file, "rows", total - heading.row)
        self._check_quotes(heading.delimiter, total)
        numbers = np.delete(np.arange(1, total + 1), np.fromiter(ragged, np.int64) - 1)
        spaced = f'{heading.delimiter} "'.encode() in self.data[:BLOCK_BYTES]
        size = BATCH_CELLS // width
        for start in range(numbers.searchsorted(heading.row, "right"), regular.num_rows, size):
            rows = pl.DataFrame(regular.slice(start, size)).with_columns(row=numbers[start : start + size])
            yield _marked(rows.with_columns(_unquoted(pl.col(names))) if spaced else rows, heading, names)
        below = {number: text for number, text in ragged.items() if number > heading.row}
        yield self._ragged_rows(heading, names, below, last=total)

    def _parse(self, delimiter: str, names: list[str]) -> tuple[pa.Table, dict[int, str]]:
        """The rows with one cell for each name, and the text of the others by row number."""
        ragged: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged[row.number] = row.text
            return "skip"

        # Unlike polars, this reader tells a blank cell from an absent one.
        def read(threads: bool) -> pa.Table:
            return pyarrow.csv.read_csv(
                pa.BufferReader(self.data),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=BLOCK_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=None if threads else set_aside,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )

        # Threads cannot number rows, so they stop at the first ragged one.
        if len(self.data) > BLOCK_BYTES and all(len(row) in (0, len(names)) for row in self.top[delimiter]):
            with suppress(pa.ArrowInvalid):
                return read(threads=True), {}
        try:
            return read(threads=False), ragged
        except pa.ArrowInvalid as error:
            self._check_quotes(delimiter, 0)
            raise damaged(self.file, "a CSV file", error) from None

    def _ragged_rows(
        self, heading: Heading, names: list[str], ragged: dict[int, str], last: int
    ) -> pl.DataFrame:
        rows = []
        for number, text in ragged.items():
            try:
                cells = next(csv.reader([text], delimiter=heading.delimiter, skipinitialspace=True), [])
            except csv.Error as error:
                raise damaged(self.file, "a CSV file", error) from None
            reason = value = None
            if len(cells) > len(names):
                # Even if the extra cell is blank: a stray delimiter has moved the others along.
                reason, value = _TOO_MANY, heading.delimiter.join(cells[len(heading.cells) :])
            elif number == last and len(cells) < len(heading.cells) and self._cut_short(heading, ragged):
                reason, value = "the file ends in the middle of this row", cells[-1]
            rows.append([*(cells + [""] * len(names))[: len(names)], number, reason, value])
        schema = dict.fromkeys(names, pl.String) | {"row": pl.Int64, "reason": pl.String, "value": pl.String}
        frame = pl.DataFrame(rows, schema=schema, orient="row")
        return _marked(frame.with_columns(pl.col(names).replace("", None)), heading, names)

    def _cut_short(self, heading: Heading, ragged: dict[int, str]) -> bool:
        """Whether a short last row is an accident: it has no line end, and no other row is short."""
        others = (text for text in ragged.values() if heading.delimiter in text)
        return not self.data.endswith((b"\n", b"\r")) and sum(1 for _ in others) <= 1

    def _check_quotes(self, delimiter: str, rows: int) -> None:
        """Refuse a quote that is never closed, which would swallow the rows below it."""
        if b'"' not in self.data:
            return
        line_end = b"\n" if b"\n" in self.data else b"\r"
        if self.data.count(line_end) + (not self.data.endswith(line_end)) <= rows:
            return
        lines: list[str] = []
        number = 1
        try:
            for _ in csv.reader(_noting(self._text(), lines), delimiter=delimiter):
                if len(lines) > 1:
                    next(csv.reader(lines, delimiter=delimiter, strict=True))
                lines.clear()
                number += 1
        except csv.Error:
            raise UserError(
                f"{self.file}: a cell in row {number} opens a quote that is not closed, so the rows below it "
                "cannot be told apart. Close or delete that quote."
            ) from None

    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8", newline="")

    def _top(self, delimiter: str) -> list[list[str]]:
        rows: list[list[str]] = []
        # Under the wrong delimiter, a quote can seem to open a cell too long to read.
        with suppress(csv.Error):
            rows.extend(
                islice(csv.reader(self._text(), delimiter=delimiter, skipinitialspace=True), 5 * TOP_ROWS)
            )
        return rows


def _marked(rows: pl.DataFrame, heading: Heading, names: list[str]) -> pl.DataFrame:
    """The rows, with a reason on those that have a filled cell beyond the heading's end."""
    if not (beyond := names[len(heading.cells) :]):
        return rows
    extra = pl.concat_str(pl.col(beyond).str.strip_chars(), ignore_nulls=True)
    found = {
        "reason": pl.when(extra != "").then(pl.lit(_TOO_MANY)),
        "value": pl.when(extra != "").then(extra),
    }
    return rows.with_columns(
        (pl.coalesce(name, expression) if name in rows.columns else expression).alias(name)
        for name, expression in found.items()
    )


def _unquoted(cells: pl.Expr) -> pl.Expr:
    """Cells whose quotes the reader kept because a space stood between the delimiter and the quote."""
    inner = cells.str.extract(r'(?s)^ +"(.*)"$').str.replace_all('""', '"', literal=True)
    return inner.fill_null(cells)


def _noting(lines: Iterator[str], noted: list[str]) -> Iterator[str]:
    for line in lines:
        noted.append(line)
        yield line


def _as_utf8(data: bytes, file: str, declared: str | None) -> bytes:
    encoding = "utf-8" if data.startswith(codecs.BOM_UTF8) else codecs.lookup(declared or "utf-8").name
    try:
        text = data.decode(encoding)
        return (data if encoding == "utf-8" else text.encode()).removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        fix = how_to_set(file, 'its encoding, such as encoding = "cp1251" for Windows-1251,')
        raise UserError(
            f"{file}: line {line} is not {encoding.upper()} text, and firmcast does not guess an encoding. "
            f"Save the file as UTF-8, or {fix} (under [extracts] for all files)."
        ) from None
