"""`blend` for ROA."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.methods.blend import centre, reasons
from firmcast.methods.blend.spread import Spread, held_out_groups, interval_columns, loss_probability
from firmcast.methods.protocol import Method, Training
from schemas.features import CAPS, RICH

# Past this, more rows cost time and memory and teach next to nothing.
MAX_ROWS = 150_000
# The intervals need fewer, and each of their rows is fitted twice more.
MAX_INTERVAL_ROWS = 40_000


@dataclass(frozen=True)
class Blend:
    centre: centre.Centre
    spread: Spread
    typical: reasons.Typical
    held_out: pl.DataFrame

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.centre.predict(rows)

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        quantiles = self.spread.quantiles(rows, self.predict(rows))
        return interval_columns(quantiles, loss_probability(quantiles), CAPS["roa"])

    def held_out_forecasts(self) -> pl.DataFrame:
        return self.held_out

    def drivers(self, rows: pl.DataFrame) -> pl.DataFrame:
        return reasons.explain(self.centre, self.typical, rows)


def fit(training: Training) -> Blend:
    fitted = centre.fit(training)
    order = np.random.default_rng(training.settings.seed).permutation(training.rows.height)
    sample = training.where(order < MAX_INTERVAL_ROWS)
    held_out = _held_out_forecasts(sample)
    return Blend(
        fitted,
        Spread.fit(sample, fitted.encoder, held_out),
        reasons.Typical.fit(fitted.encoder.matrix(training.rows)),
        sample.rows.select("firm_id", "year").with_columns(forecast=held_out),
    )


def _held_out_forecasts(training: Training) -> np.ndarray:
    """Each half of the rows, forecast by a model of the other half."""
    half = held_out_groups(training, 2)
    forecasts = np.empty(training.rows.height)
    for own in half == 0, half == 1:
        forecasts[own] = centre.fit(training.where(~own)).predict(training.where(own).rows)
    return forecasts


METHOD = Method(fit, tuple(RICH), cost=6, max_rows=MAX_ROWS)
