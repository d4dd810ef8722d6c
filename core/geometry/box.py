"""The mesh of a box."""

import numpy as np
from numpy.typing import ArrayLike

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T  # 0 for the low side of each axis, and 1 for the high
_QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
TRIANGLES = _QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def box_mesh(size: ArrayLike, centre: ArrayLike = (0.0, 0.0, 0.0)) -> tuple[np.ndarray, np.ndarray]:
    """Its vertices and triangles."""
    return (_CORNERS - 0.5) * np.asarray(size) + np.asarray(centre), TRIANGLES.copy()


def box_corners(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.where(_CORNERS, high, low)
