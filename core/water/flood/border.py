"""An open border: a ring of cells beyond the mesh, which keep their level and let waves out (Flather 1976)."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...compute.jit import routine


class Border(NamedTuple):
    """One row for each face between the mesh and the ring."""

    cells: np.ndarray  # (k, 4) int64: the ring's row and column, the face's axis, and the way out along it, 1 or -1
    level: np.ndarray  # (k,) m: what is asked for now
    outflow: np.ndarray  # (k,) m/s, averaged: that is the current, and only the rest is a wave
    current: np.ndarray  # (2,) m/s, of the water that comes in
    size: float  # m, of the pond

    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        return self.cells[:, 0], self.cells[:, 1]

    def outward(self) -> np.ndarray:
        """(k, 2)."""
        return np.asarray(np.eye(2)[self.cells[:, 2]] * self.cells[:, 3:])

    def inner_rows(self) -> tuple[np.ndarray, np.ndarray]:
        column, row = (self.cells[:, 1::-1] - self.outward()).astype(int).T
        return row, column


def find_border(is_meshed: np.ndarray, is_open: bool, size: float) -> Border:
    is_beyond, found = ~ndimage.binary_fill_holes(is_meshed) & is_open, []
    for axis in range(2):
        for way in (1, -1):
            cells = np.argwhere(is_beyond & np.roll(is_meshed, way, 1 - axis))
            found.append(np.column_stack([cells, np.tile([axis, way], (len(cells), 1))]))
    cells = np.concatenate(found).astype(np.int64)
    return Border(cells, np.zeros(len(cells)), np.zeros(len(cells)), np.zeros(2), size)


@routine
def hold_border(
    border: Border, ground: np.ndarray, depth: np.ndarray, velocity: np.ndarray, flux: np.ndarray, gravity: float,
    duration: float,
) -> None:  # fmt: skip
    for each in range(len(border.cells)):
        row, column, axis, way = (
            border.cells[each, 0],
            border.cells[each, 1],
            border.cells[each, 2],
            border.cells[each, 3],
        )
        own, before = (axis, row, column), (axis, row - axis, column - 1 + axis)
        inner, outer = (before, own) if way > 0 else (own, before)
        still, out = max(border.level[each] - ground[row, column], 0.0), way * velocity[inner]
        wave_speed = math.sqrt(gravity * still)
        border.outflow[each] += (out - border.outflow[each]) * min(duration * wave_speed / border.size, 1.0)
        wave = (out - border.outflow[each]) / max(wave_speed, 1e-9)
        depth[row, column] = still * (1 + min(max(wave, -1.0), 1.0))
        velocity[outer] = border.current[axis]
        flux[outer] = border.current[axis] * still
