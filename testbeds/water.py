"""Ponds and solids made of numbers alone, without Blender."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.scene.collider import Collider
from ..core.water.meshes import convex_hull
from ..core.water.settings import WaterSettings
from ..core.water.setup import Pond


def pond_of(
    counts: ArrayLike,
    size: ArrayLike,
    at: ArrayLike = (0, 0, 0),
    keep: Callable[..., np.ndarray] | None = None,
    name: str = "Pond",
    **settings: Any,
) -> Pond:
    """A grid of quads. `keep(x, y)` picks some of them by their centres."""
    (nx, ny), (width, length) = np.broadcast_to(counts, 2), np.broadcast_to(size, 2)
    x, y = np.meshgrid(np.linspace(-width / 2, width / 2, nx), np.linspace(-length / 2, length / 2, ny))
    points, index = np.c_[x.ravel(), y.ravel(), np.zeros(x.size)], np.arange(x.size).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(-1, 4)
    if keep:
        used, quads = np.unique(quads[keep(*points[quads].mean(axis=1).T[:2])], return_inverse=True)
        points, quads = points[used], quads.reshape(-1, 4)
    sides = quads if settings.get("model") == "NET" else quads[:0]
    edges = np.unique(np.sort(np.c_[sides.ravel(), np.roll(sides, 1, axis=1).ravel()], axis=1), axis=0)
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3).astype(np.int32)
    return Pond(name, points + np.asarray(at), triangles, edges, WaterSettings(**settings))


def box(size: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    points = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * np.asarray(size)
    return _wrapped(points)


def ball(radii: ArrayLike, count: int = 100) -> tuple[np.ndarray, np.ndarray]:
    z, angle = (np.arange(count) + 0.5) * 2 / count - 1, np.arange(count) * np.pi * (3 - np.sqrt(5))
    points = np.c_[np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z] * np.asarray(radii)
    return _wrapped(points)


def _wrapped(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    triangles = convex_hull(points)
    assert triangles is not None
    return points, triangles


def shaped(pond: Pond, height: Callable[..., ArrayLike]) -> Pond:
    """With its vertices at `height(x, y)`."""
    x, y, _ = pond.positions.T
    return replace(pond, positions=np.column_stack([x, y, np.broadcast_to(height(x, y), x.shape)]))


def terrain(counts: ArrayLike, size: ArrayLike, height: Callable[..., ArrayLike]) -> Collider:
    sheet = shaped(pond_of(counts, size), height)
    return Collider("Ground", sheet.positions, sheet.triangles)
