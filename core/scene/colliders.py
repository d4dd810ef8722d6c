"""The meshes that follow their own animation, merged into one triangle soup that every domain queries."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel
from ..compute.vec import Vec3, length, lerp, load3, maximum, minimum, store3
from ..geometry.bvh import Bvh, build_bvh, join_bvhs, load_box, refit, store_box, triangle_boxes
from ..geometry.triangle import Corners
from .collider import Collider
from .ticks import ticks_in
from .trajectory import MOST_POINT_SAMPLES, Trajectory, rotations_between, screw

_STEP_ANGLE = 0.02  # rad between two knots of a rigid collider: a chord is then 1/20,000 of the radius off its arc
_MOST_STEPS = 256

# How one collider moves in this frame.
TRACK = np.dtype(
    [
        ("steps", np.int64),  # straight pieces of equal duration
        ("first_knot", np.int64),  # its first row of `knots`, less its first vertex if it deforms
        ("stride", np.int64),  # rows a knot: its vertices, or for a rigid one the three axes and the origin
        ("travel", np.float64),  # m: the longest distance that one of its vertices goes; 0 while it stands still
        ("turn", np.float64),  # rad that a rigid one rotates through
        ("is_rigid", np.bool_),
        ("is_cut", np.bool_),  # it has jumped to `start` as the frame began
    ],
    align=True,
)


class ColliderMesh(NamedTuple):
    """Within a frame each vertex goes from `start` to `end`, along the path that `vertex_at` gives."""

    start: np.ndarray  # (n, 3) float64
    end: np.ndarray  # (n, 3) float64
    triangles: np.ndarray  # (t, 3) int32
    owner: np.ndarray  # (t,) int32: the collider's number
    friction: np.ndarray  # (colliders,) float64
    restitution: np.ndarray  # (colliders,) float64
    tree: Bvh  # of the triangles, swept over the frame
    rest: np.ndarray  # (n, 3) float64, at time zero
    vertex_owner: np.ndarray  # (n,) int32
    tracks: np.ndarray  # (colliders,) TRACK
    knots: np.ndarray  # (rows, 3) float64


class Interval(NamedTuple):
    """A tick, as kernels see it."""

    first: float  # the fractions of the frame at which it begins
    last: float  # and ends
    duration: float  # s


class Colliders:
    """Still colliders come first in `members` and in all arrays, so the moving part is one slice.

    All groups share one of these, from several threads: a domain only reads it.
    """

    def __init__(self, colliders: Sequence[Collider]) -> None:
        self.members = members = sorted(colliders, key=lambda each: each.moves)
        self.vertex_starts = np.cumsum([0, *(len(each.vertices) for each in members)], dtype=np.int64)
        self.triangle_starts = np.cumsum([0, *(len(each.triangles) for each in members)], dtype=np.int64)
        self.first_moving = still = sum(not each.moves for each in members)
        self.first_moving_vertex = int(self.vertex_starts[still])
        self.first_moving_triangle = int(self.triangle_starts[still])
        self.uids = np.array([each.uid for each in members], np.int64)

        vertices = np.concatenate([np.empty((0, 3)), *(each.vertices for each in members)])
        shifted = (each.triangles + start for each, start in zip(members, self.vertex_starts, strict=False))
        triangles = np.concatenate([np.empty((0, 3), int), *shifted]).astype(np.int32)
        # One tree for each moving collider, so that a tree stays tight however far they part.
        trees = [
            build_bvh(part) for part in np.split(triangle_boxes(triangles, vertices), self.triangle_starts[still:-1])
        ]
        self._first_moving_node = len(trees[0].links)
        numbers = np.arange(len(members), dtype=np.int32)
        tracks, knot_rows = self._lay_out_tracks()
        self.mesh = ColliderMesh(
            start=vertices.copy(),
            end=vertices.copy(),
            triangles=triangles,
            owner=np.repeat(numbers, np.diff(self.triangle_starts)),
            friction=np.array([each.friction for each in members], float),
            restitution=np.array([each.restitution for each in members], float),
            tree=join_bvhs(trees),
            rest=vertices,
            vertex_owner=np.repeat(numbers, np.diff(self.vertex_starts)),
            tracks=tracks,
            knots=np.empty((knot_rows, 3)),
        )
        self._steps, self._angles, self._cuts = (tracks[name] for name in ("steps", "turn", "is_cut"))
        self._knot_rows = {number: self._own_knots(number) for number in range(still, len(members))}
        self.boxes = np.zeros((len(members), 2, 3))  # around all that each sweeps in this frame
        self.stirred = np.empty((0, 2, 3))  # around each that moves in this frame, and each place left by a cut
        self._vertex_boxes = np.empty((len(vertices), 2, 3), np.float32)
        _sweep(self.mesh, self.vertex_starts, self.triangle_starts, numbers, self._vertex_boxes, self.boxes)
        self._key_starts = self._first_keys(np.diff(self.triangle_starts))
        self._vertex_key_starts = self._first_keys(np.diff(self.vertex_starts))

    def advance(self, before: Sequence[Trajectory], after: Sequence[Trajectory], duration: float) -> None:
        """Takes the moving colliders' trajectories: those of the last frame, and of the one that now begins."""
        tracks, left = self.mesh.tracks, []
        if not after:
            return
        for number, (last, trajectory) in enumerate(zip(before, after, strict=True), self.first_moving):
            collider, knots, angle = self.members[number], trajectory.knots(last.end), 0.0
            if trajectory.cut:
                points = _placed(collider.vertices, last.end) if collider.is_rigid else last.end
                left.append((points.min(axis=0), points.max(axis=0)))
            if collider.is_rigid:
                knots, angle = _along_arcs(knots, ticks_in(duration))
                knots = knots[:, :3].swapaxes(1, 2)
            self._knot_rows[number][: len(knots)] = knots
            self._steps[number], self._angles[number], self._cuts[number] = len(knots) - 1, angle, bool(trajectory.cut)
        self._sweep_moving()
        self.stirred = self.boxes[(tracks["travel"] > 0) | self._cuts]
        if left:
            self.stirred = np.concatenate([self.stirred, left])

    def rewind(self, duration: float) -> None:
        """Stands every collider where it is at time zero."""
        moving = self.members[self.first_moving :]
        trajectories = [Trajectory.to(np.eye(4) if each.is_rigid else each.vertices) for each in moving]
        self.advance(trajectories, trajectories, duration)

    def keys_of(self, triangles: np.ndarray) -> np.ndarray:
        """Names for triangles that stay the same when other objects come and go, for a domain's saved state."""
        owner = self.mesh.owner[triangles]
        return np.asarray(self._key_starts[owner] + triangles - self.triangle_starts[owner])

    def vertex_keys(self, vertices: np.ndarray) -> np.ndarray:
        """Likewise, for vertices."""
        owner = self.mesh.vertex_owner[vertices]
        return np.asarray(self._vertex_key_starts[owner] + vertices - self.vertex_starts[owner])

    def triangles_of(self, keys: np.ndarray) -> np.ndarray:
        """The reverse of `keys_of`, with -1 for triangles that are gone."""
        if not self.members:
            return np.full(len(keys), -1)
        order = np.argsort(self._key_starts, kind="stable")
        owner = order[np.searchsorted(self._key_starts[order], keys, "right") - 1]
        place = keys - self._key_starts[owner]
        return np.where(
            (place >= 0) & (place < np.diff(self.triangle_starts)[owner]), self.triangle_starts[owner] + place, -1
        )

    def _first_keys(self, counts: np.ndarray) -> np.ndarray:
        """The uid in the high word; in the low one, the item's number among those of that uid."""
        counted: dict[int, int] = {}
        keys = []
        for each, count in zip(self.members, counts.tolist(), strict=True):
            keys.append((each.uid << 32) + counted.get(each.uid, 0))
            counted[each.uid] = counted.get(each.uid, 0) + count
        return np.array(keys, np.int64)

    def _lay_out_tracks(self) -> tuple[np.ndarray, int]:
        """With the number of rows that their knots may need."""
        tracks, rows = np.zeros(len(self.members), TRACK), 0
        for number, each in list(enumerate(self.members))[self.first_moving :]:
            track = tracks[number]
            track["is_rigid"], track["stride"] = each.is_rigid, 4 if each.is_rigid else len(each.vertices)
            track["first_knot"] = rows - (0 if each.is_rigid else self.vertex_starts[number])
            rows += track["stride"] * (1 + (_MOST_STEPS if each.is_rigid else MOST_POINT_SAMPLES))
        return tracks, int(rows)

    def _own_knots(self, number: int) -> np.ndarray:
        """(knots, rows a knot, 3): its part of the mesh's."""
        track = self.mesh.tracks[number]
        first, count = (0, _MOST_STEPS) if track["is_rigid"] else (self.vertex_starts[number], MOST_POINT_SAMPLES)
        return self.mesh.knots[track["first_knot"] + first :][: (count + 1) * track["stride"]].reshape(count + 1, -1, 3)

    def _sweep_moving(self) -> None:
        moving = np.arange(self.first_moving, len(self.members), dtype=np.int32)
        _sweep(self.mesh, self.vertex_starts, self.triangle_starts, moving, self._vertex_boxes, self.boxes)
        refit(self.mesh.tree, self._first_moving_node)


def _placed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def _along_arcs(matrices: np.ndarray, ticks: int) -> tuple[np.ndarray, float]:
    """The same motion in steps so short that they can be straight, and the angle that it turns through."""
    if not np.count_nonzero(matrices[:, :3, :3] != matrices[0, :3, :3]):
        return matrices, 0.0
    angles = np.linalg.norm(rotations_between(matrices[:-1], matrices[1:]), axis=1)
    whole = ticks // math.gcd(ticks, len(angles))  # so that each tick ends on a knot
    parts = min(whole * math.ceil(angles.max() / _STEP_ANGLE / whole), _MOST_STEPS // len(angles))
    if parts > 1:
        between = screw(matrices[:-1], matrices[1:], np.arange(parts) / parts)
        between[:, 0] = matrices[:-1]
        matrices = np.concatenate([between.reshape(-1, 4, 4), matrices[-1:]])
    return matrices, float(angles.sum())


@inline
def _at_knot(mesh: ColliderMesh, vertex: int, knot: int) -> Vec3:
    track = mesh.tracks[mesh.vertex_owner[vertex]]
    row = track.first_knot + knot * track.stride
    if not track.is_rigid:
        return load3(mesh.knots, row + vertex)
    rest, knots = load3(mesh.rest, vertex), mesh.knots
    rotated = load3(knots, row) * rest.x + load3(knots, row + 1) * rest.y + load3(knots, row + 2) * rest.z
    return rotated + load3(knots, row + 3)


@kernel
def _sweep(
    mesh: ColliderMesh,
    vertex_starts: np.ndarray,
    triangle_starts: np.ndarray,
    chosen: np.ndarray,
    vertex_boxes: np.ndarray,
    boxes: np.ndarray,
) -> None:
    """Sets `start`, `end`, the travel and the boxes of the chosen colliders from their knots."""
    for collider in chosen:
        track = mesh.tracks[collider]
        track.travel = 0.0
        for vertex in range(vertex_starts[collider], vertex_starts[collider + 1]):
            low = high = point = _at_knot(mesh, vertex, 0) if track.steps else load3(mesh.rest, vertex)
            store3(mesh.start, vertex, point)
            travel = 0.0
            for knot in range(1, track.steps + 1):
                last, point = point, _at_knot(mesh, vertex, knot)
                low, high, travel = minimum(low, point), maximum(high, point), travel + length(point - last)
            store3(mesh.end, vertex, point)
            store_box(vertex_boxes, vertex, low, high)
            track.travel = max(track.travel, travel)
            if vertex > vertex_starts[collider]:
                low, high = minimum(low, load3(boxes, (collider, 0))), maximum(high, load3(boxes, (collider, 1)))
            store_box(boxes, collider, low, high)
        for triangle in range(triangle_starts[collider], triangle_starts[collider + 1] if track.steps else 0):
            least, most = load_box(vertex_boxes, mesh.triangles[triangle, 0])
            for corner in range(1, 3):
                more_low, more_high = load_box(vertex_boxes, mesh.triangles[triangle, corner])
                least, most = minimum(least, more_low), maximum(most, more_high)
            store_box(mesh.tree.boxes, triangle, least, most)


@inline
def _step_at(steps: int, fraction: float) -> int:
    return max(min(int64(fraction * steps), steps - 1), 0)


@inline
def vertex_at(mesh: ColliderMesh, vertex: int, fraction: float) -> Vec3:
    """At that fraction of the frame."""
    steps = mesh.tracks[mesh.vertex_owner[vertex]].steps
    if steps <= 1:
        return lerp(load3(mesh.start, vertex), load3(mesh.end, vertex), fraction)
    step = _step_at(steps, fraction)
    return lerp(_at_knot(mesh, vertex, step), _at_knot(mesh, vertex, step + 1), fraction * steps - step)


@inline
def corners_at(mesh: ColliderMesh, triangle: int, fraction: float) -> Corners:
    a, b, c = mesh.triangles[triangle, 0], mesh.triangles[triangle, 1], mesh.triangles[triangle, 2]
    return vertex_at(mesh, a, fraction), vertex_at(mesh, b, fraction), vertex_at(mesh, c, fraction)
