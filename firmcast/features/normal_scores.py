"""Rank-scaling to a normal distribution, which tames ratios' heavy tails for networks and linear models."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

KNOTS = 64
PROBABILITIES = np.array([0.002, 0.005, *((np.arange(KNOTS) + 0.75) / (KNOTS + 0.5)), 0.995, 0.998])
# A gap in fewer rows than this share teaches a model nothing.
MIN_MISSING_SHARE = 0.01


@dataclass(frozen=True)
class NormalScores:
    # For each column, its distinct quantiles in the training rows, and their normal scores.
    knots: tuple[tuple[np.ndarray, np.ndarray], ...]
    # The columns that get a missing flag: one for each distinct pattern of gaps.
    flagged: tuple[int, ...]

    @classmethod
    def fit(cls, matrix: np.ndarray) -> Self:
        """`matrix` has a row for each training row, with NaN for gaps."""
        scores = np.array([NormalDist().inv_cdf(p) for p in PROBABILITIES])
        knots, patterns = [], dict[bytes, int]()
        for index, column in enumerate(matrix.T):
            missing = np.isnan(column)
            known = np.sort(column[~missing]) if not missing.all() else np.zeros(1)
            quantiles = np.interp(PROBABILITIES * len(known) - 0.5, np.arange(len(known)), known)
            values, tie = np.unique(quantiles, return_inverse=True)
            knots.append((values, np.bincount(tie, scores) / np.bincount(tie)))
            if MIN_MISSING_SHARE <= missing.mean() < 1:
                patterns.setdefault(np.packbits(missing).tobytes(), index)
        return cls(tuple(knots), tuple(patterns.values()))

    @property
    def sources(self) -> list[int]:
        """For each column of `transform`, the column of the input that it came from."""
        return [*range(len(self.knots)), *self.flagged]

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        """Each column's scores, with 0 for a gap, and then the missing flags."""
        scaled = np.empty((len(matrix), len(self.sources)), dtype=np.float32)
        for index, (values, scores) in enumerate(self.knots):
            column = matrix[:, index]
            scaled[:, index] = np.where(np.isnan(column), 0, np.interp(column, values, scores))
        scaled[:, len(self.knots) :] = np.isnan(matrix[:, self.flagged])
        return scaled
