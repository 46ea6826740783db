"""What the report is made from, and the words that it uses."""

from dataclasses import dataclass

import polars as pl
from polars import col

from schemas.features import CAPS

# The failure horizon that summaries show, where the data supports it.
MAIN_HORIZON = 2


@dataclass(frozen=True)
class Facts:
    """Rows of the warehouse's views, for the run that is shown for each target."""

    # One row per target: its method, and the columns of `runs`.
    runs: pl.DataFrame
    notes: pl.DataFrame
    # firm_id, name, industry, last_filed and the latest total_assets.
    firms: pl.DataFrame
    # firm_id, year, roa and roe.
    history: pl.DataFrame
    forecasts: pl.DataFrame
    # From the run that was published before.
    earlier_forecasts: pl.DataFrame
    skipped: pl.DataFrame
    accuracy: pl.DataFrame
    accuracy_by_year: pl.DataFrame
    # Each method against last_year.
    comparisons: pl.DataFrame
    drivers: pl.DataFrame
    risks: pl.DataFrame
    earlier_risks: pl.DataFrame
    failure_accuracy: pl.DataFrame
    scorecard: pl.DataFrame
    loads: pl.DataFrame
    # reason, and the number of rows `n`.
    rejects: pl.DataFrame
    is_draft: bool

    @property
    def published(self) -> dict[str, str]:
        return dict(self.runs.select("target", "method").iter_rows())

    @property
    def targets(self) -> list[str]:
        """Those of ROA and ROE that are forecast."""
        return [target for target in CAPS if target in self.published]

    @property
    def origin(self) -> int:
        return max(self.runs["origin_year"].to_list())

    @property
    def main_risks(self) -> pl.DataFrame:
        return at_main_horizon(self.risks)

    def scores(self, target: str) -> dict[str, float | None]:
        """The published method's accuracy and its wilcoxon_p against last_year; empty with no backtest."""
        rows = self.tested(target).filter(method=self.published[target])
        return rows.row(0, named=True) if rows.height else {}

    def tested(self, target: str) -> pl.DataFrame:
        tests = self.comparisons.select("target", "method", "wilcoxon_p")
        scored = self.accuracy.filter(target=target).join(tests, ["target", "method"], how="left")
        return scored.sort("mae", "method")


def at_main_horizon(rows: pl.DataFrame) -> pl.DataFrame:
    nearest = col("horizon").sort_by((col("horizon") - MAIN_HORIZON).abs(), "horizon").first()
    return rows.filter(col("horizon") == nearest)


def within(horizon: int) -> str:
    return "within a year" if horizon == 1 else f"within {horizon} years"


def firm_columns() -> list[pl.Expr]:
    """How a table names a firm. The page links a first column called "firm" to the look-up."""
    return [col("firm_id").alias("firm"), col("name").str.slice(0, 80)]


def filled(rows: pl.DataFrame) -> pl.DataFrame:
    """The frame less its empty columns, such as intervals that the published method does not give."""
    return rows.select(column.name for column in rows if column.count()) if rows.height else rows
