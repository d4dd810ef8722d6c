"""Cloth that is already crossed: at the start, or after a pinch that left it no room.

The rows around a crossing form a tangle. Pairs within one tangle may pass through each other, so that it can come
undone, and the smaller side of each crossing is drawn back through. Tangles with obstacles are kept apart from those of
cloth with cloth: layers that one limb has pierced still meet each other.
"""

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.reductions import lowest_bit
from ...compute.threads import parallel_for
from ...compute.vec import cross, dot, load3, normalized
from ...geometry.edges import edge_keys, ends_of_keys
from ...geometry.surface import norms, sum_by, unit
from ...geometry.union_find import label_components
from ..tuning import AGREEMENT, FRONT_BIAS, SHALLOW, UNTHREADING
from .broad import Overlaps
from .pairs import CROSSED, GAP, NORMAL, PairLists, Pairs
from .scene import Sheets
from .surface import Surface
from .tree import Paths
from .waivers import are_let_go, only_snags, tangle_flags


@kernel
def find_crossed_edges(surface: Surface, paths: Paths, overlaps: Overlaps, resolution: float, lists: PairLists) -> None:
    """Lists two pairs for each edge through a triangle: the end behind it, then the end in front, each drawn across."""
    parallel_for(_test_list, len(overlaps.counts), (surface, paths, overlaps, resolution, lists))


@routine
def _test_list(
    task: int, surface: Surface, paths: Paths, overlaps: Overlaps, resolution: float, lists: PairLists
) -> None:
    lists.counts[task] = 0
    for entry in range(overlaps.counts[task]):
        found = overlaps.pairs[task, entry]
        pairs = found[2]
        while pairs:
            bit = lowest_bit(pairs)
            pairs &= pairs - 1
            blade, target = 8 * found[0] + (bit >> 3), 8 * found[1] + (bit & 7)
            for _ in range(2):
                if surface.faces[target >> 3] >> (target & 7) & 1:
                    _test_triangles(surface, paths, blade, target, resolution, lists, task)
                blade, target = target, blade


@inline
def _test_triangles(
    surface: Surface, paths: Paths, blade: int, target: int, resolution: float, lists: PairLists, task: int
) -> None:
    ends, corners = surface.corners[blade >> 3, :, blade & 7], surface.corners[target >> 3, :, target & 7]
    a, b, c = load3(paths.now, corners[0]), load3(paths.now, corners[1]), load3(paths.now, corners[2])
    area = cross(b - a, c - a)
    normal, owned = normalized(area), surface.edges[blade >> 3] >> 3 * (blade & 7) & 7
    while owned:
        corner = lowest_bit(owned)
        owned &= owned - 1
        behind, front = ends[corner], ends[(corner + 1) % 3]
        depth, height = dot(load3(paths.now, behind) - a, normal), dot(load3(paths.now, front) - a, normal)
        if depth > height:
            behind, front, depth, height = front, behind, height, depth
        if not (depth < 0 <= height and height - depth > resolution):
            continue
        start = load3(paths.now, behind)
        point = start + (load3(paths.now, front) - start) * (depth / (depth - height))
        v = dot(cross(point - a, c - a), area) / dot(area, area)
        w = dot(cross(b - a, point - a), area) / dot(area, area)
        apart = min(v, w, 1 - v - w) < 0
        for slot in range(3):
            apart |= paths.safe[corners[slot], 3] == paths.safe[behind, 3]
            apart |= paths.safe[corners[slot], 3] == paths.safe[front, 3]
        for side in range(0 if apart else 2):
            if lists.counts[task] < lists.rows.shape[1]:
                rows, values = lists.rows[task, lists.counts[task]], lists.values[task, lists.counts[task]]
                rows[0], rows[1], rows[2], rows[3] = front if side else behind, corners[0], corners[1], corners[2]
                values[0], values[1], values[2], values[3], values[GAP] = 1, v + w - 1, -v, -w, CROSSED
                across = -normal if side else normal
                values[NORMAL], values[NORMAL + 1], values[NORMAL + 2] = across.x, across.y, across.z
            lists.counts[task] += 1


class Tangles:
    def __init__(self, surface: Surface, paths: Paths, sheets: Sheets) -> None:
        self._sheets = sheets
        self._surface, self._paths, self._labels = surface, paths, paths.ahead[:, 3]
        self._edges: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None  # the cloth's: keys, and both ends
        self.rows = np.empty(0, int)  # in any tangle
        self.has_cloth_in_cloth = False
        self.depenetration = Pairs()

    def update(self, crossed: PairLists | None) -> None:
        """Takes what `find_crossed_edges` listed."""
        waivers = self._paths.waivers
        self._labels[self.rows], waivers[self.rows] = -1 - self.rows, only_snags(waivers[self.rows])
        self.rows, self.has_cloth_in_cloth = self.rows[:0], False
        self.depenetration.clear()
        if crossed is None or not crossed.counts.any():
            return
        self.depenetration.collect(crossed)
        # Each edge is listed once for each of its ends.
        self.depenetration.keep(np.repeat(~are_let_go(waivers, self.depenetration.rows.reshape(-1, 8)), 2))
        if not self.depenetration.count:
            return
        rows, values = self.depenetration.rows.copy(), self.depenetration.values.copy()
        self.rows, on_obstacle = np.unique(rows), rows.max(axis=1) >= self._surface.cloth_rows
        members, tangles = _connected(rows[~on_obstacle])
        self._labels[members], self.has_cloth_in_cloth = tangles, len(members) > 0
        members, tangles = _connected(rows[on_obstacle])
        waivers[members] |= tangle_flags(tangles, members >= self._surface.cloth_rows)
        tangle = np.full(len(rows), -1)  # of each pair with an obstacle
        tangle[on_obstacle] = tangles[np.searchsorted(members, rows[on_obstacle, 0])]
        wrong, grazing = (
            np.concatenate([self._ends_of_cloth(rows), self._ends_of_obstacles(rows)]),
            self._grazing(rows, values),
        )
        is_threaded = self._is_threaded(rows, values, tangle, wrong)
        unthreading = self._unthread(
            rows, values, tangle, np.flatnonzero(is_threaded & (rows[:, 0] < self._surface.cloth_rows))
        )
        wrong, grazing = wrong[~is_threaded[wrong]], grazing[~is_threaded[grazing]]
        # The other ends have lost their contacts too, and would follow into an obstacle.
        right = wrong[rows[wrong, 3] >= self._surface.cloth_rows] ^ 1
        # An end that is only just inside is an ordinary contact, which bears any load: a strap carries a whole dress.
        gaps = self._paths.now[rows[:, 0], 3] + self._paths.now[rows[:, 3], 3]
        depths = -np.einsum("ij,ij->i", self._offsets(rows[wrong], values[wrong]), values[wrong, NORMAL:GAP])
        shallow = wrong[on_obstacle[wrong] & (depths < SHALLOW * gaps[wrong])]
        values[right, GAP], values[shallow, GAP] = gaps[right], gaps[shallow]
        values[np.concatenate([right, grazing]), NORMAL:GAP] *= -1
        self.depenetration.clear()
        for ends in (wrong, right, grazing, unthreading):
            self.depenetration.extend(rows[ends], values[ends])

    def _offsets(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """From where each edge crosses to its end."""
        return np.asarray(np.einsum("ij,ijk->ik", values[:, :NORMAL], self._paths.now[rows, :3]))

    def _is_threaded(self, rows: np.ndarray, values: np.ndarray, tangle: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        """For each pair: whether its tangle runs right round an obstacle, as where a leg sticks through a skirt.

        The ways out then cancel (Volino and Magnenat-Thalmann 2006). Drawn along them, it would only grip the leg.
        """
        on_obstacle = tangle >= 0
        drawn, count = wrong[on_obstacle[wrong] & (rows[wrong, 0] < self._surface.cloth_rows)], tangle.max() + 2
        agreement = norms(sum_by(tangle[drawn], values[drawn, NORMAL:GAP], count))
        return np.asarray((agreement < AGREEMENT * np.bincount(tangle[drawn], minlength=count))[tangle] & on_obstacle)

    def _unthread(self, rows: np.ndarray, values: np.ndarray, tangle: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Draws the cloth through the obstacle, so that their crossing moves to the nearest hem and off it."""
        if not len(ends):
            return ends
        here, there, now, inward = rows[ends, 0], rows[ends ^ 1, 0], self._paths.now[:, :3], self._sheets.hem_distance
        tangle = tangle[ends]
        slopes = (now[there] - now[here]) * (inward[there] - inward[here])[:, None]
        values[ends, NORMAL:GAP] = unit(sum_by(tangle, slopes, tangle.max() + 1))[tangle]
        values[ends, GAP] = CROSSED * UNTHREADING
        return ends[values[ends, NORMAL:GAP].any(axis=1)]

    def _ends_of_cloth(self, rows: np.ndarray) -> np.ndarray:
        """Cuts the cloth along its crossed edges, and picks the end of each that is left in the smaller piece.

        Between two layers it picks the ends of the higher that are behind the lower, and none of the lower.
        """
        count = self._surface.cloth_rows
        chosen = 2 * np.flatnonzero(rows[::2, 0] < count)
        behind, front = rows[chosen, 0], rows[chosen + 1, 0]
        if self._edges is None:
            corners = self._surface.corners[: 8 * self._surface.cloth_branches]
            keys = np.unique(edge_keys(corners, np.roll(corners, 1, axis=1)))
            self._edges = keys, *ends_of_keys(keys)
        keys, edge, times = np.unique(edge_keys(behind, front), return_inverse=True, return_counts=True)
        cut, ends = np.searchsorted(self._edges[0], keys[times % 2 == 1]), self._edges[2].copy()
        ends[cut] = self._edges[1][cut]  # a cut edge leads nowhere
        piece = label_components(count, self._edges[1], ends)
        sizes = np.bincount(piece)
        bias = np.where(rows[chosen, 1] < count, 1, FRONT_BIAS)
        front_is_wrong = bias * sizes[piece[front]] < sizes[piece[behind]]
        target = np.where(rows[chosen, 1] < count, rows[chosen, 1], behind)
        above = self._sheets.layer[behind] - self._sheets.layer[target]
        is_known = (above > 0) | ((above == 0) & (piece[behind] != piece[front]) & (times[edge] == 1))
        return (chosen + (front_is_wrong & (above == 0)))[is_known]

    def _ends_of_obstacles(self, rows: np.ndarray) -> np.ndarray:
        """A corner that pokes through cloth has all its edges crossed, and its neighbours only one or two."""
        chosen = np.flatnonzero(rows[:, 0] >= self._surface.cloth_rows)
        _, corner, times = np.unique(rows[chosen, 0], return_inverse=True, return_counts=True)
        crossed = times[corner]
        return chosen[crossed >= crossed[np.arange(len(chosen)) ^ 1] + 2]

    def _grazing(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """An edge of cloth that goes in and out again is lifted by both ends, each off the face nearest to it."""
        keys = edge_keys(rows[::2, 0], rows[1::2, 0])
        _, edge, times = np.unique(keys, return_inverse=True, return_counts=True)
        chosen = np.flatnonzero(np.repeat(times[edge] % 2 == 0, 2) & (rows[:, 0] < self._surface.cloth_rows))
        distance = norms(self._offsets(rows[chosen], values[chosen]))
        chosen = chosen[np.argsort(distance, kind="stable")]
        ends = edge[chosen // 2] * 2 + (rows[chosen, 0] < rows[chosen ^ 1, 0])
        return chosen[np.unique(ends, return_index=True)[1]]


def _connected(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of some crossings, ascending, and a number for each that those which crossings join share."""
    if not len(rows):
        return np.empty(0, int), np.empty(0, int)
    members, local = np.unique(rows, return_inverse=True)
    local = local.reshape(-1, 8)
    return members, label_components(len(members), local[:, :1].repeat(7), local[:, 1:].ravel())
