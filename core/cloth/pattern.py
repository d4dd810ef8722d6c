"""The flat panels that a garment is cut from, as its UV map has them. Their V runs along the warp."""

import numpy as np

from ..geometry.edges import hinges_of, next_corner
from ..geometry.surface import area_vectors, components, norms, unit

_SAME_UV = 1e-6
_LEAST_AREA = 1e-3  # of a triangle's own: one that has less in the pattern is not in it
_LEVEL = 0.9  # the Z of a normal from which on a face counts as level


def pattern_of(uvs: np.ndarray, triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(t, 3, 2) m, from the UVs of each corner. Packing may have scaled each island, so each gets its mesh's area."""
    uvs, vertex = np.nan_to_num(np.asarray(uvs, float), posinf=0, neginf=0).reshape(-1, 2), triangles.ravel()
    left, right = hinges_of(triangles).T
    same_way = vertex[left] == vertex[right]
    start, end = np.where(same_way, right, next_corner(right)), np.where(same_way, next_corner(right), right)
    gaps = np.abs(uvs[left] - uvs[start]) + np.abs(uvs[next_corner(left)] - uvs[end])
    joins = gaps.sum(axis=1) < _SAME_UV
    island, uvs = components(len(triangles), left[joins] // 3, right[joins] // 3), uvs.reshape(-1, 3, 2)
    area, drawn = (np.bincount(island, _areas(each)) for each in (points[triangles], laid_flat(uvs)))
    return np.asarray(uvs * np.sqrt(area / np.maximum(drawn, 1e-30))[island, None, None])


def laid_flat(pattern: np.ndarray) -> np.ndarray:
    """(t, 3, 3), with a Z of 0."""
    return np.pad(pattern, ((0, 0), (0, 0), (0, 1)))


def is_drawn(pattern: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """For each triangle. Faces that were never unwrapped lie in one spot."""
    return np.asarray(_areas(laid_flat(pattern)) > _LEAST_AREA * _areas(corners))


def warps(pattern: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(t, 3) unit directions. Outside the pattern the warp runs downhill, as garments are cut, or along Y."""
    sides, flat = corners[:, 1:] - corners[:, :1], pattern[:, 1:] - pattern[:, :1]
    along_v = sides[:, 1] * flat[:, 0, :1] - sides[:, 0] * flat[:, 1, :1]
    normal = unit(area_vectors(corners))
    plain = np.where(np.abs(normal[:, 2:]) > _LEVEL, (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    plain -= normal * (normal * plain).sum(axis=1, keepdims=True)
    return unit(np.where(is_drawn(pattern, corners)[:, None], along_v, plain))


def _areas(corners: np.ndarray) -> np.ndarray:
    return norms(area_vectors(corners))
