"""Cells as text: trimming, blanks, and the form in which headers and words are matched."""

import re
import unicodedata
from collections.abc import Callable

import polars as pl

SPACES = " \t\r\n\x0b\x0c\x00\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
BLANKS = ["", "-", "–", "—", "n/a", "N/A", "N/a", "n/A", "н/д", "Н/Д", "Н/д", "н/Д"]


def trimmed(cells: pl.Expr) -> pl.Expr:
    """The text without outer spaces, or null for a blank."""
    bare = cells.str.strip_chars(SPACES)
    return pl.when(~bare.is_in(BLANKS)).then(bare)


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as trimmed text, in which a whole number has no point."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    text = cells.cast(pl.String)
    if cells.dtype.is_float() or cells.dtype.is_decimal():
        text = text.str.replace(r"\.0+$", "")
    return text.to_frame("text").select(trimmed(pl.col("text"))).to_series()


def composed(text: pl.Series) -> pl.Series:
    """The text with each accent joined to its letter: macOS stores them apart."""
    return text.str.normalize("NFC") if (text.str.len_bytes() != text.str.len_chars()).any() else text


def folded(text: str) -> str:
    """The form in which headers and words are compared."""
    plain = unicodedata.normalize("NFKC", text.strip(SPACES)).casefold().replace("ё", "е")
    return re.sub(r"[\s_]+", " ", plain).strip()


def each_distinct(text: pl.Series, parse: Callable[[str], object], dtype: type[pl.DataType]) -> pl.Series:
    """`parse` applied to a column. Years, dates, sites and words repeat, so each is parsed only once."""
    distinct = text.drop_nulls().unique()
    if distinct.is_empty():
        return pl.repeat(None, len(text), dtype=dtype, eager=True)
    parsed = pl.Series([parse(cell) for cell in distinct], dtype=dtype)
    return text.replace_strict(distinct, parsed, default=None, return_dtype=dtype)
