"""Fitting the methods on each split, and gathering their scores by horizon."""

from dataclasses import dataclass, field

import polars as pl

from firmcast.evaluation.fitting import KEY, fit_methods
from firmcast.failure.examples import Examples, Split
from firmcast.failure.registry import DEFAULT, METHODS, seated
from firmcast.jobs import Runner
from schemas.settings import ModelSettings


@dataclass
class Scores:
    # By method, split and horizon: firm_id, year (the origin), score and flagged.
    made: dict[tuple[str, Split, int], pl.DataFrame] = field(default_factory=dict)
    # Why a method could not run on some split.
    reasons: dict[str, str] = field(default_factory=dict)
    drivers: pl.DataFrame | None = None


def score_splits(
    examples: Examples, splits: list[Split], names: tuple[str, ...], settings: ModelSettings, run: Runner
) -> Scores:
    """If `boosted` is the first of the names, the split that is published gets its drivers."""
    scores = Scores()
    if DEFAULT in names:
        folds = {examples.history_fold(split): split for split in splits}
        explain = [fold for fold, split in folds.items() if names[0] == DEFAULT and not split.validation]
        fits, reasons = fit_methods({DEFAULT: METHODS[DEFAULT]}, list(folds), settings, run, explain)
        scores.reasons |= {name: reason for (name, _), reason in reasons.items()}
        for (name, fold), fit in fits.items():
            for h in folds[fold].horizons:
                made = fit.forecasts.select(*KEY, score=f"forecast_{h}", flagged=f"flagged_{h}")
                scores.made[name, folds[fold], h] = made
            scores.drivers = fit.drivers if fold in explain else scores.drivers
    # Each split seats the voters that a run from its own origin would have seated.
    for is_rated in False, True:
        asked = {
            examples.balanced_fold(split, h): (split, h)
            for split in splits
            for h in split.horizons
            if examples.is_rated(split.origin) == is_rated
        }
        methods = seated((name for name in names if name != DEFAULT), is_rated)
        fits, reasons = fit_methods(methods, list(asked), settings, run) if asked else ({}, {})
        scores.reasons |= {name: reason for (name, _), reason in reasons.items()}
        for (name, fold), fit in fits.items():
            scores.made[name, *asked[fold]] = fit.forecasts.rename({"forecast": "score"})
    return scores
