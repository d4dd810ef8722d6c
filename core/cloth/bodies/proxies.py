"""The solids as cloth sees them: where each piece has gone in the tick, and its surface."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from ...compute.jit import inline, kernel
from ...compute.rotation import compose, load_quat, mat_from_quat, rotate
from ...compute.vec import Vec3, dot, load3, maximum, minimum, vec3
from ...deformable.contact.obstacles import RigidPiece
from ...deformable.contact.surface import arrange_obstacle
from ...geometry.bvh import overlaps, store_box
from ...geometry.runs import starts_of
from ...geometry.surface import norms
from ...ports.bodies import Pieces
from ...ports.solids import Solids, Wheels


class Poses(NamedTuple):
    """Of all bodies at one moment. Bodies may split, so a pose is looked up by piece."""

    body: np.ndarray  # (pieces,)
    rest_centre: np.ndarray  # (bodies, 3) m
    centre: np.ndarray  # (bodies, 3) m
    orientation: np.ndarray  # (bodies, 4)
    radius: np.ndarray  # (bodies,) m
    awake: np.ndarray  # (bodies,) bool

    def of(self, pieces: np.ndarray) -> np.ndarray:
        """(n, 10): the rest centre, the centre and the orientation of their bodies."""
        body = self.body[pieces]
        return np.concatenate([self.rest_centre[body], self.centre[body], self.orientation[body]], axis=1)


def matrix_of(pose: np.ndarray) -> np.ndarray:
    """(4, 4), from the world at time zero, for a row of `Poses.of`."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(pose[6:], scalar_first=True).as_matrix()
    matrix[:3, 3] = pose[3:6] - matrix[:3, :3] @ pose[:3]
    return matrix


class Proxies:
    def __init__(self, solids: Solids) -> None:
        self.solids = solids
        vertices = np.concatenate([np.asarray(each.vertices, float) for each in solids.solids])
        firsts = starts_of([len(each.vertices) for each in solids.solids])[:-1]
        self._own_boxes = np.stack([np.minimum.reduceat(vertices, firsts), np.maximum.reduceat(vertices, firsts)], 1)
        self._wheel_room = {piece: _room_for(wheels, solids, piece) for piece, wheels in solids.wheels.items()}
        self._wheels_before = {piece: wheels.pose.copy() for piece, wheels in solids.wheels.items()}
        self._boxes = np.empty_like(self._own_boxes)  # around each piece's way through the tick
        self._arranged: dict[int, RigidPiece] = {}
        self.before = self.now()  # as the tick began
        self.is_moving = np.zeros(len(firsts), bool)  # for each piece, in this tick
        self.any_moves = False

    def now(self) -> Poses:
        bodies = self.solids.bodies
        return Poses(
            self.solids.pieces.body, bodies.rest_centre, bodies.centre, bodies.orientation, bodies.radius, bodies.awake
        )

    def begin_tick(self) -> None:
        """Call it before the solids move."""
        self.before = Poses(*(each.copy() for each in self.now()))
        self._wheels_before = {piece: wheels.pose.copy() for piece, wheels in self.solids.wheels.items()}

    def pose_wheels(self, fraction: float, runs: np.ndarray, rest: np.ndarray) -> None:
        """A car's run of points ends with those of its wheels. Sets these for that fraction of the tick."""
        for piece, wheels in self.solids.wheels.items():
            for end in runs[runs[:, 2] == self.solids.pieces.body[piece], 1]:
                before = self._wheels_before[piece]
                points = wheels.points(before + (wheels.pose - before) * fraction)
                rest[end - len(points) : end] = points

    def follow(self, is_warming_up: bool) -> None:
        """Call it when they have. Before time zero they stand still."""
        _sweep(self.before, self.now(), self.solids.pieces, self._own_boxes, self._boxes, self.is_moving)
        for piece, room in self._wheel_room.items():
            self._boxes[piece] += [[-room], [room]]
        self.is_moving &= not is_warming_up
        self.any_moves = bool(self.is_moving.any())

    def pieces_in(self, box: np.ndarray) -> np.ndarray:
        found = np.empty(len(self._boxes), np.int64)
        found = found[: _find(self._boxes, box, found)]
        return found[~self.solids.is_gone[found]]

    def piece(self, number: int) -> RigidPiece:
        if number not in self._arranged:
            solid, pieces = self.solids.solids[number], self.solids.pieces
            points = _rest_points(self.solids, number)
            triangles, wheels = np.asarray(solid.triangles), self.solids.wheels.get(number)
            if wheels:
                triangles = np.concatenate([triangles, wheels.triangles() + len(points)])
                points = np.concatenate([points, wheels.rims.reshape(-1, 3)])
            shape = arrange_obstacle(triangles, points, bends=wheels is not None)
            first_body = int(self.solids.first_bodies[number])
            self._arranged[number] = RigidPiece(solid, shape, points, float(pieces.friction[number]), first_body)
        return self._arranged[number]


def _rest_points(solids: Solids, piece: int) -> np.ndarray:
    turn = Rotation.from_quat(solids.pieces.orientation[piece], scalar_first=True)
    return np.asarray(turn.apply(np.array(solids.solids[piece].vertices, float)) + solids.pieces.position[piece])


def _room_for(wheels: Wheels, solids: Solids, piece: int) -> float:
    """How far, in m, they may reach beyond the box of their car's body. They travel by about their radius."""
    body = _rest_points(solids, piece)
    return float(cKDTree(body).query(wheels.hubs)[0].max() + 2 * norms(wheels.rims - wheels.hubs[:, None]).max())


@inline
def _box_at(poses: Poses, pieces: Pieces, own_boxes: np.ndarray, piece: int) -> tuple[Vec3, Vec3]:
    """Around the piece's own box as it is turned, but within its bounding sphere's and its body's."""
    body = poses.body[piece]
    turn, centre, rest = load_quat(poses.orientation, body), load3(poses.centre, body), load3(poses.rest_centre, body)
    whole_turn = compose(turn, load_quat(pieces.orientation, piece))
    low, high = load3(own_boxes, (piece, 0)), load3(own_boxes, (piece, 1))
    middle = centre + rotate(turn, load3(pieces.position, piece) - rest) + rotate(whole_turn, (low + high) * 0.5)
    (x, y, z), half = mat_from_quat(whole_turn), (high - low) * 0.5
    extent = vec3(dot(abs(x), half), dot(abs(y), half), dot(abs(z), half))
    own, radius = centre + rotate(turn, load3(pieces.centre, piece) - rest), pieces.radius[piece]
    return (
        maximum(middle - extent, maximum(own - radius, centre - poses.radius[body])),
        minimum(middle + extent, minimum(own + radius, centre + poses.radius[body])),
    )


@kernel
def _sweep(
    before: Poses, now: Poses, pieces: Pieces, own_boxes: np.ndarray, boxes: np.ndarray, is_moving: np.ndarray
) -> None:
    for piece in range(len(boxes)):
        was, body = before.body[piece], now.body[piece]
        low, high = _box_at(now, pieces, own_boxes, piece)
        is_moving[piece] = before.awake[was] or now.awake[body]
        if is_moving[piece]:
            first_low, first_high = _box_at(before, pieces, own_boxes, piece)
            low, high = minimum(low, first_low), maximum(high, first_high)
            (a, u), (b, v) = load_quat(before.orientation, was), load_quat(now.orientation, body)
            bulge = now.radius[body] * (1 - abs(a * b + dot(u, v)))  # of an arc over its chord: r (1 - cos θ/2)
            start, end = load3(before.centre, was), load3(now.centre, body)
            low = maximum(low - bulge, minimum(start - before.radius[was], end - now.radius[body]))
            high = minimum(high + bulge, maximum(start + before.radius[was], end + now.radius[body]))
        store_box(boxes, piece, low, high)


@kernel
def _find(boxes: np.ndarray, box: np.ndarray, found: np.ndarray) -> int:
    count = 0
    for piece in range(len(boxes)):
        if overlaps(boxes, piece, load3(box, 0), load3(box, 1)):
            found[count] = piece
            count += 1
    return count
