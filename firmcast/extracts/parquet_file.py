"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.parquet

from firmcast.extracts.folder import SourceFile
from firmcast.extracts.formats import Heading, Sheet, damaged
from firmcast.extracts.limits import check_limit


class ParquetFile(Sheet):
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        with self._opened() as table:
            self.headers = table.schema_arrow.names
            check_limit(file.name, "rows", table.metadata.num_rows)

    def headings(self) -> Iterator[Heading]:
        yield Heading(1, self.headers)

    def body(self, heading: Heading, wanted: list[str]) -> Iterator[pl.DataFrame]:
        """Only the wanted columns are read, and numbers keep their type."""
        with self._opened() as table:
            columns = table.read([self.headers[int(column)] for column in wanted])
            cells = pl.DataFrame(columns.rename_columns(wanted)).with_columns((~cs.numeric()).cast(pl.String))
        yield cells.with_columns(row=pl.int_range(2, pl.len() + 2, dtype=pl.Int64))

    @contextmanager
    def _opened(self) -> Iterator[pyarrow.parquet.ParquetFile]:
        try:
            with self.file.path.open("rb") as content:
                yield pyarrow.parquet.ParquetFile(content, page_checksum_verification=True)
        except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError) as error:
            raise damaged(self.file.name, "a Parquet table", error) from None
