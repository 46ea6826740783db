"""The tables and views of studies. Each holds the rows of every study's latest run."""

from schemas.results import ANY_TARGET, ERRORS, METHOD, TARGET
from schemas.table import Column, Table

STUDY = Column("study", "VARCHAR", "The paper that was redone: retail, hightech or failure.", required=True)
MODEL = Column("model", "INTEGER", "The set of variables, numbered as in the paper's Table 2.")
VARIABLE = Column(
    "variable", "VARCHAR", "The explanatory variable; `last` is the year before's value.", required=True
)
VERDICTS = ("confirmed", "partly confirmed", "not confirmed", "not testable")

HORIZON = Column(
    "horizon", "INTEGER", "Failure study: the data is from this many years before the year called."
)
TRAINING_SHARE = Column(
    "training_share", "INTEGER", "Failure study: the per cent of firms used for training."
)

ACCURACY = Table(
    "study_accuracy",
    "One row per cell of a paper's table of accuracy.",
    (
        STUDY,
        ANY_TARGET,
        MODEL,
        METHOD,
        Column("sample", "VARCHAR", "The rows scored: test, train, or robustness for a further year."),
        Column("year", "INTEGER", "The year forecast; for train, the year that the fit went on to forecast."),
        *ERRORS,
        Column("median_se", "DOUBLE", "The median squared error."),
        Column("q25_se", "DOUBLE", "The lower quartile of squared errors."),
        Column("q75_se", "DOUBLE", "The upper quartile of squared errors."),
        Column("fit_seconds", "DOUBLE", "Seconds spent on the fit, when it was first made."),
        Column("memory_mb", "DOUBLE", "The most that the worker's memory grew during the fit, in MB."),
        HORIZON,
        TRAINING_SHARE,
        Column(
            "mean_accuracy", "DOUBLE", "Failure study: the share called right, as a mean over the splits."
        ),
        Column("median_accuracy", "DOUBLE", "Failure study: its median over the splits."),
        Column("accuracy_variance", "DOUBLE", "Failure study: its variance over the splits."),
        Column("accuracy_cv", "DOUBLE", "Failure study: its standard deviation over its mean."),
    ),
)
COEFFICIENTS = Table(
    "study_coefficients",
    "One row per coefficient of a random-effects regression on the training years.",
    (
        STUDY,
        ANY_TARGET,
        MODEL,
        VARIABLE,
        Column("estimate", "DOUBLE", "The change in the target for one standard deviation of the variable."),
        Column("std_error", "DOUBLE", "Its standard error, clustered by firm."),
        Column("p_value", "DOUBLE", "The two-sided p-value against no effect.", between=(0, 1)),
    ),
)
COMPARISONS = Table(
    "study_comparisons",
    "One row per ordered pair of models under one method, or of methods under one model.",
    (
        STUDY,
        ANY_TARGET,
        MODEL,
        METHOD,
        Column("against_model", "INTEGER", "The model that it is compared with."),
        Column("against_method", "VARCHAR", "The method that it is compared with."),
        Column("mae_difference", "DOUBLE", "Its test MAE minus the other's: negative is better."),
        Column(
            "wilcoxon_p",
            "DOUBLE",
            "Wilcoxon's two-sided test of the absolute errors. As in the papers, it is not corrected.",
            between=(0, 1),
        ),
        Column("rank_biserial", "DOUBLE", "Which way that test points, from -1 to 1: negative is better."),
    ),
)
HYPOTHESES = Table(
    "study_hypotheses",
    "One row per hypothesis of a paper.",
    (
        STUDY,
        Column("hypothesis", "VARCHAR", "Its number in the paper, such as 3.1.", required=True),
        Column("claim", "VARCHAR", "What it says."),
        Column("verdict", "VARCHAR", f"One of: {', '.join(VERDICTS)}.", required=True, among=VERDICTS),
        Column("evidence", "VARCHAR", "The estimates and tests that the verdict rests on.", required=True),
    ),
)
LEAKAGE = Table(
    "study_leakage",
    "One row per audited set of variables and method. Only this view holds results that saw their own year.",
    (
        STUDY,
        TARGET,
        MODEL,
        METHOD,
        Column("variables", "VARCHAR", "The variables whose published form contains the answer."),
        Column("r2_as_published", "DOUBLE", "Test R² with the variables as the paper computes them."),
        Column("r2_past_only", "DOUBLE", "Test R² with them computed from earlier years alone."),
        Column("mae_as_published", "DOUBLE", "Test MAE with the variables as the paper computes them."),
        Column("mae_past_only", "DOUBLE", "Test MAE with them computed from earlier years alone."),
    ),
)
STATISTICS = Table(
    "study_statistics",
    "One row per further figure of a study, such as adjusted_r2, hausman_p, silhouette or information_gain.",
    (
        STUDY,
        ANY_TARGET,
        MODEL,
        Column("statistic", "VARCHAR", "What was measured.", required=True),
        Column("subject", "VARCHAR", "The variable, method or setting that it was measured for, if any."),
        Column("value", "DOUBLE", "Its value."),
    ),
)
SPLITS = Table(
    "study_splits",
    "One row per horizon, training share, random split and method of the failure study.",
    (
        STUDY,
        HORIZON,
        TRAINING_SHARE,
        Column("split", "INTEGER", "The random split, from 1 to 10."),
        METHOD,
        Column("n", "INTEGER", "The number of test firms."),
        Column("accuracy", "DOUBLE", "The share of them called right. An abstention counts half."),
        Column("abstained", "DOUBLE", "The share of them on which the method abstained."),
        Column("weight", "DOUBLE", "The method's weight in soft_set, if it is one of the voters."),
    ),
)
RATIOS = Table(
    "study_ratios",
    "One row per horizon, training share and ratio that stepwise logit chose in the failure study.",
    (
        STUDY,
        HORIZON,
        TRAINING_SHARE,
        Column("ratio", "VARCHAR", "The ratio."),
        Column("ratio_group", "VARCHAR", "Which of the paper's six groups it belongs to."),
        Column("splits", "INTEGER", "In how many of the ten splits it was chosen."),
    ),
)

STORED = (ACCURACY, COEFFICIENTS, COMPARISONS, HYPOTHESES, LEAKAGE, STATISTICS, SPLITS, RATIOS)
VIEWS = STORED
