"""The tables and views of business failure."""

from schemas.results import METHOD, RUN_ID, N
from schemas.statements import FIRM_ID, INDUSTRY, NAME, YEAR
from schemas.table import Column, Table

HORIZONS = (1, 2, 3)

HORIZON = Column(
    "horizon",
    "INTEGER",
    "The question is failure in any of this many years after the origin.",
    required=True,
    between=(HORIZONS[0], HORIZONS[-1]),
)
ROW = (RUN_ID, FIRM_ID, YEAR.meaning("The horizon's last year: the origin plus the horizon."), HORIZON)
SCORE = Column("score", "DOUBLE", "The method's score: higher is riskier. That of boosted is a probability.")
FLAGGED = Column("flagged", "BOOLEAN", "Whether the method calls the firm failing; NULL where it abstains.")
VALIDATION = Column(
    "validation",
    "VARCHAR",
    "How the horizon was tested: out_of_time, or across_firms in a short panel; NULL if it was not.",
    among=("out_of_time", "across_firms"),
)

RISK = Table(
    "failure_risk",
    "One row per firm and horizon: the risk of two loss years in a row, or of bankruptcy.",
    (
        *ROW,
        NAME,
        INDUSTRY,
        Column(
            "status",
            "VARCHAR",
            "scored; or, with no score, in_failure (losses in the origin and the year before) or bankrupt.",
            required=True,
            among=("scored", "in_failure", "bankrupt"),
        ),
        METHOD.meaning("The published method, which gives score, risk_rank and flagged."),
        Column(
            "probability",
            "DOUBLE",
            "The probability of failure within the horizon; from boosted only.",
            between=(0, 1),
        ),
        SCORE,
        Column("risk_rank", "INTEGER", "The firm's place by score at this horizon: 1 is the riskiest."),
        FLAGGED,
        Column(
            "soft_set_fails", "BOOLEAN", "Whether soft_set calls the firm failing; NULL if it did not run."
        ),
        VALIDATION,
    ),
)
BACKTESTS = Table(
    "failure_backtests",
    "One row per firm, past year, horizon and method: a score made without knowing that firm's outcome.",
    (
        *ROW,
        METHOD,
        SCORE,
        FLAGGED,
        Column("failed", "BOOLEAN", "Whether the firm did fail within the horizon.", required=True),
        VALIDATION,
    ),
)
ACCURACY = Table(
    "failure_accuracy",
    "One row per horizon and method, all backtest years pooled.",
    (
        RUN_ID,
        HORIZON,
        METHOD,
        VALIDATION,
        N,
        Column("failures", "INTEGER", "How many of those ended in failure."),
        Column("auc", "DOUBLE", "The chance that a failed firm scored above a healthy one: 0.5 is a guess."),
        Column(
            "balanced_accuracy",
            "DOUBLE",
            "The mean of the shares of failed and of healthy firms called right. An abstention counts half.",
        ),
        Column("brier", "DOUBLE", "The mean squared error of the probability; for boosted only."),
        Column(
            "base_rate_brier", "DOUBLE", "The same, had every firm been given the backtest's failure rate."
        ),
        Column("mean_probability", "DOUBLE", "To compare with failures / n; for boosted only."),
        Column(
            "top_decile_capture",
            "DOUBLE",
            "The share of the failures that were among their year's riskiest tenth of firms, from 0 to 1.",
        ),
    ),
)

BULKY = (BACKTESTS,)
STORED = (RISK, ACCURACY, *BULKY)
VIEWS = (
    *STORED,
    Table("failure_risk_history", "The columns of `failure_risk`, for every run, drafts too.", RISK.columns),
    Table(
        "failure_accuracy_history",
        "The columns of `failure_accuracy`, for every run, drafts too.",
        ACCURACY.columns,
    ),
)
