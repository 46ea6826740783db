"""Median regression, shrunk toward zero. It is what holds blend steady on small panels."""

import numpy as np

ITERATIONS = 12


def shrunk_median_regression(
    design: np.ndarray, outcome: np.ndarray, weight: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """Minimise sum(weight x |error|) + sum(penalty x coefficient²) / 2, by reweighted least squares."""
    coefficients = np.zeros(design.shape[1])
    typical = np.median(np.abs(outcome)) + 0.02
    # Errors below the floor weigh the same. From a low floor, the first steps would be tiny.
    for floor in typical * np.geomspace(1, 0.05, ITERATIONS):
        root = np.sqrt(weight / np.maximum(np.abs(outcome - design @ coefficients), floor))
        weighted = design * root[:, None]
        coefficients = np.linalg.solve(
            weighted.T @ weighted + np.diag(penalty), weighted.T @ (root * outcome)
        )
    return coefficients
