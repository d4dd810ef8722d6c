"""Joins the links of a net into strands: paths that run as straight as the net allows."""

from typing import NamedTuple

import numpy as np

from ...compute.jit import kernel
from ...compute.vec import dot, load3
from ...geometry.bulk import stable_order
from ..batching import run_starts

# Cosines. In a rope, and where four links meet as among quads, the way on is plain even across a crease.
_SHARPEST_TURN, _SHARPEST_PLAIN_TURN = 0.6, -0.3
_SPLICE = 64  # links on each side of a cut, at most


class Paths(NamedTuple):
    """Every link lies on a path. End 2 k of link k is its first particle, and end 2 k + 1 its second."""

    entries: np.ndarray  # path after path, the end by which each link is entered
    starts: np.ndarray  # (paths + 1,) into `entries`
    onward: np.ndarray  # (2 k,) the end that continues each end through its particle, or -1

    def through(self, chosen: np.ndarray) -> "Paths":
        """The paths whose first link is among the chosen, which has a bool for each link."""
        links = np.diff(self.starts)
        kept = chosen[self.entries[self.starts[:-1]] >> 1]
        return Paths(self.entries[np.repeat(kept, links)], np.append(0, np.cumsum(links[kept])), self.onward)

    def successions(self, ends: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each two chosen links that continue one another: their three particles in a row, and the two links."""
        end = np.flatnonzero((self.onward > np.arange(len(self.onward))) & np.repeat(chosen, 2))
        onward = self.onward[end]
        return ends.ravel()[np.c_[end ^ 1, end, onward ^ 1]], np.c_[end, onward] >> 1


def trace_paths(ends: np.ndarray, kinds: np.ndarray, outward: np.ndarray, is_rope: np.ndarray) -> Paths:
    """`outward` has the unit direction in which the link leaves each end.

    Only links of one kind join, and paths come in the order of their kinds.
    No path visits a particle twice, so a ring is cut, and the cut is spliced by a
    second path that overlaps both ends of the first.
    """
    particle = ends.ravel().astype(np.int64)
    junction = particle * (kinds.max(initial=0) + 1) + np.repeat(kinds, 2)
    order = stable_order(junction)
    onward = np.full(len(particle), -1, np.int64)
    junctions = run_starts(junction[order])
    is_plain = (np.diff(junctions) == 4) | is_rope[order[junctions[:-1]] >> 1]
    _pair_ends(order, junctions, np.where(is_plain, _SHARPEST_PLAIN_TURN, _SHARPEST_TURN), outward, onward)

    # Open paths are walked from a loose end. Rings begin at scattered links, so that their cuts do not line up.
    beginnings = np.concatenate([np.flatnonzero(onward < 0), 2 * np.random.default_rng(0).permutation(len(ends))])
    beginnings = beginnings[stable_order(kinds[beginnings >> 1])]
    entries, starts = np.empty(2 * len(ends), np.int64), np.zeros(2 * len(ends) + 1, np.int64)
    count = _walk(
        particle,
        onward,
        beginnings,
        np.zeros(len(ends), bool),
        np.full(particle.max(initial=0) + 1, -1, np.int64),
        entries,
        starts,
    )
    return Paths(entries[: starts[count]], starts[: count + 1], onward)


@kernel
def _pair_ends(
    order: np.ndarray, starts: np.ndarray, sharpest: np.ndarray, outward: np.ndarray, onward: np.ndarray
) -> None:
    """At each junction, pairs the two ends that are most nearly opposite, then the next two, and so on."""
    for junction in range(len(starts) - 1):
        first = starts[junction]
        last = min(starts[junction + 1], first + 16)  # the hub of a fan is not worth cubic time
        for _ in range((last - first) // 2):
            best, best_a, best_b = sharpest[junction], -1, -1
            for i in range(first, last):
                for j in range(first, i):
                    a, b = order[i], order[j]
                    straightness = -dot(load3(outward, a), load3(outward, b))
                    if onward[a] < 0 and onward[b] < 0 and straightness > best:
                        best, best_a, best_b = straightness, a, b
            if best_a >= 0:
                onward[best_a], onward[best_b] = best_b, best_a


@kernel
def _walk(
    particle: np.ndarray,
    onward: np.ndarray,
    beginnings: np.ndarray,
    used: np.ndarray,
    visited_by: np.ndarray,
    entries: np.ndarray,
    starts: np.ndarray,
) -> int:
    path = filled = 0
    for end in beginnings:
        overlap = 0
        while end >= 0 and not used[end >> 1]:
            for _ in range(overlap):
                end = onward[end] ^ 1
            visited_by[particle[end]], spare = path, 2 * overlap
            while end >= 0 and (spare or not used[end >> 1]) and visited_by[particle[end ^ 1]] != path:
                spare -= used[end >> 1]
                used[end >> 1], visited_by[particle[end ^ 1]] = True, path
                entries[filled] = end
                filled += 1
                end = onward[end ^ 1]
            path += 1
            starts[path] = filled
            overlap = min(_SPLICE, (filled - starts[path - 1]) // 4)
    return path
