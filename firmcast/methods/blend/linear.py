"""Median regression, shrunk toward a prior. It is what holds blend steady on small panels."""

import numpy as np

ITERATIONS = 12


def shrunk_median_regression(
    design: np.ndarray, outcome: np.ndarray, weight: np.ndarray, prior: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """Minimise sum(weight x |error|) + sum(penalty x (coefficient - prior)²) / 2, by reweighted squares."""
    coefficients = prior
    floor = 0.05 * np.median(np.abs(outcome - design @ prior)) + 1e-3
    for _ in range(ITERATIONS):
        root = np.sqrt(weight / np.maximum(np.abs(outcome - design @ coefficients), floor))
        weighted = design * root[:, None]
        normal = weighted.T @ weighted + np.diag(penalty)
        coefficients = np.linalg.solve(normal, weighted.T @ (root * outcome) + penalty * prior)
    return coefficients
