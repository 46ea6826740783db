"""Small generated inputs that the tests of methods and studies share."""

import numpy as np
import polars as pl

from firmcast.evaluation.fitting import make_training
from firmcast.evaluation.folds import make_examples
from firmcast.features.build import build_features
from firmcast.methods.protocol import Training
from firmcast.methods.registry import METHODS
from firmcast.panel import Panel
from schemas.settings import ModelSettings, Settings


def long_rows(first_year=2012, **columns):
    """Rows from arrays by firm and year."""
    firms, years = next(iter(columns.values())).shape
    return pl.DataFrame(
        {
            "firm_id": np.repeat([f"{firm:06d}" for firm in range(firms)], years),
            "year": np.tile(np.arange(first_year, first_year + years, dtype=np.int32), firms),
            **{name: np.broadcast_to(values, (firms, years)).ravel() for name, values in columns.items()},
        }
    )


def noise_panel(firms, years, seed=0):
    """ROA is white noise, and there is nothing but net profit and assets."""
    roa = np.random.default_rng(seed).normal(5, 10, (firms, years))
    return Panel.from_long(long_rows(net_profit=roa, total_assets=100.0))


def training_on(outcome, **variables):
    """Training rows from arrays by firm and year."""
    rows = long_rows(outcome=outcome, **variables).sort("year", "firm_id").fill_nan(None)
    return Training(rows, tuple(variables), "roa", ModelSettings())


def last_fold(panel):
    """The fold that forecasts the panel's last year of ROA, and its training set for the papers' methods."""
    settings = Settings()
    fold = make_examples(build_features(panel, settings), "roa", settings.sample).fold(
        panel.origin_year() - 1
    )
    return fold, make_training(METHODS["catboost"], fold, settings.models)


def run_study(study, panel, run, **settings):
    settings = Settings(**settings)
    return study(panel, build_features(panel, settings), panel.origin_year(), settings, run)
