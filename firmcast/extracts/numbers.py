"""Amounts and visits as people write them.

Most cells are bare numbers, which one cast reads. Only the rest go through the rules.
"""

import polars as pl

from firmcast.extracts.cells import trimmed
from firmcast.extracts.folder import Options, how_to_set
from firmcast.extracts.table import Table
from schemas.errors import UserError

_TEXT, _BODY = pl.col("text"), pl.col("body")
_STACKED = pl.Schema(
    {
        "index": pl.UInt32,
        "line": pl.Int64,
        **dict.fromkeys(("text", "column", "body"), pl.String),
        "sign": pl.Float64,
    }
)
_LEAD = r"[1-9][0-9]{0,2}"


def _form(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:[0-9]+|{_LEAD}(?: [0-9]{{3}})+|{_LEAD}(?:{group}[0-9]{{3}})+)"
    return rf"^(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][+-]?[0-9]+)?$"


class Numbers:
    """The number columns of one table, waiting for the file's decimal mark."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = table.fit.number_columns()
        cells = table.cells
        self.written = [name for name in self.columns if cells.schema[name] == pl.String]
        self.values = cells.select(pl.col(self.columns).cast(pl.Float64, strict=False))
        finite = self.values.select(pl.all().is_finite().sum())
        unclean = [c for c in self.columns if finite[c].item() < cells.height - cells[c].null_count()]
        # In a typed column NaN is a blank; as text it is a word.
        typed = [name for name in unclean if name not in self.written]
        self.values = self.values.with_columns(pl.col(typed).fill_nan(None))
        self.odd = self._stack(
            {
                name: ~self.values[name].is_finite().fill_null(name not in self.written)
                & cells[name].is_not_null()
                for name in unclean
            }
        )

    def largest(self) -> float:
        ends = (*self.values.max().row(0), *self.values.min().row(0))
        return max(abs(end or 0) for end in ends)

    def with_points(self) -> pl.DataFrame:
        """The text cells that the cast took to have a decimal point; a number cell really has one."""
        cells = self.table.cells
        found = self._stack(
            {c: cells[c].str.contains(".", literal=True) & self.values[c].is_finite() for c in self.written}
        )
        return (
            found
            if found.is_empty()
            else found.join(self.table.number_cells(), on=("column", "line"), how="anti")
        )

    def read(self, decimal: str) -> pl.DataFrame:
        """Each column as numbers. The rows of cells that are none are rejected."""
        odd = self.odd if decimal == "." else pl.concat([self.odd, self.with_points()])
        if odd.is_empty():
            return self.values
        digits = _BODY.str.replace_many([" ", "," if decimal == "." else "."], [""]).str.replace(
            ",", ".", literal=True
        )
        size = pl.when(_BODY.str.contains(_form(decimal))).then(digits.cast(pl.Float64, strict=False))
        odd = odd.with_columns(size=size).with_columns(
            number=pl.when(pl.col("size").is_finite()).then(pl.col("size") * pl.col("sign"))
        )
        bad = odd.filter(_TEXT.is_not_null(), pl.col("number").is_null())
        if bad.height:
            reasons = {name: f"{item} is not a number" for name, item in self.columns.items()}
            self.table.faults.add(bad.select("line", reason=pl.col("column").replace(reasons), value=_TEXT))
        mended = [
            self.values[str(name)].scatter(cells["index"], cells["number"])
            for (name,), cells in odd.select("column", "index", "number")
            .partition_by("column", as_dict=True)
            .items()
        ]
        return self.values.with_columns(mended)

    def _stack(self, chosen: dict[str, pl.Series]) -> pl.DataFrame:
        """The chosen cells of each column, one to a row, with the sign taken off."""
        cells, parts = self.table.cells, []
        for name, mask in chosen.items():
            if len(at := mask.arg_true()):
                picked = {"index": at, "line": cells["line"][at], "text": cells[name][at].cast(pl.String)}
                parts.append(pl.DataFrame(picked).with_columns(column=pl.lit(name)))
        if not parts:
            return _STACKED.to_frame()
        plain = _TEXT.str.normalize("NFKC").str.replace_many(["−", "–"], ["-"])
        bracketed = _BODY.str.starts_with("(") & _BODY.str.ends_with(")")
        unsigned = (
            pl.when(bracketed).then(_BODY.str.head(-1).str.slice(1)).otherwise(_BODY.str.replace("^[+-]", ""))
        )
        return (
            pl.concat(parts)
            .with_columns(text=trimmed(_TEXT))
            .with_columns(body=plain)
            .with_columns(
                sign=pl.when(bracketed | _BODY.str.starts_with("-")).then(-1.0).otherwise(1.0),
                body=unsigned.str.strip_chars(" "),
            )
        )


def settle_decimal(tables: list[Numbers], file: str, options: Options) -> str:
    """The file's decimal mark. What its cells show comes before a setting made for the whole folder."""
    if options.decimal or not tables:
        return options.decimal or "."
    # The cells of a row with too many have slipped out of their columns.
    odd = pl.concat(numbers.table.faults.spare(numbers.odd) for numbers in tables)
    point, comma, either = _examples(odd.filter(_BODY.str.contains(",", literal=True)))
    if bool(point) != bool(comma):
        return "." if point else ","
    if not (point or either):
        return _settle_points(tables, odd, file, options)
    if options.folder.decimal:
        return options.folder.decimal
    both = f"{point} has a thousands comma and {comma} a decimal comma"
    raise _ambiguous(file, both if point else f"the comma in {either} can group thousands or be decimal")


def _settle_points(tables: list[Numbers], odd: pl.DataFrame, file: str, options: Options) -> str:
    """In a file with no commas a point is decimal, unless every sign says that it groups thousands."""
    declared, grouped = options.folder.decimal, _examples(odd)[1]
    # Where points group thousands, no cell that the cast could read is as large as that.
    small = all(numbers.largest() < 1000 for numbers in tables)
    if declared != "," and not grouped and not small:
        return "."
    shown, _, either = _examples(pl.concat([odd, *(numbers.with_points() for numbers in tables)]))
    if shown or declared:
        return "." if shown else str(declared)
    if grouped and small:
        return ","
    doubt = f"the point in {either} can be decimal or group thousands"
    if either and (grouped or all(numbers.table.fit.layout.kind == "traffic" for numbers in tables)):
        raise _ambiguous(file, doubt)
    if either:
        fix = how_to_set(file, 'decimal = ","')
        tables[0].table.notes.append(f"{doubt}, and was read as decimal. If that is wrong, {fix}.")
    return "."


def _ambiguous(file: str, cause: str) -> UserError:
    fix = how_to_set(file, 'decimal = ","', 'decimal = "."')
    return UserError(f"{file}: its numbers are ambiguous: {cause}. To name the decimal mark, {fix}.")


def _examples(cells: pl.DataFrame) -> list[str | None]:
    """A cell that is a number only if the point is decimal, one only if the comma is, and one either way."""
    if cells.is_empty():
        return [None] * 3
    marked = cells.filter(_BODY.str.contains("[.,]")).with_columns(
        point=_BODY.str.contains(_form(".")), comma=_BODY.str.contains(_form(","))
    )
    point, comma = pl.col("point"), pl.col("comma")
    firsts = (marked.filter(kind).head(1) for kind in (point & ~comma, comma & ~point, point & comma))
    return [
        f'"{first["text"][0]}" (row {Table.row_of(first["line"][0])})' if first.height else None
        for first in firsts
    ]
