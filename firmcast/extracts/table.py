"""A sheet's data rows, under the layout that its header fits."""

from collections.abc import Callable

import polars as pl

from firmcast.extracts.cells import as_text, composed, each_distinct, folded, trimmed
from firmcast.extracts.dates import parse_whole
from firmcast.extracts.faults import Faults
from firmcast.extracts.formats import Sheet
from firmcast.extracts.headers import Fit
from firmcast.extracts.layouts import SEMRUSH_METRIC, SPARK, TOTALS

_ROWS_PER_SHEET = 1 << 32
_TOTAL = rf"(?i)^(?:{'|'.join(TOTALS).replace(' ', r'\s+')})\s*:?$"
_NUMBER = r"^\d[\d\s.,]*$"
_MANGLED = r"^(?:\d[.,]\d+E\+\d+|#(?:ERROR!|N/A|REF!|VALUE!|NAME\?|DIV/0!|Н/Д|ССЫЛКА!|ЗНАЧ!))$"


class Table:
    def __init__(self, sheet: Sheet, position: int, fit: Fit, faults: Faults) -> None:
        self.sheet, self.fit, self.faults = sheet, fit, faults
        self.first_line = position * _ROWS_PER_SHEET
        self.notes: list[str] = []
        self._unnumbered: list[int] = []
        batches = []
        for batch in sheet.body(fit.heading, fit.columns()):
            rows = self._data_rows(batch).with_columns(line=pl.col("row") + self.first_line)
            if "reason" in rows.columns:
                faults.add(rows.drop_nulls("reason"))
            batches.append(rows.select("line", *fit.columns()))
        self.cells = pl.concat(batches)
        self.lines = self.cells["line"]
        if self._unnumbered:
            self.notes.append(
                f"{len(self._unnumbered):,} of its rows, from row {min(self._unnumbered)}, have an INN but "
                "no number under №, so they are not data. Number them to load them."
            )

    @staticmethod
    def row_of(line: int) -> int:
        return line % _ROWS_PER_SHEET

    def text(self, column: str) -> pl.Series:
        """One of our columns as text, taken from the file's name if the layout says so; blank if absent."""
        if column in self.fit.fields:
            return as_text(self.cells[self.fit.fields[column]])
        return pl.repeat(self.fit.from_name.get(column), self.cells.height, dtype=pl.String, eager=True)

    def parsed(
        self, column: str, parse: Callable[[str], object], dtype: type[pl.DataType], what: str
    ) -> pl.Series:
        """One of our columns, parsed. The rows of cells that do not parse are rejected."""
        text = self.text(column)
        values = each_distinct(text, parse, dtype)
        self.reject(text.is_not_null() & values.is_null(), f"{column} is not {what}", text)
        return values

    def whole(self, column: str) -> pl.Series:
        return self.parsed(column, parse_whole, pl.Int32, "a whole number")

    def firm_ids(self) -> pl.Series:
        ids = composed(self.text("firm_id"))
        # Loading these would merge unrelated firms.
        self.reject(ids.str.contains(_MANGLED), "firm_id was mangled by a spreadsheet", ids)
        return ids

    def reject(self, where: pl.Series, reason: str, values: pl.Series | None = None) -> None:
        self.faults.reject(self.lines, where, reason, values)

    def number_cells(self) -> pl.DataFrame:
        return self.sheet.number_cells().select("column", line=pl.col("row") + self.first_line)

    def records(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Those of the rows that are this table's, each with its `sheet`, `row` and `record`."""
        cells = self.cells.join(rows, on="line") if rows.height else rows.join(self.cells.clear(), on="line")
        filled = (pl.lit(f"{self.fit.header(c)}: ") + pl.col(c).cast(pl.String) for c in self.fit.columns())
        return cells.select(
            *rows.columns,
            sheet=pl.lit(self.sheet.name, pl.String),
            row=pl.col("line") - self.first_line,
            record=pl.concat_str(filled, separator=" | ", ignore_nulls=True) if rows.height else pl.lit(""),
        )

    def _data_rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The batch without empty rows, totals and whatever else the layout says is not data."""
        fields = self.fit.fields
        if "metric" in fields:
            metric = each_distinct(as_text(batch[fields["metric"]]), folded, pl.String)
            return batch.filter(metric == folded(SEMRUSH_METRIC))
        columns = [name for name in batch.columns if name.isdigit()]
        if self.fit.layout is SPARK:
            return self._numbered_rows(batch, columns)
        period = _cell(fields.get("date") or fields.get("year") or fields["firm_id"])
        doubtful = batch.filter(period.is_null() | period.str.contains(_TOTAL))
        if doubtful.is_empty():
            return batch
        first = pl.coalesce(map(_cell, columns))
        skipped = doubtful.filter(first.is_null() | first.str.contains(_TOTAL) | period.is_not_null())
        return batch.filter(~pl.col("row").is_in(skipped["row"].implode()))

    def _numbered_rows(self, batch: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
        fields = self.fit.fields
        has_inn = _cell(fields["firm_id"]).str.contains(r"^\d{9,12}$")
        headed = next(name for name in columns if self.fit.header(name))
        numbered = _cell(fields.get("number", headed)).str.contains(_NUMBER).fill_null(False)
        if "number" in fields:
            self._unnumbered += batch.filter(~numbered, has_inn)["row"].to_list()
            return batch.filter(numbered)
        # The № column has another name or was deleted, so a footer is known by its lack of figures.
        figures = pl.any_horizontal(
            False, *(_cell(amount.column).is_not_null() for amount in self.fit.amounts)
        )
        total = pl.coalesce(map(_cell, columns)).str.contains(_TOTAL)
        return batch.filter(numbered | has_inn | (figures & ~total))


def _cell(column: str) -> pl.Expr:
    return trimmed(pl.col(column).cast(pl.String))
