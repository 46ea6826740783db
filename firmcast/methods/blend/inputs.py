"""The forms in which blend's members see a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from firmcast.features.normal_scores import NormalScores
from firmcast.methods.protocol import Training

# Points of ROA. A panel whose profits hardly move must not be divided by nothing.
SMALLEST_UNIT = 0.05
# Beside their ranks, the networks see these as they are: ranks lose how large a loss or a jump was.
LEVELS = ("roa_spread", "operating_profit_share", "roa_mean", "roa_min")


@dataclass(frozen=True)
class Inputs:
    raw: np.ndarray
    scores: np.ndarray
    # Amounts of which next year's ROA is roughly a weighted sum, in units; the last value comes first.
    anchors: np.ndarray
    # The scores, and the anchors and levels with their tails drawn in.
    for_networks: np.ndarray
    # How much the firm's ROA tends to move, where the median firm's is 1.
    scale: np.ndarray


@dataclass(frozen=True)
class Encoder:
    """Makes `Inputs` from a matrix of `columns`."""

    columns: tuple[str, ...]
    scores: NormalScores
    # The median yearly move of ROA. Members work in these units, so one set of defaults suits any country.
    unit: float
    median_volatility: float

    @classmethod
    def fit(cls, training: Training) -> Self:
        columns = ("last", *training.variables)
        raw = _matrix(training.rows, columns)
        unit = np.median(np.abs(training.outcome - raw[:, 0]))
        volatility = np.median(_volatility(dict(zip(columns, raw.T, strict=True))))
        return cls(
            columns, NormalScores.fit(raw), *(max(float(v), SMALLEST_UNIT) for v in (unit, volatility))
        )

    def matrix(self, rows: pl.DataFrame) -> np.ndarray:
        return _matrix(rows, self.columns)

    def encode(self, raw: np.ndarray) -> Inputs:
        named = dict(zip(self.columns, raw.T, strict=True))
        last = named["last"]
        anchors = [last, *(_points(named, name) for name in ("roa_gap", "below_operating"))]
        if "growth" in named:
            # Given sales, the costs that stay fixed turn a change in gross profit into one in net profit.
            growth = np.tanh(_points(named, "growth"))
            anchors += [
                growth * _points(named, "gross_share"),
                growth * np.tanh(_points(named, "revenue_share") / 100) * 20,
            ]
        anchors += [np.minimum(last, 0), *(_points(named, name) for name in ("roa_change", "accruals"))]
        in_units = np.column_stack([*anchors, *(_points(named, name) for name in LEVELS)]) / self.unit
        scores = self.scores.transform(raw)
        return Inputs(
            raw,
            scores,
            anchors=in_units[:, : len(anchors)],
            for_networks=np.hstack([scores, 2 * np.arcsinh(in_units / 2)]),
            scale=(1 + _volatility(named) / self.median_volatility) / 2,
        )


def _matrix(rows: pl.DataFrame, columns: tuple[str, ...]) -> np.ndarray:
    return rows.select(pl.col(columns).cast(pl.Float32).clip(-1e9, 1e9)).to_numpy()


def _points(named: dict[str, np.ndarray], name: str) -> np.ndarray:
    """A variable within 100 either way, and 0 where the firm or the whole panel lacks it."""
    return np.nan_to_num(named[name]).clip(-100, 100) if name in named else np.zeros_like(named["last"])


def _volatility(named: dict[str, np.ndarray]) -> np.ndarray:
    size = np.abs(named["last"])
    spread = named.get("roa_spread", np.full_like(size, np.nan))
    return (
        size / 4 + np.abs(_points(named, "roa_gap")) / 2 + np.where(np.isnan(spread), 0.3 * size, spread) / 2
    )
