"""Finds the meshes that stand for a solid of revolution: cylinders, cones, capsules, barrels, tubes and wheels.

Such a mesh has a *profile*: the convex outline, in height along the axis and radius, that it sweeps as it turns. On a
flat face it rolls on that, and not on its facets.
"""

import math

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.vec import Vec3, cross, dot, length, load3, perpendicular, store3
from ...geometry.runs import owners_of, starts_of

# A profile's rows of eight: the heights and the radii of up to 16 corners, upwards; then the axis, a point on it, the
# number of corners and the largest radius. All are zero for a shape that has none.
HEIGHTS, RADII, FRAME, PROFILE_ROWS = 0, 2, 4, 5
AXIS, ORIGIN, CORNERS, WIDEST = 0, 3, 6, 7

ROUND = 0.03  # of the radius, by which a mesh may fall short of its profile: a prism of 13 sides does, and of 12 not
_AROUND = 61  # directions in which that is tried; a prime, so that they fall on no pattern of facets
_SLOPES = np.radians([-85, -68, -53, -40, -28, -17, -8, -0.5, 0.5, 8, 17, 28, 40, 53, 68, 85])
_FEWEST_VERTICES = 14


def find_profiles(meshes: list[np.ndarray]) -> np.ndarray:
    """(meshes, PROFILE_ROWS, 8), in their own space. The axis is one of that space's, or a principal one."""
    profiles = np.zeros((len(meshes), PROFILE_ROWS, 8))
    chosen = [number for number, each in enumerate(meshes) if len(each) >= _FEWEST_VERTICES]
    if chosen:
        start = starts_of([len(meshes[number]) for number in chosen]).astype(np.int64)
        points = np.concatenate([meshes[number] for number in chosen], dtype=float)
        arms = points - (np.add.reduceat(points, start[:-1]) / np.diff(start)[:, None])[owners_of(start)]
        principal = np.linalg.eigh(np.add.reduceat(arms[:, :, None] * arms[:, None], start[:-1]))[1].swapaxes(1, 2)
        axes = np.concatenate([np.tile(np.eye(3)[::-1], (len(chosen), 1, 1)), principal], axis=1)
        _find(points, start, np.ascontiguousarray(axes), np.array(chosen, np.int64), profiles)
    return profiles


def mapped_profiles(profiles: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """Each through its (3, 3) map. One that would become oval or slanted is none."""
    mapped = np.zeros_like(profiles)
    rows = np.flatnonzero(profiles[:, FRAME, CORNERS])
    own, maps = profiles[rows], linear[rows]
    axis = np.einsum("nij,nj->ni", maps, own[:, FRAME, AXIS : AXIS + 3])
    along = np.linalg.norm(axis, axis=1)
    across, axis = np.sqrt(np.abs(np.linalg.det(maps)) / along), axis / along[:, None]
    stretch = (along**2 - across**2)[:, None, None] * axis[:, None] * axis[..., None]
    wanted = (across**2)[:, None, None] * np.eye(3) + stretch
    is_round = np.abs(maps @ maps.swapaxes(1, 2) - wanted).max(axis=(1, 2), initial=0) < 0.3 * ROUND * across**2
    own[:, HEIGHTS:RADII] *= along[:, None, None]
    own[:, RADII:FRAME] *= across[:, None, None]
    own[:, FRAME, WIDEST] *= across
    own[:, FRAME, ORIGIN : ORIGIN + 3] = np.einsum("nij,nj->ni", maps, own[:, FRAME, ORIGIN : ORIGIN + 3])
    own[:, FRAME, AXIS : AXIS + 3] = axis
    mapped[rows[is_round]] = own[is_round]
    return mapped


@kernel
def _find(points: np.ndarray, start: np.ndarray, axes: np.ndarray, rows: np.ndarray, profiles: np.ndarray) -> None:
    for mesh in range(len(rows)):
        own = points[start[mesh] : start[mesh + 1]]
        for candidate in range(axes.shape[1]):
            axis = load3(axes, (mesh, candidate))
            if _may_be_round(own, axis) and _fit(own, axis, profiles[rows[mesh]]):
                break


@inline
def _outwards(axis: Vec3, angle: float) -> Vec3:
    first = perpendicular(axis)
    return first * math.cos(angle) + cross(axis, first) * math.sin(angle)


@routine
def _support(points: np.ndarray, direction: Vec3) -> float:
    farthest = -math.inf
    for point in range(len(points)):
        farthest = max(farthest, dot(load3(points, point), direction))
    return farthest


@inline
def _may_be_round(points: np.ndarray, axis: Vec3) -> bool:
    """A quick look: it is as wide in five directions."""
    least, most = math.inf, 0.0
    for sample in range(5):
        way = _outwards(axis, math.pi * sample / 5)
        width = _support(points, way) + _support(points, -way)
        least, most = min(least, width), max(most, width)
        if least <= (1 - ROUND) * most:
            return False
    return True


@routine
def _fit(points: np.ndarray, axis: Vec3, profile: np.ndarray) -> bool:
    """The axis goes through the Steiner point: the first harmonic of the support function around it."""
    origin = axis * 0
    for sample in range(_AROUND):
        way = _outwards(axis, math.tau * sample / _AROUND)
        origin += way * (_support(points, way) * 2 / _AROUND)
    count, widest = 0, 0.0
    for slope in _SLOPES:
        best, height, radius = -math.inf, 0.0, 0.0
        for point in range(len(points)):
            arm = load3(points, point) - origin
            own_height, own_radius = dot(arm, axis), length(cross(arm, axis))
            if own_height * math.sin(slope) + own_radius * math.cos(slope) > best:
                best = own_height * math.sin(slope) + own_radius * math.cos(slope)
                height = own_height
                radius = own_radius
        widest, last = max(widest, radius), max(count - 1, 0)
        moved = abs(height - profile[HEIGHTS + (last >> 3), last & 7]) + abs(
            radius - profile[RADII + (last >> 3), last & 7]
        )
        if not count or moved > 0.1 * ROUND * widest:
            profile[HEIGHTS + (count >> 3), count & 7], profile[RADII + (count >> 3), count & 7] = height, radius
            count += 1
    for slope in (-0.9, -0.3, 0.0, 0.3, 0.9):
        swept = -math.inf
        for corner in range(count):
            height, radius = profile[HEIGHTS + (corner >> 3), corner & 7], profile[RADII + (corner >> 3), corner & 7]
            swept = max(swept, height * math.sin(slope) + radius * math.cos(slope))
        for sample in range(_AROUND):
            way = _outwards(axis, math.tau * sample / _AROUND) * math.cos(slope) + axis * math.sin(slope)
            if _support(points, way) - dot(origin, way) < swept - ROUND * widest:
                return False
    store3(profile[FRAME, AXIS:], (), axis)
    store3(profile[FRAME, ORIGIN:], (), origin)
    profile[FRAME, CORNERS], profile[FRAME, WIDEST] = count, widest
    return True
