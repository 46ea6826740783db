"""Everything that is known about the firms."""

from dataclasses import dataclass, field
from typing import Self

import polars as pl

from schemas.errors import UserError
from schemas.statements import FIRMS, RATINGS, STATEMENTS, TRAFFIC


@dataclass(frozen=True)
class Panel:
    """The warehouse's four views of the same names."""

    firms: pl.DataFrame
    statements: pl.DataFrame
    traffic: pl.DataFrame = field(default_factory=TRAFFIC.empty)
    ratings: pl.DataFrame = field(default_factory=RATINGS.empty)

    @classmethod
    def from_long(cls, rows: pl.DataFrame) -> Self:
        """A panel from clean rows in the plain long layout."""
        firms = FIRMS.conform(rows.sort("year").unique("firm_id", keep="last").sort("firm_id"))
        return cls(firms, STATEMENTS.conform(rows))

    def filings(self) -> dict[int, int]:
        """How many firms filed both net profit and assets, for each year in which any did."""
        filed = self.statements.select("year", "net_profit", "total_assets").drop_nulls()
        return dict(filed.group_by("year").len().sort("year").iter_rows())

    def origin_year(self, as_of: int | None = None) -> int:
        """The last year that forecasts may know.

        An export's newest year can be nearly empty, so it is the latest in which at least half as many
        firms filed as in the median of the three years with filings before it.
        """
        filings = self.filings()
        if not filings:
            raise UserError(self._nothing_filed())
        years, counts = list(filings), pl.Series(list(filings.values()), dtype=pl.Float64)
        if as_of is not None:
            if as_of not in filings:
                raise UserError(
                    f"--as-of {as_of}: no firm filed net profit and assets for that year. "
                    f"Choose one of: {', '.join(map(str, years))}."
                )
            return as_of
        usual = counts.rolling_median(3, min_samples=1).shift(1).fill_null(0)
        return int(pl.Series(years).filter(counts >= usual / 2)[-1])

    def _nothing_filed(self) -> str:
        if self.statements.is_empty():
            return "The warehouse holds no statements. Load a folder with at least two years of them."
        lines = {
            "net_profit": 'line 2400, "Чистая прибыль (убыток)"',
            "total_assets": 'line 1600, "Активы всего"',
        }
        absent = [name for name in lines if self.statements[name].is_null().all()] or list(lines)
        return (
            "Forecasts need net_profit and total_assets for the same firm and year, and no statement has "
            f"{' and '.join(absent)}. Export {' and '.join(lines[name] for name in absent)} from SPARK, "
            "or add that column to your file (map its header under [extracts.columns] in firmcast.toml)."
        )
