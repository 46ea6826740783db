"""Columns and tables. DuckDB's tables and comments, pandera's checks and the docs all come from these."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

if TYPE_CHECKING:
    import pandera.polars as pa
    import polars as pl

type SqlType = Literal["VARCHAR", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP"]


@dataclass(frozen=True)
class Column:
    name: str
    type: SqlType
    description: str
    required: bool = False
    between: tuple[float, float] | None = None
    among: tuple[str, ...] | None = None

    def meaning(self, description: str) -> Self:
        """The same column, described for one particular table."""
        return replace(self, description=description)

    def optional(self) -> Self:
        return replace(self, required=False)


@dataclass(frozen=True)
class Table:
    """A stored table or a view. polars and pandera are imported on use, so `firmcast sql` starts fast."""

    name: str
    description: str
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def dtypes(self) -> dict[str, pl.DataType]:
        import polars as pl

        types: dict[SqlType, pl.DataType] = {
            "VARCHAR": pl.String(),
            "INTEGER": pl.Int32(),
            "BIGINT": pl.Int64(),
            "FLOAT": pl.Float32(),
            "DOUBLE": pl.Float64(),
            "BOOLEAN": pl.Boolean(),
            "DATE": pl.Date(),
            "TIMESTAMP": pl.Datetime("us"),
        }
        return {column.name: types[column.type] for column in self.columns}

    def empty(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(schema=self.dtypes)

    def conform(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with exactly this table's columns and types; a column that it lacks is NULL."""
        import polars as pl

        absent = [pl.lit(None).alias(name) for name in self.names if name not in frame.columns]
        typed = [pl.col(name).cast(dtype) for name, dtype in self.dtypes.items()]
        return frame.with_columns(absent).select(typed) if frame.width else self.empty()

    def pandera(self) -> pa.DataFrameSchema:
        """The checks for an eager, conformed frame: on a LazyFrame pandera skips them."""
        import pandera.polars as pa

        def checks(column: Column) -> list[pa.Check]:
            return [
                *([pa.Check.in_range(*column.between)] if column.between else []),
                *([pa.Check.isin(column.among)] if column.among else []),
            ]

        dtypes = self.dtypes
        columns = {
            c.name: pa.Column(dtypes[c.name], checks(c), nullable=not c.required) for c in self.columns
        }
        return pa.DataFrameSchema(columns, name=self.name, strict=True)
