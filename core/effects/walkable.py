"""A navigation surface over time: square cells on which an agent's centre may stand."""

from dataclasses import dataclass

import numpy as np

from ..geometry.runs import owners_of, rows_of, starts_of
from ..geometry.surface import components, norms, sum_by

_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


@dataclass(frozen=True)
class Walkable:
    """Cells lie on one grid, several above one another if need be. Two that are side by side join within `step`."""

    cell_size: float  # m
    step: float  # m
    centres: np.ndarray  # (k, 3) m
    start: np.ndarray  # (k,) s from which each is there
    end: np.ndarray  # (k,) s until which; may be infinite

    def corners(self) -> np.ndarray:
        """(k, 4, 3)."""
        return self.centres[:, None] + np.pad(_CORNERS - 0.5, ((0, 0), (0, 1))) * self.cell_size

    def at(self, time: float) -> "Walkable":
        there = (self.start <= time) & (time < self.end)
        return Walkable(self.cell_size, self.step, self.centres[there], self.start[there], self.end[there])

    def mesh(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """Vertices and quads. Cells share vertices where the agent can cross between them."""
        now = self.at(time)
        (x, east), (y, north) = now._neighbours()
        first = np.concatenate([4 * x + 1, 4 * x + 2, 4 * y + 3, 4 * y + 2])
        second = np.concatenate([4 * east, 4 * east + 3, 4 * north, 4 * north + 1])
        labels = components(4 * len(now.centres), first, second)
        counts = np.bincount(labels)
        return sum_by(labels, now.corners().reshape(-1, 3), len(counts)) / counts[:, None], labels.reshape(-1, 4)

    def has_route(self, time: float, origin: np.ndarray, goal: np.ndarray) -> bool:
        """False also if either end is not on the surface."""
        now = self.at(time)
        if not len(now.centres):
            return False
        regions = components(len(now.centres), *np.concatenate(now._neighbours(), axis=1))
        distances = np.array([norms(now.centres - end) for end in (origin, goal)])
        first, second = regions[distances.argmin(axis=1)]
        return bool(first == second and distances.min(axis=1).max() <= self.cell_size + self.step)

    def _neighbours(self) -> list[np.ndarray]:
        """(2, n) pairs of cells that join along X, and along Y."""
        grid = np.floor(self.centres[:, :2] / self.cell_size).astype(np.int64)
        keys, heights = grid @ (1 << 32, 1), self.centres[:, 2]
        pairs = (in_next_column(keys, keys + offset) for offset in (1 << 32, 1))
        return [each[:, np.abs(heights[each[0]] - heights[each[1]]) <= self.step] for each in pairs]


def in_next_column(columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(2, n): each item with every item whose column is the one that it wants."""
    order = np.argsort(columns, kind="stable")
    first, end = np.searchsorted(columns[order], wanted), np.searchsorted(columns[order], wanted, "right")
    return np.stack([owners_of(starts_of(end - first)), order[rows_of(first, end - first)]])
