"""A synthetic panel, written as the files that users have."""

from pathlib import Path

import polars as pl

from firmcast.panel import Panel


def write_plain(panel: Panel, folder: Path) -> None:
    """The panel as CSV files in the plain layouts."""
    folder.mkdir(parents=True, exist_ok=True)
    panel.statements.join(panel.firms, on="firm_id", maintain_order="left").write_csv(
        folder / "synthetic_statements.csv", float_scientific=False
    )
    if panel.traffic.height:
        _months(panel.traffic).write_csv(folder / "synthetic_traffic.csv")
    if panel.ratings.height:
        panel.ratings.write_csv(folder / "synthetic_ratings.csv")


def _months(traffic: pl.DataFrame) -> pl.DataFrame:
    month = pl.int_ranges(1, pl.col("months") + 1)
    return traffic.select("firm_id", "year", month=month, visits="monthly_visits").explode("month")
