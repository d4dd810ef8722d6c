"""Lists of pairs that must keep a gap: n · Σ wᵢ xᵢ ≥ gap."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel
from ...compute.vec import Vec3, load3, vec3
from .tree import CHANGED

# The columns of a pair's values: four weights, the normal, and the gap in metres.
NORMAL, GAP = 4, 7
CROSSED = -1.0  # in place of a gap: the pair is crossed, and is drawn gently along its normal. A multiple, harder


class PairLists(NamedTuple):
    """One list for each task."""

    rows: np.ndarray  # (tasks, room, 4) int32
    values: np.ndarray  # (tasks, room, 8) float32
    counts: np.ndarray  # (tasks,) int64; above the room if they did not fit


def pair_lists(tasks: int, room: int) -> PairLists:
    shape = (tasks, room)
    return PairLists(np.empty((*shape, 4), np.int32), np.empty((*shape, 8), np.float32), np.zeros(tasks, np.int64))


class Pairs:
    """One list, which grows."""

    def __init__(self) -> None:
        self._rows, self._values, self.count = np.empty((0, 4), np.int32), np.empty((0, 8), np.float32), 0

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: self.count]

    @property
    def values(self) -> np.ndarray:
        return self._values[: self.count]

    def clear(self) -> None:
        self.count = 0

    def extend(self, rows: np.ndarray, values: np.ndarray) -> None:
        self._reserve(len(rows))
        self._rows[self.count : self.count + len(rows)] = rows
        self._values[self.count : self.count + len(rows)] = values
        self.count += len(rows)

    def collect(self, lists: PairLists) -> None:
        self._reserve(int(lists.counts.sum()))
        self.count = _collect(lists, self._rows, self._values, self.count)

    def renew(self, lists: PairLists, marks: np.ndarray) -> None:
        """Replaces the pairs that have a changed row by those among the lists that have one."""
        kept = self.count = _keep(self._rows, self._values, 0, self.count, marks, False)
        self.collect(lists)
        self.count = _keep(self._rows, self._values, kept, self.count, marks, True)

    def keep(self, chosen: np.ndarray) -> None:
        rows, values = self.rows[chosen], self.values[chosen]
        self.clear()
        self.extend(rows, values)

    def _reserve(self, more: int) -> None:
        if self.count + more > len(self._rows):
            room = 2 * (self.count + more)
            rows, values = np.empty((room, 4), np.int32), np.empty((room, 8), np.float32)
            rows[: self.count], values[: self.count] = self.rows, self.values
            self._rows, self._values = rows, values


@inline
def normal_of(values: np.ndarray, pair: int) -> Vec3:
    return vec3(values[pair, NORMAL], values[pair, NORMAL + 1], values[pair, NORMAL + 2])


@inline
def offset_of(rows: np.ndarray, values: np.ndarray, pair: int, positions: np.ndarray) -> Vec3:
    """Σ wᵢ xᵢ, summed over differences so that little is lost far from the origin."""
    first = load3(positions, rows[pair, 0])
    total = first * 0.0
    for slot in range(1, 4):
        total += (load3(positions, rows[pair, slot]) - first) * values[pair, slot]
    return total


@inline
def copy_pair(
    rows: np.ndarray, values: np.ndarray, source: int, to_rows: np.ndarray, to_values: np.ndarray, to: int
) -> None:
    for column in range(4):
        to_rows[np.uint64(to), column] = rows[np.uint64(source), column]
    for column in range(8):
        to_values[np.uint64(to), column] = values[np.uint64(source), column]


@kernel
def _collect(lists: PairLists, rows: np.ndarray, values: np.ndarray, count: int) -> int:
    for task in range(len(lists.counts)):
        for pair in range(lists.counts[task]):
            copy_pair(lists.rows[task], lists.values[task], pair, rows, values, count)
            count += 1
    return count


@kernel
def _keep(rows: np.ndarray, values: np.ndarray, first: int, end: int, marks: np.ndarray, changed: bool) -> int:
    count = first
    for pair in range(first, end):
        found = 0
        for slot in range(4):
            found |= marks[min(rows[pair, slot], len(marks) - 1)] & CHANGED  # the last mark stands for obstacles
        if (found != 0) == changed:
            copy_pair(rows, values, pair, rows, values, count)
            count += 1
    return count
