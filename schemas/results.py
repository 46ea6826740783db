"""What runs store, and the views that show it."""

from schemas.features import FEATURE_COLUMNS
from schemas.statements import FIRM_ID, INDUSTRY, NAME, YEAR
from schemas.table import Column, Table

RUN_ID = Column("run_id", "INTEGER", "The run that made this row; see `runs`.", required=True)
TARGET = Column("target", "VARCHAR", "What is forecast: roa or roe.", required=True)
ANY_TARGET = TARGET.meaning("What is forecast: roa, roe or failure.")
METHOD = Column("method", "VARCHAR", "The forecasting method.", required=True)
FORECAST_YEAR = YEAR.meaning("The year being forecast.")
FORECAST = Column("forecast", "DOUBLE", "The forecast, in per cent.", required=True)
ROW = (RUN_ID, FIRM_ID, FORECAST_YEAR, TARGET)

UNCERTAINTY = (
    *(
        Column(f"{end}_{level}", "DOUBLE", f"The {word} end of the {level}% interval; from blend only.")
        for level in (80, 95)
        for end, word in (("low", "lower"), ("high", "upper"))
    ),
    Column("loss_probability", "DOUBLE", "The probability of a net loss; from blend only.", between=(0, 1)),
)

N = Column("n", "INTEGER", "The number of forecasts scored.")
MAE = Column("mae", "DOUBLE", "Mean absolute error, in points, with forecasts and actuals capped.")
MAE_VS_LAST_YEAR = Column("mae_vs_last_year", "DOUBLE", "MAE over that of last_year: below 1 is better.")
COVERAGE_80 = Column(
    "coverage_80", "DOUBLE", "The share of capped actuals inside the 80% interval, from 0 to 1."
)
ERRORS = (
    N,
    MAE,
    Column("mse", "DOUBLE", "Mean squared error."),
    Column("rmse", "DOUBLE", "The square root of the mean squared error."),
    Column("r2", "DOUBLE", "The share of the capped actuals' variance that the forecasts explain."),
    Column("median_ae", "DOUBLE", "The median absolute error."),
    Column("q25_ae", "DOUBLE", "The lower quartile of absolute errors."),
    Column("q75_ae", "DOUBLE", "The upper quartile of absolute errors."),
)
SCORES = (
    *ERRORS,
    MAE_VS_LAST_YEAR,
    Column("mae_uncapped", "DOUBLE", "Mean absolute error with nothing capped."),
    COVERAGE_80,
    Column("coverage_95", "DOUBLE", "The share of capped actuals inside the 95% interval, from 0 to 1."),
    Column("interval_score_80", "DOUBLE", "The 80% interval's mean width plus 10 times its mean miss."),
    Column("loss_brier", "DOUBLE", "The mean squared error of loss_probability."),
    Column("fit_seconds", "DOUBLE", "Seconds spent on these folds, when they were first fitted."),
)

RUN_FACTS = (
    RUN_ID.meaning("The run's number, counted from 1."),
    Column("started_at", "TIMESTAMP", "When the run started, in UTC."),
    Column("origin_year", "INTEGER", "The last year that the run knew."),
    Column("settings", "VARCHAR", "The run's settings, as JSON."),
    Column("version", "VARCHAR", "The version of firmcast."),
    Column("seconds", "DOUBLE", "How long the run took, up to its final write."),
    Column("was_scheduled", "BOOLEAN", "Whether the yearly schedule started it."),
    Column("label", "VARCHAR", "The `label` setting: what this data is, such as synthetic."),
)
STORED_RUNS = Table(
    "runs", "One row per run.", (*RUN_FACTS, Column("data_state", "VARCHAR", "A digest of the loads it saw."))
)
RUNS = Table(
    "runs",
    "One row per run, drafts too.",
    (
        *RUN_FACTS,
        Column("is_current", "BOOLEAN", "Whether the result views show this run for any target."),
        Column("has_newer_data", "BOOLEAN", "Whether anything was loaded or forgotten since the run."),
    ),
)
RUN_TARGETS = Table("run_targets", "One row per run and target.", (RUN_ID, ANY_TARGET, METHOD))
PUBLICATIONS = Table(
    "publications",
    "One row each time a run became current for a target.",
    (
        Column("publication_id", "INTEGER", "Counts up with each run or promotion that publishes."),
        RUN_ID,
        ANY_TARGET,
        Column("published_at", "TIMESTAMP", "When, in UTC."),
    ),
)
RUN_NOTES = Table(
    "run_notes",
    "One row per thing that a run left out, shortened or warned of.",
    (RUN_ID, Column("note", "VARCHAR", "What, and why.")),
)

FEATURES = Table(
    "features", "One row per firm and origin year, from the run last published.", (RUN_ID, *FEATURE_COLUMNS)
)
FORECASTS = Table(
    "forecasts",
    "One row per firm and target: the published forecast.",
    (
        RUN_ID,
        FIRM_ID,
        NAME,
        INDUSTRY,
        FORECAST_YEAR,
        TARGET,
        METHOD,
        FORECAST,
        Column("last_value", "DOUBLE", "The firm's value in the origin year, in per cent."),
        *UNCERTAINTY,
    ),
)
SKIPPED = Table(
    "skipped",
    "One row per firm and target with no forecast.",
    (RUN_ID, FIRM_ID, ANY_TARGET, Column("reason", "VARCHAR", "Why there is no forecast.", required=True)),
)
METHOD_FORECASTS = Table("method_forecasts", "One row per firm, target and method.", (*ROW, METHOD, FORECAST))
BACKTESTS = Table(
    "backtests",
    "One row per firm, past year, target and method: the forecast made without knowing that year.",
    (
        *ROW,
        METHOD,
        FORECAST,
        Column("actual", "DOUBLE", "The true value, in per cent, not capped."),
        Column("abs_error", "DOUBLE", "The absolute error, with both capped at 100 (ROA) or 200 (ROE)."),
        *UNCERTAINTY,
    ),
)
ACCURACY = Table(
    "accuracy", "One row per target and method, all years pooled.", (RUN_ID, TARGET, METHOD, *SCORES)
)
ACCURACY_BY_YEAR = Table(
    "accuracy_by_year",
    "One row per target, method and backtest year.",
    (RUN_ID, TARGET, METHOD, FORECAST_YEAR, *SCORES),
)
COMPARISONS = Table(
    "comparisons",
    "One row per target and ordered pair of methods.",
    (
        RUN_ID,
        TARGET,
        METHOD,
        Column("against", "VARCHAR", "The method that it is compared with."),
        Column("mae_difference", "DOUBLE", "Its MAE minus the other's: negative is better."),
        Column(
            "wilcoxon_p", "DOUBLE", "Wilcoxon's test of each firm's mean difference, with Holm's correction."
        ),
    ),
)
DRIVERS = Table(
    "drivers",
    "One row per firm, target and main reason for its forecast.",
    (
        RUN_ID,
        FIRM_ID,
        FORECAST_YEAR,
        ANY_TARGET,
        Column("driver", "VARCHAR", "The reason, in plain words; `other` holds the small ones."),
        Column(
            "contribution",
            "DOUBLE",
            "For ROA and ROE, points, which add up to forecast minus last_value. For failure, log-odds.",
        ),
    ),
)
SCENARIOS = Table(
    "scenarios",
    "One row per firm, target and supposed change in sales. It shows association, not cause.",
    (*ROW, Column("sales_growth", "DOUBLE", "The supposed change in revenue, in per cent."), FORECAST),
)
SCENARIO_ACCURACY = Table(
    "scenario_accuracy",
    "One row per target: the scenarios' backtest, in which each firm's true sales growth was given.",
    (
        RUN_ID,
        TARGET,
        *ERRORS,
        MAE_VS_LAST_YEAR,
        Column("mae_vs_blend", "DOUBLE", "MAE over that of blend without sales growth, on the same rows."),
    ),
)

# Kept only for current runs and the last few.
BULKY = (FEATURES, SKIPPED, METHOD_FORECASTS, BACKTESTS, DRIVERS, SCENARIOS)
SHOWN_AS_STORED = (
    PUBLICATIONS,
    RUN_NOTES,
    FORECASTS,
    ACCURACY,
    ACCURACY_BY_YEAR,
    COMPARISONS,
    SCENARIO_ACCURACY,
    *BULKY,
)
STORED = (STORED_RUNS, RUN_TARGETS, *SHOWN_AS_STORED)
VIEWS = (
    RUNS,
    *SHOWN_AS_STORED,
    Table("forecast_history", "The columns of `forecasts`, for every run, drafts too.", FORECASTS.columns),
    Table("accuracy_history", "The columns of `accuracy`, for every run, drafts too.", ACCURACY.columns),
)
