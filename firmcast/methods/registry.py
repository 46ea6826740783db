"""Every method for ROA and ROE."""

from functools import partial

from firmcast.methods import (
    catboost,
    dnn,
    ensemble,
    last_year,
    lstm,
    mean_reversion,
    median_regression,
    portfolio,
    random_effects,
    random_forest,
    xgboost,
)
from firmcast.methods.blend import roa as blend
from firmcast.methods.protocol import Method
from schemas.features import BY_TARGET, PAPERS

# In the yearly run, the papers' methods get both papers' variables.
PAPERS_VARIABLES = ("last", *PAPERS, *BY_TARGET)

DEFAULT = "blend"
METHODS = {
    "last_year": Method(last_year.fit),
    "mean_reversion": Method(mean_reversion.fit),
    "median_regression": Method(median_regression.fit, PAPERS_VARIABLES, cost=0.2),
    "random_effects": Method(random_effects.fit, PAPERS_VARIABLES, cost=0.2),
    "random_forest": Method(random_forest.fit, PAPERS_VARIABLES, cost=1.5),
    "dnn": Method(dnn.fit, PAPERS_VARIABLES, cost=0.8),
    "lstm": Method(lstm.fit, PAPERS_VARIABLES, cost=0.8),
    "catboost": Method(catboost.fit, PAPERS_VARIABLES, cost=2.5),
    "xgboost": Method(xgboost.fit, PAPERS_VARIABLES, cost=0.5),
    "portfolio_1": Method(portfolio.fit, members=portfolio.MEMBERS),
    "portfolio_2": Method(partial(portfolio.fit, balanced=True), members=portfolio.MEMBERS),
    "ensemble": Method(ensemble.fit, PAPERS_VARIABLES, cost=1.5),
    "blend": blend.METHOD,
}
