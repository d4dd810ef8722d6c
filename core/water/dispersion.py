"""Fits a pyramid of local stencils to the dispersion of water.

The surface rises at G φ, where G multiplies a wave of number k by k tanh(k d). G reaches far, so it is usually applied
by FFT, which knows no shores. But on a pyramid of ever coarser grids, with L the Laplacian of each,

    G ≈ Σ (interpolate to the finest grid) (a L + b L²) (average down to this level)

matches the frequency of every wave longer than four cells to about 0.5%, at the cost of two small stencils.
"""

from collections.abc import Iterator

import numpy as np

LARGEST_EIGENVALUE = 16 / 3  # of the nine-point Laplacian, in cells


def fit_levels(depth: float, levels: int) -> np.ndarray:
    """(levels, 2): a and b for a depth in cells, with G in 1 / cells. Levels that are not needed are left off.

    The last three levels only serve the waves of the ones before them.
    """
    k = np.repeat(np.geomspace(8.0 / 2**levels, 2.2, 8 * levels), 3)
    angle = np.resize([0, np.pi / 8, np.pi / 4], len(k))
    # With x = L / LARGEST_EIGENVALUE, x (1 - x) and x² are never negative: nor is G then, whatever the shores.
    responses = []
    for level, (passed, laplacian) in enumerate(_levels_seen(k * np.cos(angle), k * np.sin(angle), levels)):
        x = laplacian / LARGEST_EIGENVALUE
        responses += [passed * x * (1 - x) / 2**level, passed * x * x / 2**level]
    importance = np.minimum(1, (1.3 / k) ** 4)
    scale = min(depth, 1.0)
    relative = np.array(responses).T * (scale * importance / (k * np.tanh(k * depth)))[:, None]
    amounts = _fit_without_negatives(relative, importance).reshape(levels, 2)
    amounts = amounts[: np.flatnonzero(amounts.max(axis=1) > 1e-3)[-1] + 1]
    first, second = (amounts * scale / 2.0 ** np.arange(len(amounts))[:, None]).T
    return np.stack([first / LARGEST_EIGENVALUE, (second - first) / LARGEST_EIGENVALUE**2], axis=1)


def response(weights: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
    """What these levels together make of the open-water waves that have these eigenvalues of L on the first."""
    cosine = np.sqrt(np.maximum(9 - 1.5 * np.maximum(eigenvalues, 0), 1)) - 2  # of a diagonal wave's number along X
    along = np.arccos(cosine)
    seen = _levels_seen(along, along, len(weights))
    terms = [passed * value * (a + b * value) for (passed, value), (a, b) in zip(seen, weights, strict=True)]
    return np.sum(terms, axis=0)


def _levels_seen(along: np.ndarray, across: np.ndarray, levels: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each level, the fraction of a wave that survives restriction and prolongation, and its eigenvalue of L."""
    passed = np.ones_like(along)
    for _ in range(levels):
        yield passed, (10 - 4 * np.cos(along) - 4 * np.cos(across) - 2 * np.cos(along) * np.cos(across)) / 3
        passed = passed * (np.cos(along / 2) * np.cos(across / 2)) ** 6  # the filter is 1 3 3 1
        along, across = 2 * along, 2 * across


def _fit_without_negatives(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Least squares, dropping the most negative unknown until none is left."""
    normal, right = matrix.T @ matrix + 1e-5 * np.eye(matrix.shape[1]), matrix.T @ target
    kept = np.ones(len(right), bool)
    while True:
        solution = np.zeros(len(right))
        solution[kept] = np.linalg.solve(normal[np.ix_(kept, kept)], right[kept])
        if solution.min() >= 0:
            return solution
        kept[solution.argmin()] = False
