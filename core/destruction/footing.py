"""Carries pinned actors along with what they stand on: a collider that moves, an animated anchor, or a body."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..compute.jit import kernel
from ..compute.rotation import compose, load_quat, quat_from_turn, rotate, rotation_between, store_quat
from ..compute.vec import length, load3, store3
from ..domain import Span
from ..fracture.structure import WORLD
from ..geometry.runs import rows_of
from ..geometry.surface import sum_by
from ..ports.bodies import STATIC, Bodies
from ..rigid.domain import RigidDomain
from ..rigid.joints.anchors import carried
from ..scene.colliders import ColliderMesh
from .actors import CARRIED, GROUNDED
from .graph import Graph, by_piece
from .health import Health
from .setup import DestructionInputs, DestructionSetup
from .standing import standing_on
from .tuning import PIN_SLACK

_STILL = -1  # in place of a carrier


class Pins(NamedTuple):
    """One row for each bond to the world. Poses are those at the beginning and the end of the present tick."""

    bond: np.ndarray  # (k,)
    row: np.ndarray  # (b,) of each bond, or -1
    piece: np.ndarray  # (k,): the piece that carries it, or -1
    triangle: np.ndarray  # (k,): that of a moving collider, or -1
    point: np.ndarray  # (2, k, 3) m
    rotation: np.ndarray  # (2, k, 4), since time zero
    duration: np.ndarray  # (1,) s between the two


class Footing:
    def __init__(self, setup: DestructionSetup, graph: Graph, health: Health, rigid: RigidDomain) -> None:
        self._setup, self._graph, self._health, self._rigid = setup, graph, health, rigid
        bond, colliders, count = np.flatnonzero(graph.ends[:, 1] == WORLD), rigid.colliders, len(graph.mass)
        self._chunk, is_anchored = graph.ends[bond, 0], setup.bonds.anchored[bond]
        self._rest, self._size = graph.face_centre[bond], np.cbrt(graph.volume[self._chunk])
        piece = by_piece(setup, count, lambda each: -1 if each.carriers is None else each.carriers, -1)[self._chunk]
        anchor = by_piece(setup, count, lambda each: -1 if each.anchors is None else each.anchors, -1)[self._chunk]
        self._anchor = np.where(is_anchored, anchor, -1)
        self._breakable = by_piece(setup, count, lambda each: each.uid, 0)[self._chunk]

        triangle, mesh = np.full(len(bond), -1, np.int64), colliders.mesh
        self.is_ground = np.zeros(len(colliders.members), bool)  # by collider: some pin stands on it
        if colliders.first_moving < len(colliders.members) or (self._anchor >= 0).any():
            triangle = standing_on(self._rest, self._size, mesh.rest, mesh.triangles)
            self.is_ground[mesh.owner[triangle[triangle >= 0]]] = True
            triangle[(triangle < colliders.first_moving_triangle) | is_anchored | (piece >= 0)] = -1
        row = np.full(len(graph.ends), -1, np.int64)
        row[bond] = np.arange(len(bond))
        poses = np.stack([self._rest, self._rest]), np.tile([1.0, 0.0, 0.0, 0.0], (2, len(bond), 1))
        self.pins = Pins(bond, row, piece.astype(np.int64), triangle, *poses, np.ones(1))
        # A number for each thing that carries pins.
        self._collider = np.append(mesh.owner, _STILL)[triangle]
        self._carrier = np.where(self._anchor >= 0, len(colliders.members) + self._anchor, self._collider)
        self.moves = bool((self._carrier != _STILL).any())

    def by_body(self) -> np.ndarray:
        """LOOSE, GROUNDED or CARRIED."""
        rigid, pins = self._rigid, self.pins
        footing = (rigid.bodies.mode == STATIC).astype(np.int8) * np.int8(GROUNDED)
        footing[rigid.pieces.body[pins.piece[pins.piece >= 0]]] = CARRIED
        return footing

    def follow(self, tick: Span) -> np.ndarray:
        """Gives each static actor the motion of the carrier that holds most of it.

        Returns the bonds that this tears.
        """
        pins, rigid, graph = self.pins, self._rigid, self._graph
        pins.duration[0] = tick.duration
        for end, fraction in enumerate((tick.first, tick.last)):
            _pose_on_triangles(
                rigid.colliders.mesh, pins.triangle, self._rest, float(fraction), pins.point[end], pins.rotation[end]
            )
            self._pose_on_anchors(tick, fraction, end)
        body = rigid.pieces.body[self._chunk]
        rows = np.flatnonzero((self._health.left[pins.bond] > 0) & (rigid.bodies.mode[body] == STATIC))
        if not len(rows):
            return rows
        _, firsts, which = np.unique(body[rows].astype(np.int64) << 32 | self._carrier[rows] + 1, True, True)
        leaders = rows[firsts[np.argsort(-np.bincount(which, graph.area[pins.bond[rows]]), kind="stable")]]
        leaders = leaders[np.unique(body[leaders], return_index=True)[1]]
        has_jumped = np.append(rigid.colliders.mesh.tracks["is_cut"], False)[self._collider] & (tick.first == 0)
        misses = np.zeros(len(body))
        _follow(rigid.bodies, body, pins, self._rest, leaders, has_jumped, rows, misses)
        if has_jumped[leaders].any():
            rigid.teleported(body[leaders[has_jumped[leaders]]])
        return self._torn(np.flatnonzero(misses > PIN_SLACK * self._size))

    def _torn(self, rows: np.ndarray) -> np.ndarray:
        """The bonds that break when these pins are overstretched: a pin itself, or those around an anchor's chunks."""
        graph, bonds = self._graph, self.pins.bond[rows]
        is_anchored = self._setup.bonds.anchored[bonds]
        taken = self._chunk[rows[is_anchored]]
        links = graph.links[rows_of(graph.link_starts[taken], np.diff(graph.link_starts)[taken])]
        stays = np.isin(graph.ends[links], taken).all(axis=1) | self._setup.bonds.anchored[links]
        return np.concatenate([bonds[~is_anchored], links[~stays]])

    def _pose_on_anchors(self, tick: Span, fraction: float, end: int) -> None:
        for uid in np.unique(self._breakable[self._anchor >= 0]).tolist():
            rows = np.flatnonzero((self._breakable == uid) & (self._anchor >= 0))
            frames = (each.domains.get("destruction", DestructionInputs()) for each in (tick.before, tick.after))
            before, after = (each.directions[uid].anchors[self._anchor[rows]] for each in frames)
            places = [
                np.einsum("kij,kj->ki", each[:, :3, :3], self._rest[rows]) + each[:, :3, 3] for each in (before, after)
            ]
            first, last = (Rotation.from_matrix(each[:, :3, :3]) for each in (before, after))
            rotation = Rotation.from_rotvec((last * first.inv()).as_rotvec() * fraction) * first
            # They rotate as one about their middle. Interpolating each along its own chord would shrink the set.
            middles = [_means(each, self._anchor[rows]) for each in (self._rest[rows], *places)]
            arms = rotation.apply(self._rest[rows] - middles[0])
            self.pins.point[end, rows] = middles[1] + (middles[2] - middles[1]) * fraction + arms
            self.pins.rotation[end, rows] = rotation.as_quat(scalar_first=True)


def _means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.asarray(sum_by(labels, points, labels.max() + 1)[labels] / np.bincount(labels)[labels, None])


@kernel
def _pose_on_triangles(
    mesh: ColliderMesh,
    triangles: np.ndarray,
    rest: np.ndarray,
    fraction: float,
    points: np.ndarray,
    rotations: np.ndarray,
) -> None:
    for pin, triangle in enumerate(triangles):
        if triangle >= 0:
            point, rotation = carried(mesh, triangle, load3(rest, pin), fraction)
            store3(points, pin, point)
            store_quat(rotations, pin, rotation)


@kernel
def _follow(
    bodies: Bodies, body_of: np.ndarray, pins: Pins, rest: np.ndarray, leaders: np.ndarray, has_jumped: np.ndarray,
    rows: np.ndarray, misses: np.ndarray,
) -> None:  # fmt: skip
    """Also finds by how far each of the rows will miss its carrier."""
    dt = pins.duration[0]
    for pin in leaders:
        body = body_of[pin]
        arm = load3(bodies.rest_centre, body) - load3(rest, pin)
        if has_jumped[pin]:
            store3(bodies.centre, body, load3(pins.point[0], pin) + rotate(load_quat(pins.rotation[0], pin), arm))
            store_quat(bodies.orientation, body, load_quat(pins.rotation[0], pin))
        rotation = load_quat(pins.rotation[1], pin)
        delta_position = load3(pins.point[1], pin) + rotate(rotation, arm) - load3(bodies.centre, body)
        delta_rotation = rotation_between(load_quat(bodies.orientation, body), rotation)
        bodies.awake[body] = (
            length(delta_position) + length(delta_rotation) * bodies.radius[body] > 1e-9 * bodies.radius[body]
        )
        store3(bodies.velocity, body, delta_position * (bodies.awake[body] / dt))
        store3(bodies.spin, body, delta_rotation * (bodies.awake[body] / dt))
    for pin in rows:
        body = body_of[pin]
        rotation = compose(quat_from_turn(load3(bodies.spin, body) * dt), load_quat(bodies.orientation, body))
        centre = load3(bodies.centre, body) + load3(bodies.velocity, body) * dt
        misses[pin] = length(
            centre + rotate(rotation, load3(rest, pin) - load3(bodies.rest_centre, body)) - load3(pins.point[1], pin)
        )
