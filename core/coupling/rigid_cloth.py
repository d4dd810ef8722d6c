"""Cloth catches, slows and wraps rigid bodies, and pulls on those that it is pinned to.

In a tick the bodies move first. The cloth then takes its substeps against their courses, and each push moves both
sides by their masses. What that adds to a course is handed back, so momentum is kept. The steady part of the pushes
is also lent to the rigid solver for the next tick, and taken off again here: then the ground's friction can answer it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from ..cloth.contact.recoil import NO_RECOIL, Recoil
from ..compute.jit import kernel
from ..compute.vec import length, like, load3, maximum, minimum
from ..domain import Arrays, Span
from ..geometry.runs import starts_of
from ..geometry.surface import norms, sum_by
from ..ports.bodies import Bodies, Pieces, to_world
from .body_courses import ACCELERATION, OFFSET, VELOCITY, Courses, begin_step, end_step, hand_back, place_points
from .carried_pins import CarriedPins

if TYPE_CHECKING:
    from ..cloth.domain import ClothDomain
    from ..rigid.domain import RigidDomain

_FRAME_MARGIN, _TICK_MARGIN = 0.5, 0.1  # m, for what may speed up meanwhile
_LENT_SHARE = 0.3  # of each tick's force goes into the steady part
# A blow is not steady. Lent and taken off again, it would bend the course, and so cost angular momentum.
_STEADY_GROWTH = 50.0  # m/s² by which a push may exceed the steady part, and still count in full
_WAKING = 0.02  # of gravity: a weaker push leaves a body asleep


def couple(rigid: RigidDomain, cloth: ClothDomain) -> BodiesInCloth:
    return BodiesInCloth(rigid, cloth)


class BodiesInCloth:
    """The world's `Coupling`, and the cloth's `Solids`."""

    def __init__(self, rigid: RigidDomain, cloth: ClothDomain) -> None:
        self.rigid, self.cloth = rigid, cloth
        pieces = rigid.setup.pieces
        self._sizes = sizes = np.array([len(piece.vertices) for piece in pieces])
        self._starts = starts_of(sizes)
        turns = Rotation.from_quat(rigid.pieces.orientation, scalar_first=True).as_matrix()
        places = zip(pieces, turns, rigid.pieces.position, strict=True)
        self.points = np.concatenate([np.asarray(piece.vertices, float) @ turn.T + at for piece, turn, at in places])
        self.triangles = np.concatenate([piece.triangles + at for piece, at in zip(pieces, self._starts, strict=False)])
        self.friction = np.repeat(rigid.pieces.friction, sizes)
        self.body = np.full(len(self.points), -1, np.int32)
        self._is_keyed = np.array([piece.keyframed for piece in pieces])

        self._steady = np.zeros((len(pieces), 2, 3))  # N and N m on each body
        self._before: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None  # during a tick: see `_poses`
        self._courses: Courses | None = None
        self._runs = np.empty((0, 3), np.int64)
        self._time = 0.0  # s into the tick
        self._join_cloth()

    def may_meet(self, frame: Span) -> bool:
        if self.cloth.stepper is not self._stepper:
            self._join_cloth()
        if len(self._pins.pieces) or self._is_keyed.any() or self._near(2 * frame.duration, _FRAME_MARGIN).any():
            return True
        self._steady.fill(0)
        return False

    def before_tick(self, tick: Span) -> None:
        self._before = self._poses()
        self._steady[~self.rigid.bodies.awake] = 0
        self.rigid.loads.force[:] += self._steady[:, 0]
        self.rigid.loads.torque[:] += self._steady[:, 1]

    def after_tick(self, tick: Span) -> None:
        courses, bodies, self._before = self._courses, self.rigid.bodies, None
        lent = self._steady.copy()
        self._steady.fill(0)
        if courses is None:
            return
        free = np.flatnonzero(self._inverse_mass > 0)
        body, departure = courses.body[free], courses.departure[free]
        gained = departure[:, VELOCITY : VELOCITY + 2] / tick.duration - departure[:, ACCELERATION:]  # from the cloth
        strength, lent_strength = (
            norms(each[:, 0]) + norms(each[:, 1]) * bodies.radius[body]
            for each in (gained, departure[:, ACCELERATION:])
        )
        is_felt = strength > max(_WAKING * norms(self.rigid.gravity), 1e-9)
        hand_back(courses, free[is_felt | bodies.awake[body]], bodies)
        self.rigid.wake(body[is_felt])

        torque = np.linalg.solve(self._inverse_inertia[free], gained[:, 1, :, None])[..., 0]
        wrench = np.stack([gained[:, 0] * bodies.mass[body, None], torque], axis=1)
        wrench *= np.minimum((lent_strength + _STEADY_GROWTH) / np.maximum(strength, 1e-9), 1)[:, None, None]
        self._steady[body] = (lent[body] + _LENT_SHARE * (wrench - lent[body])) * (strength > 1e-9)[:, None, None]

    def save(self) -> Arrays:
        return {"steady": self._steady.copy()}

    def load(self, state: Arrays) -> None:
        self._steady[:] = state["steady"]

    def begin(self, span: Span) -> None:
        """Before time zero the bodies stand still. Outside ticks they are too far away to matter."""
        bodies, piece_body = self.rigid.bodies, self.rigid.pieces.body
        is_near = np.zeros(len(piece_body), bool)
        if self._before or span.time < 0:
            is_near = self._near(1.5 * span.duration, _TICK_MARGIN) | self._steady.any(axis=(1, 2))[piece_body]
            is_near[self._pins.pieces] = True
        near = np.flatnonzero(is_near)
        body, first, row = np.unique(piece_body[near], return_index=True, return_inverse=True)
        piece_row = np.full(len(piece_body), -1)
        piece_row[near] = row
        self.body = np.repeat(piece_row, self._sizes).astype(np.int32)
        self._runs = np.stack([self._starts[near], self._starts[near + 1], row], axis=1).astype(np.int64)
        self._courses, self._time = None, 0.0
        if not len(near):
            return

        gives_way = self._before is not None
        self._inverse_mass = bodies.inverse_mass[body] * gives_way
        self._inverse_inertia = bodies.inverse_inertia[body] * gives_way
        self._courses = courses = self._courses_of(body, near[first], span.duration)
        courses.departure[:, ACCELERATION] = -self._steady[body, 0] * self._inverse_mass[:, None]
        courses.departure[:, ACCELERATION + 1] = -np.einsum("nij,nj->ni", self._inverse_inertia, self._steady[body, 1])
        self._pins.tie(courses, piece_row, self._inverse_mass, self._inverse_inertia)

    def predict(self, origin: np.ndarray, substep: float, horizon: int, now: np.ndarray, ahead: np.ndarray) -> Recoil:
        courses = self._courses
        if courses is None:
            return NO_RECOIL
        place_points(courses, self._time, 0.0, origin, self._runs, self.points, now)
        place_points(courses, self._time, substep * horizon, origin, self._runs, self.points, ahead)
        count, holds = len(courses.body), self._pins.holds(courses, self._time, substep, horizon, origin)
        motion, centres = np.zeros((count, 6, 3)), np.empty((count, 2, 3))
        recoil = Recoil(motion, centres, self._inverse_mass, self._inverse_inertia, self._pins.ties, holds)
        begin_step(courses, recoil, self._time, substep, origin)
        return recoil

    def absorb(self, recoil: Recoil, substep: float, count: int) -> None:
        if self._courses:
            end_step(self._courses, recoil, substep, count)
        self._time += substep * count

    def burden(self, bodies: np.ndarray) -> float:
        """Cloth without pins gives way, and a sleeping body is held up by something else."""
        cloth, state = self.cloth, self.rigid.bodies
        if not (self._courses and len(bodies) and len(cloth.model.pins.particles)):
            return 0.0
        body = np.setdiff1d(self._courses.body[bodies], self.rigid.pieces.body[self._pins.pieces])
        mass = state.mass[body] * (state.awake[body] & (state.inverse_mass[body] > 0))
        return float(mass.max(initial=0) / cloth.net.mass.mean())

    def push(self, points: np.ndarray, places: np.ndarray, impulses: np.ndarray) -> None:
        if courses := self._courses:
            row, count = self.body[points], len(courses.body)
            (start, end), share = courses.centres, self._time / courses.duration
            centres = start + (end - start) * share + courses.departure[:, OFFSET]
            moment = sum_by(row, np.cross(places - centres[row], impulses), count)
            courses.departure[:, VELOCITY] += sum_by(row, impulses, count) * self._inverse_mass[:, None]
            courses.departure[:, VELOCITY + 1] += np.einsum("nij,nj->ni", self._inverse_inertia, moment)

    def _join_cloth(self) -> None:
        """Again after each tear or seam, which renumbers the particles."""
        self._stepper, self._pins = self.cloth.stepper, CarriedPins(self.cloth)
        groups = self.rigid.setup.piece_bodies
        owner = np.repeat(np.arange(len(self._sizes)) if groups is None else groups, self._sizes)
        carrier = owner[self._starts[self._pins.pieces]]
        self.attachments = [
            (self._pins.particles[carrier == each], np.flatnonzero(owner == each)) for each in set(carrier)
        ]
        self._stepper.contact.add_solids(self)

    def _poses(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each piece, since bodies may split: the rest centre, the centre and the orientation of its body."""
        bodies, body = self.rigid.bodies, self.rigid.pieces.body
        return bodies.rest_centre[body], bodies.centre[body], bodies.orientation[body]

    def _courses_of(self, body: np.ndarray, piece: np.ndarray, duration: float) -> Courses:
        """`piece` names one piece of each body."""
        bodies = self.rigid.bodies
        rest_centre, centre, orientation = (each[piece] for each in self._before or self._poses())
        centres = np.stack([centre, bodies.centre[body]])
        orientations = np.stack([orientation, bodies.orientation[body]])
        orientations[0, (orientations[0] * orientations[1]).sum(axis=1) < 0] *= -1
        moved = bodies.rest_centre[body] - rest_centre
        if moved.any():
            centres[0] += Rotation.from_quat(orientation, scalar_first=True).apply(moved)
        departure = np.zeros((len(body), 6, 3))
        return Courses(body.astype(np.int64), bodies.rest_centre[body], centres, orientations, departure, duration)

    def _near(self, duration: float, margin: float) -> np.ndarray:
        """For each piece, whether it could reach a cloth in that time."""
        cloth, is_near = self.cloth, np.zeros(len(self._sizes), bool)
        ends = np.searchsorted(cloth.net.owner, np.arange(len(cloth.cloths) + 1)).astype(np.int64)
        margin += max(each.settings.thickness for each in cloth.cloths)
        rows, _, velocity = cloth.particles
        _mark_near(rows, velocity, ends, cloth.origin, self.rigid.bodies, self.rigid.pieces, duration, margin, is_near)
        return is_near


@kernel
def _mark_near(
    rows: np.ndarray,
    velocity: np.ndarray,
    ends: np.ndarray,
    origin: np.ndarray,
    bodies: Bodies,
    pieces: Pieces,
    duration: float,
    margin: float,
    is_near: np.ndarray,
) -> None:
    zero = load3(origin, ())
    for cloth in range(len(ends) - 1):
        low = high = load3(rows, ends[cloth])
        for particle in range(ends[cloth], ends[cloth + 1]):
            point, travel = load3(rows, particle), abs(load3(velocity, particle)) * duration
            low, high = minimum(low, point - travel), maximum(high, point + travel)
        for piece in range(len(is_near)):
            body = pieces.body[piece]
            centre = to_world(bodies, body, load3(pieces.centre, piece)) - zero
            speed = length(load3(bodies.velocity, body)) + length(load3(bodies.spin, body)) * bodies.radius[body]
            outside = maximum(maximum(low - centre, centre - high), like(centre, 0))
            is_near[piece] |= length(outside) < pieces.radius[piece] + speed * duration + margin


def warm_up() -> None:
    """A triangle of cloth lies on a body, and is pinned to it."""
    from ..cloth.setup import Cloth, ClothSetup
    from ..rigid.setup import Piece, RigidSetup
    from ..world.setup import Setup
    from ..world.world import World

    corners, faces = np.vstack([np.zeros(3), np.eye(3)]), np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    face, edges = np.arange(3), np.array([[0, 1], [1, 2], [0, 2]])
    patch = Cloth(
        "cloth", corners[1:] * 1.01, edges, face, np.array([0, 3]), face[None], face[:1], np.eye(3)[0], carrier=0
    )
    World(Setup({"rigid": RigidSetup((Piece("body", corners, faces),)), "cloth": ClothSetup((patch,))})).step()
