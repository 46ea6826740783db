"""`blend` for ROE, which follows from its forecast of ROA and the firm's equity.

ROE's own history is far noisier, and models trained on it did no better. This way, the two forecasts also
agree on whether the firm will make a loss.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from firmcast.evaluation.folds import MIN_TRAINING_ROWS
from firmcast.methods.blend.inputs import Encoder
from firmcast.methods.blend.roa import MAX_ROWS
from firmcast.methods.blend.spread import PROBABILITIES, Spread, interval_columns
from firmcast.methods.drivers import OTHER
from firmcast.methods.protocol import Method, Training, Unsupported
from schemas.features import CAPS, RICH

# The name under which ROE's folds see the forecasts of ROA.
ROA = "roa"
# How much of an expected loss comes out of equity by the year's end; owners make up the rest.
EROSION = 0.3
# Equity over assets. A thinner cushion than this says little about next year's.
CUSHION = (pl.col("equity_share").cast(pl.Float64) / 100).clip(0.05, 1)


def implied_roe(roa: pl.Expr) -> pl.Expr:
    cushion = pl.max_horizontal(CUSHION + EROSION * roa.clip(upper_bound=0) / 100, 0.3 * CUSHION)
    return (roa / cushion).clip(-CAPS["roe"], CAPS["roe"])


@dataclass(frozen=True)
class RoeBlend:
    spread: Spread

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return rows.select(implied_roe(pl.col(ROA))).to_series().to_numpy()

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        cushion = rows.select(CUSHION).to_numpy()
        quantiles = self.spread.quantiles(_over_assets(rows), self.predict(rows) * cushion[:, 0]) / cushion
        # A quantile is a loss exactly if its level is below the probability of one.
        probability = rows[f"{ROA}_loss_probability"].to_numpy()
        is_loss = probability[:, None] > PROBABILITIES
        agreeing = np.where(is_loss, np.minimum(quantiles, 0), np.maximum(quantiles, 0))
        return interval_columns(agreeing, probability, CAPS["roe"])


def fit(training: Training) -> RoeBlend:
    rows = training.rows
    if rows.height < MIN_TRAINING_ROWS:
        raise Unsupported(f"it needs {MIN_TRAINING_ROWS} known outcomes of both ROA and ROE")
    scaled = replace(training, rows=_over_assets(rows))
    held_out = rows.select(implied_roe(pl.col(ROA)) * CUSHION).to_series().to_numpy()
    return RoeBlend(Spread.fit(scaled, Encoder.fit(scaled), held_out))


def drivers(of_roa: pl.DataFrame, rows: pl.DataFrame, forecast: pl.Series) -> pl.DataFrame:
    """ROA's drivers, geared by the firm's equity. "other" takes the rest of the change."""
    firms = rows.select("firm_id", cushion=CUSHION, change=forecast - pl.col("last_value"))
    geared = pl.when(pl.col("driver") != OTHER).then(pl.col("contribution") / pl.col("cushion"))
    joined = of_roa.join(firms, "firm_id", maintain_order="left").with_columns(contribution=geared)
    rest = pl.col("change") - pl.col("contribution").sum().over("firm_id")
    return joined.select("firm_id", "driver", pl.col("contribution").fill_null(rest))


def _over_assets(rows: pl.DataFrame) -> pl.DataFrame:
    """ROE times the origin's cushion is on the scale of ROA, where firms' errors are more alike."""
    return rows.with_columns(pl.col(name) * CUSHION for name in ("last", "outcome") if name in rows.columns)


METHOD = Method(fit, tuple(RICH), cost=1, max_rows=MAX_ROWS)
