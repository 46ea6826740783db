"""From a panel to one row of variables per firm and year."""

import polars as pl

from firmcast.features.expressions import industry_group, with_position
from firmcast.features.papers import add_papers_variables
from firmcast.features.rich import add_rich_variables
from firmcast.industries import in_industries
from firmcast.panel import Panel
from schemas.features import FEATURES
from schemas.settings import SampleSettings, Settings


def build_features(panel: Panel, settings: Settings, through: int | None = None) -> pl.DataFrame:
    """The columns of `features` for the years up to `through`, sorted by firm and year.

    Two more columns come with them: `position`, for `lag`, and `in_sample`, which says whether the sample
    filters keep the firm in that year.
    """
    statements = panel.statements if through is None else panel.statements.filter(pl.col("year") <= through)
    frame = statements.join(panel.firms.select("firm_id", "industry", "founded_year"), "firm_id", how="left")
    frame = frame.join(panel.traffic.drop("months"), ["firm_id", "year"], how="left")
    frame = with_position(frame).with_columns(
        in_sample=_in_sample(settings.sample), industry=industry_group(pl.col("industry"))
    )
    frame = add_rich_variables(add_papers_variables(frame, settings.features))
    typed = (pl.col(name).cast(dtype) for name, dtype in FEATURES.dtypes.items())
    return frame.select(*typed, "position", "in_sample")


def _in_sample(sample: SampleSettings) -> pl.Expr:
    kept = pl.col("year").is_not_null()
    if sample.min_revenue is not None:
        kept &= pl.col("revenue") >= sample.min_revenue
    if sample.industries:
        kept &= in_industries(sample.industries)
    return kept.fill_null(False)
