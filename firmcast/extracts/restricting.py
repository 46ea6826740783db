"""Keeping only some industries or firms above a revenue floor.

A firm is kept from the first year in which it qualifies, whatever happens to it later: dropping firms that
shrink, or keeping the early years of those that grow, would let the future choose the sample.
"""

from dataclasses import dataclass, field

import polars as pl

from firmcast.industries import in_industries
from schemas.extract_settings import ExtractSettings

_CANDIDATES = {"firm_id": pl.String, "year": pl.Int32, "fits": pl.Boolean}


@dataclass
class Qualifying:
    """Gathers, from every file and the warehouse, the year in which each firm first qualifies."""

    settings: ExtractSettings
    # The first year with enough revenue, for each answer to "is it in the industries?", null included.
    candidates: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_CANDIDATES))

    def add_filings(self, filings: pl.DataFrame) -> None:
        floor = self.settings.min_revenue
        year = pl.col("year") if floor is None else pl.when(pl.col("revenue") >= floor).then("year")
        self._add(filings.select("firm_id", year, fits=self._fits()))

    def add_stored(self, firms: pl.DataFrame, restricted_loads: list[int]) -> None:
        """A firm that a restricted load kept has qualified already."""
        kept = pl.col("load_id").is_in(restricted_loads)
        year = pl.when(kept).then("first_year").otherwise("year")
        self._add(firms.select("firm_id", year=year, fits=kept | self._fits()))

    def first_years(self) -> pl.DataFrame:
        # In an export split by columns, the industry is in one file and the revenue in another.
        fits = pl.col("fits").fill_null(pl.col("fits").any().over("firm_id"))
        return self.candidates.filter(fits).group_by("firm_id").agg(first_year=pl.col("year").min())

    def _fits(self) -> pl.Expr:
        names = self.settings.industries
        return pl.when(pl.col("industry").is_not_null()).then(in_industries(names)) if names else pl.lit(True)

    def _add(self, rows: pl.DataFrame) -> None:
        possible = pl.concat([self.candidates, rows.filter(pl.col("fits").fill_null(True))])
        self.candidates = possible.group_by("firm_id", "fits").agg(pl.col("year").min()).select(*_CANDIDATES)


def restrict(filings: pl.DataFrame, first_years: pl.DataFrame) -> tuple[pl.DataFrame, int, int | None]:
    """The filings that are kept, the number of rows of which nothing is, and the last year left out."""
    rows = filings.join(first_years, on="firm_id", how="left", maintain_order="left")
    qualified = pl.col("first_year").is_not_null() & (pl.col("year") >= pl.col("first_year")).fill_null(True)
    kept = rows.filter(qualified).drop("first_year")
    last_excluded = rows.filter(~qualified).select(pl.col("year").max()).item()
    return kept, filings["line"].n_unique() - kept["line"].n_unique(), last_excluded
