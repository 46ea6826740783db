"""Building blocks for variables, on a frame sorted by firm and year."""

import polars as pl

from schemas.features import CAPS

MIN_INDUSTRY_FIRMS = 5


def with_position(frame: pl.DataFrame) -> pl.DataFrame:
    """Sort by firm and year, and add `position`, which differs by k between a firm's years k apart."""
    ordered = frame.sort("firm_id", "year")
    return ordered.with_columns(position=pl.col("firm_id").rle_id().cast(pl.Int64) * 10_000 + pl.col("year"))


def lag(value: str | pl.Expr, years: int = 1) -> pl.Expr:
    """The firm's value that many calendar years earlier (later, if negative); NULL if it did not file."""
    value = pl.col(value) if isinstance(value, str) else value
    position, step = pl.col("position"), 1 if years > 0 else -1
    return pl.coalesce(
        pl.when(position.shift(rows) == position - years).then(value.shift(rows))
        for rows in range(step, years + step, step)
    )


def ratio(numerator: str | pl.Expr, denominator: str | pl.Expr) -> pl.Expr:
    """NULL where the denominator is zero or negative."""
    above, below = (pl.col(part) if isinstance(part, str) else part for part in (numerator, denominator))
    return pl.when(below > 0).then(above / below)


def capped(value: pl.Expr, target: str) -> pl.Expr:
    return value.clip(-CAPS[target], CAPS[target])


def industry_group(industry: pl.Expr) -> pl.Expr:
    """An OKVED code is grouped by its first two digits; a label stands for itself."""
    return pl.coalesce(industry.str.extract(r"^(\d{2})(?:\.\d+)*$"), industry)


def by_industry(statistic: pl.Expr, count: pl.Expr) -> pl.Expr:
    """A statistic of the firm's industry in its year, or of all firms where the industry is too small."""
    known = pl.col("industry").is_not_null() & (count.over("year", "industry") >= MIN_INDUSTRY_FIRMS)
    return pl.when(known).then(statistic.over("year", "industry")).otherwise(statistic.over("year"))
