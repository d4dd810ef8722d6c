"""All joints of a world, as one type of constraint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...compute.bound_tasks import empty_closure
from ...domain import Arrays, Span
from ...ports.bodies import DYNAMIC, Bodies, Pieces, rotate_bodies
from ...scene.colliders import Colliders, Interval
from ..collision.detector import Collision
from ..collision.filters import Party
from ..constraints.bound import Islands
from ..setup import Piece
from .anchors import nearest_triangle
from .assembly import connect, describe
from .muscles import Muscles, copy_aims
from .records import Joints
from .setup import End, Joint
from .stepping import KEPT, bind_joints, keep_joints, store_joints, wake_mechanisms


class Breaks(NamedTuple):
    pieces: np.ndarray  # (k, 2); the second may be -1
    points: np.ndarray  # (k, 3) m, in the first's rest frame
    energy: np.ndarray  # (k,) J


class Linkage:
    def __init__(
        self,
        given: Sequence[Joint],
        solids: Sequence[Piece],
        bodies: Bodies,
        pieces: Pieces,
        colliders: Colliders,
        collision: Collision,
    ) -> None:
        self._given, self._bodies, self._pieces = given, bodies, pieces
        self._colliders, self._collision = colliders, collision
        self._ends = np.array([(each.first.piece, each.second.piece) for each in given], np.int64)
        self._anchors = np.array([(each.first.collider, each.second.collider) for each in given], np.int64)
        self._triangles = np.array([[self._triangle(each, end) for end in (each.first, each.second)] for each in given])
        centres = np.where(self._ends[:, 1:] >= 0, pieces.centre[self._ends[:, 1]], [each.position for each in given])
        self._described, self._rows, self._kept = describe(given, centres)
        self._trial, self._mean_spins = self._kept.copy(), np.stack([bodies.spin, bodies.spin])
        self._set_motors = np.array([(each.motor_speed, each.motor_strength) for each in given], float)
        self._motors, self._numbers = self._set_motors.copy(), {each.uid: number for number, each in enumerate(given)}
        uids = np.where(self._ends >= 0, np.array([each.uid for each in solids])[self._ends], self._anchors)
        self._filters = (uids * [[not each.collide] for each in given]).tolist()
        self._muscles = Muscles(given, self._rows)
        self._is_reported = np.zeros(len(given), bool)
        self._closure, self._topology = empty_closure(), b""
        self._connect()

    def begin_tick(self, tick: Span) -> None:
        """Keyed motors change linearly through a frame."""
        keyed = [getattr(each.domains.get("rigid"), "motors", {}) for each in (tick.before, tick.after)]
        if keyed[1]:
            numbers = [self._numbers[uid] for uid in keyed[1]]
            before, after = (np.array([each[uid] for uid in keyed[1]], float) for each in keyed)
            motors = before + (after - before) * (tick.first + tick.last) / 2
            changed = self._ends[numbers][(motors != self._motors[numbers]).any(axis=1)]
            self._bodies.still_time[self._pieces.body[changed[changed >= 0]]] = 0.0
            self._motors[numbers] = motors
        if len(self._muscles.numbers):
            changing = self._ends[self._muscles.aim(tick)]
            self._bodies.still_time[self._pieces.body[changing[changing >= 0]]] = 0.0
            self._connect()
            copy_aims(self._rows, self._tables.joints, self._tables.rows)
        self.ties(0.0)

    def follow_cuts(self, jumps: dict[int, np.ndarray], body_jumps: dict[int, np.ndarray]) -> bool:
        """Carries each mechanism along with an end that has jumped. Takes (4, 4) matrices, by collider and by body."""
        self._connect()
        members, owner, has_moved = self._tables.members, self._colliders.mesh.owner, False
        for mechanism in self._tables.mechanisms:
            ends = members[mechanism["end_dynamic"] : mechanism["end_member"]]
            found = [
                jumps.get(owner[end["triangle"]]) if end["triangle"] >= 0 else body_jumps.get(end["body"])
                for end in ends
            ]
            if found and all(each is not None for each in found):
                jump = np.mean(np.array(found), axis=0)
                chosen = members["body"][mechanism["first_member"] : mechanism["end_dynamic"]]
                rotation = Rotation.from_matrix(jump[:3, :3])
                self._bodies.centre[chosen] = rotation.apply(self._bodies.centre[chosen]) + jump[:3, 3]
                self._mean_spins[KEPT, chosen] = rotation.apply(self._mean_spins[KEPT, chosen])
                rotate_bodies(self._bodies, np.ascontiguousarray(chosen), rotation.as_quat(scalar_first=True)[None])
                has_moved = True
        return has_moved

    def begin_step(self) -> None:
        """Each solve starts from what is kept."""

    def ties(self, duration: float) -> np.ndarray:
        self._connect()
        wake_mechanisms(
            self._tables.mechanisms,
            self._tables.members,
            self._tables.joints,
            self._kept,
            self._bodies,
            self._colliders.mesh,
        )
        return self._ties

    def bind(self, islands: Islands, step: Interval) -> tuple[int, int]:
        task = bind_joints(self._tables, islands, self._bodies, self._colliders.mesh, step, self._closure)
        return task, self._closure.ctypes.data

    def end_solve(self, delta_rotation: np.ndarray, is_turned: np.ndarray) -> None:
        store_joints(self._tables, delta_rotation, is_turned)

    def contacts(self, chosen: np.ndarray) -> None:
        return None

    def keep(self, root: np.ndarray) -> None:
        if keep_joints(self._tables, root):
            self._filter_collisions()

    def wrenches(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What the joints last did to their ends: pieces, points in the rest frame, and (k, 2, 3) N and N m."""
        on_second = np.stack([self._kept["force"], self._kept["torque"]], axis=1)
        acts = (self._ends >= 0) & ~self.is_broken()[:, None]
        return self._ends[acts], self._described["points"][acts], np.stack([-on_second, on_second], axis=1)[acts]

    def is_broken(self) -> np.ndarray:
        return np.asarray(self._kept["is_broken"] != 0)

    def take_breaks(self) -> Breaks:
        """Those since the last call."""
        fresh, self._is_reported = self.is_broken() & ~self._is_reported, self.is_broken()
        ends, points = self._ends[fresh], self._described["points"][fresh]
        is_swapped = ends[:, 1:] >= 0
        pieces, points = np.where(is_swapped, ends[:, ::-1], ends), np.where(is_swapped, points[:, 1], points[:, 0])
        return Breaks(pieces, points, self._kept["break_energy"][fresh])

    def save(self) -> Arrays:
        states, spins = self._kept.view(np.int64).copy(), self._mean_spins[KEPT].copy()
        return {"joint_states": states, "joint_spins": spins, "joint_motors": self._motors.copy()}

    def load(self, state: Arrays) -> None:
        self._kept.view(np.int64)[:], self._mean_spins[KEPT] = state["joint_states"], state["joint_spins"]
        self._motors[:], self._is_reported = state["joint_motors"], self.is_broken()
        self._filter_collisions()

    def _triangle(self, joint: Joint, end: End) -> int:
        """A collider that stands still is the world."""
        colliders = self._colliders
        is_chosen = (colliders.uids == end.collider) & (np.arange(len(colliders.uids)) >= colliders.first_moving)
        if not (end.collider and is_chosen.any()):
            return -1
        is_far = end is joint.second and joint.far_end is not None and joint.kind in ("SPRING", "ROPE")
        return nearest_triangle(colliders.mesh, is_chosen, np.array(joint.far_end if is_far else joint.position, float))

    def _filter_collisions(self) -> None:
        """Only joined bodies pass through each other: not the chunks that have broken off them."""
        bodies = np.where(self._ends >= 0, self._pieces.body[self._ends], -1).tolist()
        ends = zip(self._filters, bodies, self.is_broken(), strict=True)
        pairs = [(Party(a, first), Party(b, second)) for (a, b), (first, second), is_broken in ends if not is_broken]
        self._collision.ignore([(a, b) for a, b in pairs if a.uid and b.uid and a.uid != b.uid])

    def _connect(self) -> None:
        bodies = np.where(self._ends >= 0, self._pieces.body[self._ends], -1)
        is_dynamic = (bodies >= 0) & (self._bodies.mode[bodies] == DYNAMIC)
        masses = self._bodies.mass[bodies] * (bodies >= 0)  # they change when a body splits
        topology = bodies.tobytes() + masses.tobytes() + is_dynamic.tobytes() + self._kept["is_broken"].tobytes()
        if topology == self._topology:
            return
        self._filter_collisions()
        acts = is_dynamic.any(axis=1) & (bodies[:, 0] != bodies[:, 1]) & ~self.is_broken()
        mechanisms, members, joints, matrix = connect(
            self._described[acts],
            bodies[acts],
            is_dynamic[acts],
            self._triangles[acts],
            self._bodies.mass,
            [j.name for j in self._given],
        )
        self._topology, self._ties = topology, bodies[acts].astype(np.int32)
        self._tables = Joints(
            mechanisms,
            members,
            joints,
            self._rows[joints["number"]],
            matrix,
            impulses=np.zeros((len(matrix.size), 6)),
            memory=np.zeros((len(matrix.size), 6, 2)),
            first_mechanism=np.full(len(self._bodies.mode), -1, np.int64),
            kept=self._kept,
            trial=self._trial,
            mean_spins=self._mean_spins,
            motors=self._motors,
        )
