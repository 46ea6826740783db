"""The rows of a file that are not loaded, and why.

A `line` is a row's id within its file: its sheet and its number there.
"""

import polars as pl

from schemas.table import Column, Table

_FAULTS = {"line": pl.Int64, "reason": pl.String, "value": pl.String}


class Faults:
    def __init__(self) -> None:
        self.found = pl.DataFrame(schema=_FAULTS)

    def add(self, rows: pl.DataFrame) -> None:
        """Reject rows that have a `line`, a `reason` and a `value`."""
        if rows.height:
            self.found = pl.concat([self.found, rows.select(pl.col(n).cast(t) for n, t in _FAULTS.items())])

    def reject(
        self, lines: pl.Series, where: pl.Series, reason: str, values: pl.Series | None = None
    ) -> None:
        if where.any():
            rows = pl.DataFrame({"line": lines.filter(where)})
            value = pl.lit(None) if values is None else values.filter(where)
            self.add(rows.with_columns(reason=pl.lit(reason), value=value))

    def spare(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that are not rejected so far."""
        return rows.filter(~pl.col("line").is_in(self.found["line"].implode())) if self.found.height else rows

    def first_of_each(self) -> pl.DataFrame:
        return self.found.unique("line", keep="first").sort("line")

    def validate(self, rows: pl.DataFrame, *columns: Column) -> None:
        """Reject the rows that fail the schemas' checks on these columns."""
        from pandera.errors import SchemaErrors

        table, rows = Table("rows", "", columns), self.spare(rows.select("line", *(c.name for c in columns)))
        try:
            table.pandera().validate(table.conform(rows), lazy=True)
        except SchemaErrors as errors:
            for column in columns:
                failed = rows[errors.failure_cases.filter(pl.col("column") == column.name)["index"]]
                value = failed[column.name]
                self.reject(failed["line"], value.is_null(), f"no {column.name}")
                allowed = "-".join(map(str, column.between or ())) or ", ".join(column.among or ())
                self.reject(failed["line"], value.is_not_null(), f"{column.name} outside {allowed}", value)

    def merge(self, rows: pl.DataFrame, key: list[str], compared: list[str], *extra: pl.Expr) -> pl.DataFrame:
        """One row for each key. Rows that agree or fill each other's blanks merge; others are all rejected.

        `extra` says how to merge the columns that are not compared; by default the first value is taken.
        """
        rows = self.spare(rows)
        # Hashes are quicker to count than keys, and two keys with one hash only take the longer way.
        hashes = rows.select(key).hash_rows()
        if hashes.n_unique() == rows.height:
            return rows
        shared = hashes.is_duplicated()
        repeats = rows.filter(shared)
        differ = (pl.when(pl.col(name).drop_nulls().n_unique() > 1).then(pl.lit(name)) for name in compared)
        clashes = repeats.group_by(key).agg("line", value=pl.coalesce(differ)).drop_nulls("value")
        reason = pl.lit(f"conflict: another row has the same {_listed(key, rows)} but other values")
        self.add(clashes.explode("line").with_columns(reason=reason, value=pl.format("{} differs", "value")))
        special = [expression.meta.output_name() for expression in extra]
        firsts = pl.exclude(*key, *special).drop_nulls().first()
        merged = self.spare(repeats).group_by(key, maintain_order=True).agg(firsts, *extra)
        return pl.concat([self.spare(rows.filter(~shared)), merged.select(rows.columns)])


def _listed(key: list[str], rows: pl.DataFrame) -> str:
    *most, last = [
        name for name in key if rows[name].null_count() < rows.height and rows[name].dtype != pl.Boolean
    ]
    return f"{', '.join(most)} and {last}" if most else last
