"""What was published, against what was later filed."""

from schemas.results import COVERAGE_80, FORECAST_YEAR, MAE, MAE_VS_LAST_YEAR, METHOD, RUN_ID, TARGET, N
from schemas.table import Column, Table

SCORECARD = Table(
    "scorecard",
    "One row per year and target: the last forecasts made current before that year's statements were loaded, "
    "against those statements. A year counts as loaded once it is filed well enough to be an origin year.",
    (
        FORECAST_YEAR,
        TARGET,
        N,
        MAE,
        MAE_VS_LAST_YEAR,
        COVERAGE_80,
        Column("coverage_95", "DOUBLE", "The same for the 95% interval."),
        Column("unscored", "INTEGER", "Forecasts with no outcome, mostly of firms that have not filed."),
        METHOD.meaning("The method that was published."),
        RUN_ID.meaning("The run whose forecasts are scored."),
    ),
)
VIEWS = (SCORECARD,)
