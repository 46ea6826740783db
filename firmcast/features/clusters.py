"""Clusters of sales growth: k-means, with k chosen by silhouette."""

from dataclasses import dataclass
from typing import Self

import numpy as np

CLUSTER_COUNTS = range(2, 9)
# The silhouette compares every pair of points. In one dimension, evenly spaced ranks stand for them all.
POINTS = 512


@dataclass(frozen=True)
class Clusters:
    # In ascending order, so that a cluster's number rises with growth.
    centres: np.ndarray
    # For each k that was tried.
    silhouettes: dict[int, float]

    @classmethod
    def fit(cls, values: np.ndarray, seed: int) -> Self:
        from sklearn.cluster import KMeans
        from sklearn.metrics import silhouette_score

        count = min(POINTS, len(values))
        points = np.sort(values)[((np.arange(count) + 0.5) * len(values) / count).astype(int), None]
        most = min(len(np.unique(points.round(6))), count - 1)
        fits = {k: KMeans(k, n_init=2, random_state=seed).fit(points) for k in CLUSTER_COUNTS if k <= most}
        distances = np.abs(points - points.T)
        scores = {
            k: silhouette_score(distances, fit.labels_, metric="precomputed") for k, fit in fits.items()
        }
        if not scores:
            return cls(points[0], {})
        return cls(np.sort(fits[max(scores, key=scores.__getitem__)].cluster_centers_[:, 0]), scores)

    def assign(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted((self.centres[1:] + self.centres[:-1]) / 2, values).astype(np.float64)
