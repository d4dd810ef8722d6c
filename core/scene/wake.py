"""The slowed air behind things that stand in the wind, on a grid whose first axis runs downwind.

A face takes from the air the momentum of its own drag: a fraction C cos i of the dynamic pressure of each ray that
meets it at an incidence i. Turbulent mixing then refills the wake from its sides, so a wide screen shelters far and a
pole hardly at all.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import allocating_kernel, inline, kernel
from ..compute.vec import Vec3, clamp, cross, dot, load3, normalized, vec3
from ..geometry.bvh import first_overlap, next_overlap
from .colliders import ColliderMesh

PLATE = 1.2  # C, the coefficient of the force along a sheet's normal
FETCH = 2  # times its own size: how far upwind of a thing the grid begins. Screens fade over the far half of that
_CELLS, _MARGIN = 16, 4  # across the thing, and on each side of it
_RAYS = 4  # along a cell's side
_MIXING = 0.1  # D Δt / Δx²: a wake's edge spreads by a tenth of the way that it has come, as a mixing layer does
_ATTACHED, _STALLED = 0.3, 0.6  # cos i. At a glancing angle the flow follows the face, and leaves no wake
_CLEARANCE = 2  # cells: what is nearer upwind is the thing's own surface


class Wake(NamedTuple):
    axes: np.ndarray  # (4, 3): three rows in 1/m that take an offset into cells, and the grid's corner in m
    blockage: np.ndarray  # (downwind, across, across) the fraction of the dynamic pressure that each cell takes


def wake_around(points: np.ndarray, downwind: np.ndarray) -> Wake:
    """Empty. `downwind` is a unit vector."""
    side = np.cross(downwind, np.eye(3)[np.abs(downwind).argmin()])
    side /= math.hypot(*side)
    axes = np.array([downwind, side, np.cross(downwind, side)])
    places = axes @ points.T
    low, sizes = places.min(axis=1), np.ptp(places, axis=1)
    cell = max(float(sizes.max()), 1e-6) / _CELLS
    before = np.array([FETCH * _CELLS, _MARGIN, _MARGIN])
    shape = np.ceil(sizes / cell).astype(int) + before + (1, _MARGIN, _MARGIN)
    return Wake(np.vstack([axes / cell, (low - before * cell) @ axes]), np.zeros(shape, np.float32))


def box_of(wake: Wake) -> np.ndarray:
    sides = wake.axes[:3] * (np.array(wake.blockage.shape) / np.square(wake.axes[0]).sum())[:, None]
    return np.asarray(wake.axes[3] + [np.minimum(sides, 0).sum(axis=0), np.maximum(sides, 0).sum(axis=0)])


@kernel
def block_by_triangles(wake: Wake, points: np.ndarray, triangles: np.ndarray) -> None:
    for number in range(len(triangles)):
        _block(wake, points, triangles, number)


@kernel
def block_by_colliders(wake: Wake, mesh: ColliderMesh, chosen: np.ndarray, box: np.ndarray) -> None:
    """As they stand when the frame begins. `chosen` has a bool for each."""
    walk = first_overlap(mesh.tree, load3(box, 0), load3(box, 1))
    while walk.item >= 0:
        if chosen[mesh.owner[walk.item]]:
            _block(wake, mesh.start, mesh.triangles, walk.item)
        walk = next_overlap(mesh.tree, load3(box, 0), load3(box, 1), walk)


@allocating_kernel
def exposure_at(wake: Wake, points: np.ndarray) -> np.ndarray:
    """The fraction of the wind's speed that is left at each of the points that the grid was made around."""
    slabs, rows, columns = wake.blockage.shape
    pressure, found = np.ones((slabs, rows, columns), np.float32), np.empty(len(points), np.float32)
    for slab in range(1, slabs):
        last, weight = pressure[slab - 1], min(2 * slab / (FETCH * _CELLS), 1.0)
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                around = last[i - 1, j] + last[i + 1, j] + last[i, j - 1] + last[i, j + 1]
                mixed = last[i, j] + _MIXING * (around - 4 * last[i, j])
                # A slanting sheet lies in several slabs, and all of it meets the same air.
                met = max(mixed, pressure[max(slab - 1 - _CLEARANCE, 0), i, j])
                pressure[slab, i, j] = max(mixed - weight * met * min(wake.blockage[slab, i, j], 1.0), 0.0)
        # Beyond the grid the air is as at its rim, so that a wall which fills it leaks at neither side.
        for i in range(rows):
            pressure[slab, i, 0], pressure[slab, i, -1] = pressure[slab, i, 1], pressure[slab, i, -2]
        for j in range(columns):
            pressure[slab, 0, j], pressure[slab, -1, j] = pressure[slab, 1, j], pressure[slab, -2, j]
    for number in range(len(points)):
        place = _in_cells(wake, load3(points, number))
        here, i, j = pressure[int(place.x) - _CLEARANCE], int(place.y - 0.5), int(place.z - 0.5)
        u, v = place.y - 0.5 - i, place.z - 0.5 - j
        near, far = here[i, j] * (1 - v) + here[i, j + 1] * v, here[i + 1, j] * (1 - v) + here[i + 1, j + 1] * v
        found[number] = math.sqrt(near * (1 - u) + far * u)
    return found


@inline
def _in_cells(wake: Wake, point: Vec3) -> Vec3:
    offset = point - load3(wake.axes, 3)
    return vec3(dot(offset, load3(wake.axes, 0)), dot(offset, load3(wake.axes, 1)), dot(offset, load3(wake.axes, 2)))


@inline
def _block(wake: Wake, points: np.ndarray, triangles: np.ndarray, number: int) -> None:
    a = _in_cells(wake, load3(points, triangles[number, 0]))
    b = _in_cells(wake, load3(points, triangles[number, 1]))
    c = _in_cells(wake, load3(points, triangles[number, 2]))
    area = cross(b - a, c - a)
    cosine = abs(normalized(area).x)
    if cosine <= _ATTACHED:
        return
    taken = PLATE * cosine * min((cosine - _ATTACHED) / (_STALLED - _ATTACHED), 1.0) / _RAYS**2
    slabs, rows, columns = wake.blockage.shape
    for i in _rays(min(a.y, b.y, c.y), max(a.y, b.y, c.y), rows):
        for j in _rays(min(a.z, b.z, c.z), max(a.z, b.z, c.z), columns):
            ray = vec3(0.0, (i + 0.5) / _RAYS - a.y, (j + 0.5) / _RAYS - a.z)
            v, w = cross(ray, c - a).x / area.x, cross(b - a, ray).x / area.x
            along = a.x + (b.x - a.x) * v + (c.x - a.x) * w
            if min(v, w, 1 - v - w) >= 0 and 0 <= along < slabs:
                wake.blockage[int(along), i // _RAYS, j // _RAYS] += taken


@inline
def _rays(low: float, high: float, cells: int) -> range:
    return range(int(clamp(low, 0.0, float(cells)) * _RAYS + 0.5), int(clamp(high, 0.0, float(cells)) * _RAYS + 0.5))
