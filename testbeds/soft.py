"""Soft bodies made of numbers alone, without Blender."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.cloth.settings import ClothSettings
from ..core.cloth.setup import Cloth
from ..core.geometry.box import TRIANGLES, box_corners
from ..core.geometry.edges import half_edges
from ..core.soft.settings import SoftSettings


def soft_mesh(
    points: np.ndarray, triangles: np.ndarray, pinned: Callable[[np.ndarray], np.ndarray] | None = None, **settings: Any
) -> Cloth:
    """It has the density of water."""
    faces = triangles.ravel(), np.arange(0, triangles.size + 1, 3), triangles, np.arange(len(triangles))
    weights = 1.0 * pinned(points) if pinned else np.zeros(len(points))
    mesh = points, half_edges(triangles), *faces, weights
    return Cloth("Soft", *mesh, ClothSettings(density=1000.0), soft=SoftSettings(**settings))


def soft_box(
    size: ArrayLike, pinned: Callable[[np.ndarray], np.ndarray] | None = None, at: ArrayLike = 0, **settings: Any
) -> Cloth:
    half = np.broadcast_to(size, 3) / 2
    return soft_mesh(box_corners(-half, half) + np.asarray(at), TRIANGLES, pinned, **settings)
