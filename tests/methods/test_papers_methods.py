"""What must hold for each of the papers' methods."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from firmcast.evaluation.fitting import fit_fold
from firmcast.features.build import build_features
from firmcast.jobs import run_here
from firmcast.methods import catboost, ensemble, search, xgboost
from firmcast.methods.boosting import fit_booster
from firmcast.methods.protocol import Unsupported
from firmcast.methods.registry import METHODS
from firmcast.profitability import forecast_profitability
from firmcast.synthetic.panel import synthetic_panel
from schemas.settings import ModelSettings, Settings
from tests.panels import last_fold, noise_panel, training_on

LEARNERS = ("random_forest", "dnn", "lstm", "catboost", "xgboost", "ensemble")
NAMES = ("median_regression", "random_effects", *LEARNERS)
TUNED = ModelSettings(tune=True)


def curved(firms, seed):
    size, fata, leverage, noise = np.random.default_rng(seed).uniform(-2, 2, (4, firms, 4))
    return training_on(5 * np.abs(size) + 3 * (fata > 0) + noise / 4, size=size, fata=fata, leverage=leverage)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_finds_a_curve(name):
    later = curved(100, seed=1)
    forecasts = METHODS[name].fit(curved(250, seed=0)).predict(later.rows)
    assert (
        np.abs(forecasts - later.outcome).mean() < 0.3 * np.abs(later.outcome - later.outcome.mean()).mean()
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_forecast_does_not_depend_on_the_other_rows(name):
    fold, training = last_fold(synthetic_panel(60, 7))
    fitted = METHODS[name].fit(training)
    together = fitted.predict(fold.rows)
    assert len(set(together)) > 5
    assert np.array_equal(fitted.predict(pl.concat([fold.rows.reverse()] * 11)), np.tile(together[::-1], 11))
    assert [fitted.predict(fold.rows.slice(row, 1))[0] for row in (0, 7, 30)] == list(together[[0, 7, 30]])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("firms", "years"), [(10, 3), (5, 4), (1, 12)])
def test_ten_rows_of_profit_and_assets_are_enough(name, firms, years):
    fold, training = last_fold(noise_panel(firms, years))
    assert training.rows.height == 10
    if name == "random_effects" and firms != 5:
        with pytest.raises(Unsupported):
            METHODS[name].fit(training)
    else:
        assert np.abs(METHODS[name].fit(training).predict(fold.rows)).max() < 100


@pytest.mark.parametrize("name", ["median_regression", *LEARNERS])
def test_a_constant_outcome_is_forecast_as_it_is(name):
    training = training_on(np.full((10, 3), 4.0), size=np.arange(30.0).reshape(10, 3))
    assert METHODS[name].fit(training).predict(training.rows) == pytest.approx(np.full(30, 4))


def test_a_new_process_and_a_thread_give_the_same_numbers():
    fold, _ = last_fold(synthetic_panel(40, 6))
    methods = [METHODS[name] for name in NAMES]

    def forecasts(pool, order):
        fits = [
            pool.submit(fit_fold, method, fold, ModelSettings(), False, False) for method in methods[::order]
        ]
        return [fit.result().forecasts["forecast"].to_list() for fit in fits][::order]

    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
        ThreadPoolExecutor(2) as threads,
    ):
        assert forecasts(process, 1) == forecasts(threads, -1)


def test_search_folds_are_in_time_order_or_else_across_firms():
    long, short = (training_on(np.zeros((20, years))) for years in (6, 2))
    year = long.rows["year"].to_numpy()
    folds = search.splits(long, 3)
    assert [(year[fold.fitted].max(), *set(year[fold.scored])) for fold in folds] == [
        (2016, 2017),
        (2015, 2016),
        (2014, 2015),
    ]
    firm = short.rows["firm_id"].to_numpy()
    assert [len(set(firm[fold.scored]) - set(firm[fold.fitted])) for fold in search.splits(short, 3)] == [
        4
    ] * 3


def test_tuning_takes_the_best_of_the_grid():
    training, weak = curved(100, seed=0), xgboost.XGBoost(trees=2)

    def error(settings):
        fitted = fit_booster(replace(training, settings=settings), (), weak, [weak, xgboost.XGBoost(), weak])
        return np.abs(fitted.predict(training.rows) - training.outcome).mean()

    assert error(TUNED) < 0.5 < 2 < error(ModelSettings())


def test_catboosts_grid_holds_the_papers_choice():
    assert catboost.CatBoost() in catboost.GRID and len(set(catboost.GRID)) == 36


def test_the_ensemble_drops_a_variable_that_says_nothing():
    members = ensemble.fit(curved(250, seed=0), ()).members
    assert [member.selected.tolist() for member in members.values()] == [[True, True, False]] * 2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dnn", "lstm", "catboost", "xgboost", "ensemble"])
def test_the_papers_searches_run(name):
    later = curved(100, seed=1)
    forecasts = METHODS[name].fit(replace(curved(100, seed=0), settings=TUNED)).predict(later.rows)
    assert np.abs(forecasts - later.outcome).mean() < 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("name", "years"), [("us", 3), ("cn", 3), ("br", 5)])
def test_the_networks_stay_within_15_per_cent_of_last_year(real_panel, name, years):
    panel, settings = real_panel(name), Settings(backtest_years=years)
    origin = panel.origin_year()
    features = build_features(panel, settings, origin)
    accuracy = forecast_profitability(panel, features, origin, ("dnn", "lstm"), settings, run_here).tables[
        "accuracy"
    ]
    print(accuracy.select("target", "method", "mae_vs_last_year"))
    assert accuracy.height == 6
    assert accuracy["mae_vs_last_year"].max() <= 1.15
