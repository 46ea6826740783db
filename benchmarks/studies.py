"""Time the high-tech study's grid against the plain recipe, on a synthetic panel of the paper's size.

    python -m benchmarks.studies [--firms 1811] [--years 8] [--epochs 200] [--workers N]

The grid is three models by four methods, for ROA and ROE. The plain recipe is a statsmodels STL for each
firm and year, Keras `fit`, and the boosters at their libraries' defaults. It runs in one process, where each
library may use every core, and its imports are not timed. Ours runs in worker processes, whose start and
imports are timed. Both get the same folds and inputs.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

from benchmarks.running import machine, worker_pool
from firmcast.features.build import build_features
from firmcast.features.expressions import capped
from firmcast.features.fitted import Inputs
from firmcast.features.stl import PARTS, past_only_stl
from firmcast.jobs import Job, Runner, run_here
from firmcast.methods import lstm
from firmcast.methods.boosting import OnMatrix
from firmcast.methods.protocol import Training
from firmcast.studies.grid import Grid
from firmcast.studies.hightech import LEARNERS, PAPER
from firmcast.studies.paper import REGRESSION
from firmcast.studies.regressions import training_of
from firmcast.synthetic.panel import synthetic_panel
from schemas.settings import Settings
from tasks.workers import affordable_workers

SETTINGS, YEAR = Settings(), 2025


def plain_stl(values: pl.Series, position: pl.Series) -> pl.DataFrame:
    from statsmodels.tsa.seasonal import STL

    parts, series, previous = [], [], None
    for value, place in zip(values, position, strict=True):
        series = [] if value is None else [*series, value] if previous == place - 1 else [value]
        previous = place
        if len(series) < 4:
            parts.append((value, 0, 0) if series else (None, None, None))
        else:
            fit = STL(np.array(series), period=2, seasonal=3).fit()
            parts.append((fit.trend[-1], fit.seasonal[-1], fit.resid[-1]))
    return pl.DataFrame(parts, dict.fromkeys(PARTS, pl.Float64), orient="row")


def plain_booster(training: Training, derived: tuple[str, ...], make: Callable[[], Any]) -> OnMatrix:
    inputs = Inputs.fit(training, derived)
    return OnMatrix(inputs, make().fit(inputs.matrix(training.rows), training.outcome).predict)


def plain_lstm(training: Training, derived: tuple[str, ...], epochs: int) -> OnMatrix:
    import keras
    from keras.layers import LSTM, Dense

    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            LSTM(16, "relu", return_sequences=True),
            LSTM(32, "relu", return_sequences=True),
            Dense(32, "relu"),
            LSTM(25, "relu"),
            Dense(25, "relu"),
            Dense(1),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    inputs = Inputs.fit(training, derived)
    model.fit(inputs.matrix(training.rows)[:, None], training.outcome, 64, epochs, verbose=0)
    return OnMatrix(inputs, lambda x: model.predict(x[:, None], verbose=0)[:, 0])


def time_grid(
    features: pl.DataFrame, stl: Callable[..., pl.DataFrame], fits: dict[str, Any], run: Runner
) -> tuple[float, pl.DataFrame]:
    """Seconds from the undecomposed series to the accuracy table, and that table."""
    started = time.perf_counter()
    for target in PAPER.targets:
        parts = stl(features.select(capped(pl.col(target), target)).to_series(), features["position"])
        features = features.with_columns(*parts.select(pl.all().name.suffix(f"_{target}")))
    methods = PAPER.methods | {name: replace(PAPER.methods[name], fit=fit) for name, fit in fits.items()}
    grid = Grid(replace(PAPER, methods=methods), SETTINGS.models, run)
    accuracy = grid.score_all(
        PAPER.required_cases(features, YEAR, SETTINGS), [*LEARNERS, REGRESSION]
    ).accuracy()
    return time.perf_counter() - started, accuracy


def time_our_lstm(training: Training, epochs: int) -> list[float]:
    """Seconds for a new process's first fit, which compiles the loop, and for its second."""
    for library in "firmcast.methods.networks.loop", "linearmodels":
        import_module(library)
    seconds = []
    for _ in range(2):
        started = time.perf_counter()
        lstm.fit(training, PAPER.derived(2), epochs)
        seconds.append(time.perf_counter() - started)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for flag, default in ("firms", 1811), ("years", 8), ("epochs", 200), ("workers", affordable_workers(0)):
        parser.add_argument(f"--{flag}", type=int, default=default)
    size = parser.parse_args()
    features = build_features(synthetic_panel(size.firms, size.years, last_year=YEAR), SETTINGS)
    training = training_of(PAPER, PAPER.required_cases(features, YEAR, SETTINGS)[0], 2, SETTINGS.models)

    with worker_pool(1) as run:
        [(first, later)] = run([Job("lstm", time_our_lstm, (training, size.epochs))])
    with worker_pool(size.workers) as run:
        fits = {"lstm": partial(lstm.fit, epochs=size.epochs)}
        our_seconds, ours = time_grid(features, past_only_stl, fits, run)

    catboost, xgboost, *_ = map(import_module, ("catboost", "xgboost", "keras", "linearmodels"))
    quiet_catboost = partial(catboost.CatBoostRegressor, verbose=0, allow_writing_files=False)
    recipe = {
        "catboost": partial(plain_booster, make=quiet_catboost),
        "xgboost": partial(plain_booster, make=xgboost.XGBRegressor),
        "lstm": partial(plain_lstm, epochs=size.epochs),
    }
    plain_seconds, plain = time_grid(features, plain_stl, recipe, run_here)
    plain_lstm_seconds = plain.filter(target="roa", model=2, method="lstm")["fit_seconds"].item()

    print(machine())
    print(f"{training.rows.height:,} training rows, {size.epochs} epochs, {size.workers} workers")
    print(f"{'Seconds':<28}{'plain':>8}{'ours':>8}{'faster':>8}")
    for name, theirs, mine in (
        ("one LSTM, with compiling", plain_lstm_seconds, first),
        ("one LSTM, once compiled", plain_lstm_seconds, later),
        ("the whole grid", plain_seconds, our_seconds),
    ):
        print(f"{name:<28}{theirs:>8.1f}{mine:>8.1f}{theirs / mine:>7.1f}x")
    print(f"\n{'Test MAE, mean of 3 models':<28}{'plain':>8}{'ours':>8}{'ratio':>8}")
    both = plain.join(ours, ["target", "model", "method"], suffix="_ours", maintain_order="left")
    means = both.group_by("target", "method", maintain_order=True).agg(pl.col("mae", "mae_ours").mean())
    for target, method, theirs, mine in means.iter_rows():
        print(f"{f'{target} {method}':<28}{theirs:>8.3f}{mine:>8.3f}{mine / theirs:>8.3f}")


if __name__ == "__main__":
    main()
