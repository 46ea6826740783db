"""Brokers' ratings in any layout and vocabulary."""

import re

import polars as pl

from firmcast.extracts.cells import composed, each_distinct, folded
from firmcast.extracts.dates import parse_date
from firmcast.extracts.layouts import RATING_WORDS
from firmcast.extracts.table import Table
from schemas.extract_settings import RatingScale
from schemas.statements import RATINGS

_MEANINGS = {folded(word): rating for rating, words in RATING_WORDS.items() for word in words.split(",")}
_NUMBER = r"^[+-]?\d+(?:[.,]\d+)?$"


def read_calls(table: Table, order: str, scale: RatingScale | None) -> pl.DataFrame:
    numbers = {n: rating for rating, listed in (dict(scale) if scale else {}).items() for n in listed}

    def meaning(cell: str) -> str | None:
        if re.match(_NUMBER, cell):
            return numbers.get(float(cell.replace(",", ".")))
        return _MEANINGS.get(folded(re.sub("[-‐‑–]", " ", cell)))

    text = table.text("rating")
    rating = each_distinct(text, meaning, pl.String)
    rows = pl.DataFrame(
        {
            "line": table.lines,
            "firm_id": table.firm_ids(),
            "date": table.parsed("date", lambda cell: parse_date(cell, order), pl.Date, "a date"),
            "broker": composed(table.text("broker")).str.replace_all(r"\s+", " "),
            "rating": rating,
        }
    )
    number = text.str.contains(_NUMBER)
    table.reject(
        rating.is_null() & number, "rating is a number with no meaning in [extracts.rating_scales]", text
    )
    table.reject(rating.is_null() & ~number, "rating is not a known word", text)
    table.faults.validate(rows, *RATINGS.columns)
    return rows
