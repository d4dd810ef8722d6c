"""The rigid bodies of a shot, and the hooks by which other domains act on them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..domain import Arrays, Span, Surroundings
from ..errors import DivergedError
from .assembly import assemble
from .batches import BATCHES, LISTED, make_plan, plan_batches
from .bodies import FIXED, FREE, Contacts, Loads
from .bracing import brace
from .collision import Collision
from .grouping import split_bodies, unused_bodies, weigh
from ..colliders import Interval
from .motion import follow_keys, move_bodies, pose_pieces
from .queries import Scene
from .report import empty_contacts, list_contacts, list_rams
from .sleep import make_rest, settle, wake_islands
from .solver import Stepping, make_work, solve_tick
from .strikes import find_struck
from .substeps import substep_rate
from .surfacing import Surfacing

if TYPE_CHECKING:
    from .setup import RigidSetup

MOST_ATTEMPTS = 6  # to solve one tick
_MOST_KNOCK_ONS = 2


class RigidDomain:
    """Other domains append their hooks to three lists.

    `before_tick` hooks add to `loads`, change velocities and split bodies.
    `after_solve` hooks see the tick's contacts while the bodies still have the state in which they began it. If one
    splits a body or returns True, the tick is solved again, with the same loads; `attempt` counts from 0.
    `after_tick` hooks find the bodies moved, and those that came to rest in `fell_asleep`.
    """

    def __init__(self, setup: RigidSetup, surroundings: Surroundings) -> None:
        self.setup, self.colliders = setup, surroundings.colliders
        self.gravity = np.array(surroundings.inputs.gravity, float)
        self.pieces, self.hulls = assemble(setup.pieces)
        count = len(setup.pieces)
        self.pieces.body[:] = np.arange(count) if setup.piece_bodies is None else setup.piece_bodies
        self.bodies, self.body_count = unused_bodies(count), int(self.pieces.body.max()) + 1
        self._start_bodies()
        self._load_memory = np.zeros(16 * count)
        force, torque, added_mass, added_inertia = np.split(self._load_memory, np.array([3, 6, 7]) * count)
        self.loads = Loads(force.reshape(-1, 3), torque.reshape(-1, 3), added_mass, added_inertia.reshape(-1, 3, 3))

        self.before_tick: list[Callable[[Span], None]] = []
        self.after_solve: list[Callable[[Span, Contacts], bool]] = []
        self.after_tick: list[Callable[[Span], None]] = []
        self.attempt = 0

        names = [piece.name for piece in setup.pieces]
        self._collision = collision = Collision(self.bodies, self.pieces, self.hulls, self.colliders, names)
        self._scene = Scene(
            self.bodies,
            self.pieces,
            self.hulls,
            collision.shapes,
            collision.tree,
            self.colliders.mesh,
            float(surroundings.frame_time),
        )
        self._rest = make_rest(count)
        self.fell_asleep = self._rest.fell_asleep[:0]
        self._make_room(8 * count, count // 2 + 8)
        self._surfacing, self._mean_velocity = Surfacing(self.bodies), np.zeros((count, 3))
        self._bracing = np.zeros((2, count))  # of the last tick, and of this one
        self._keyed = np.flatnonzero([piece.keyframed for piece in setup.pieces])
        self._pose = self.pieces.position.astype(np.float32), self.pieces.orientation.astype(np.float32)
        self._may_bounce = bool(self.pieces.restitution.any() or self.colliders.mesh.restitution.any())
        self._substep_rate = setup.quality * substep_rate(self.bodies, self.pieces, self.hulls)
        inputs = surroundings.inputs
        self._dt = Span(0.0, surroundings.frame_time, 0.0, 1.0, inputs, inputs).split()[0].duration
        self._is_placed = self._has_split = False

    def _start_bodies(self) -> None:
        """A body takes the momentum of its pieces."""
        bodies, pieces, count = self.bodies, self.pieces, self.body_count
        fixed = np.zeros(count, bool) if self.setup.fixed is None else np.asarray(self.setup.fixed, bool)
        bodies.mode[:count], bodies.awake[:count] = np.where(fixed, FIXED, FREE), ~fixed
        weigh(bodies, pieces, np.arange(len(pieces.body)) < count)
        shares = (pieces.mass / bodies.mass[pieces.body] * ~fixed[pieces.body])[:, None]
        np.add.at(bodies.velocity, pieces.body, shares * np.array([each.velocity for each in self.setup.pieces]))
        np.add.at(bodies.spin, pieces.body, shares * np.array([each.spin for each in self.setup.pieces]))

    def _make_room(self, listed: int, batches: int) -> None:
        self._plan = make_plan(len(self.pieces.body), len(self.hulls.piece), listed, batches)
        self._work, self._contacts = make_work(self._plan), empty_contacts(listed)

    def scene(self) -> Scene:
        """For the queries of `queries.py`, as the bodies now stand."""
        if not self._is_placed:
            self._collision.place(self._dt)
            self._is_placed = True
        return self._scene

    def wake(self, bodies: np.ndarray | int) -> None:
        """Wakes bodies for the next tick, with all that they touch. Also call it after moving one by hand."""
        self.bodies.still_time[bodies] = 0.0
        self._is_placed = False

    def split(self, pieces: np.ndarray, labels: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        """Moves the listed pieces into new bodies, by labels from 0 on, and returns the body of each label.

        `fixed` says for each label whether it is bonded to the world. Other pieces stay where they are. Each child
        keeps its parent's spin and takes the velocity that its centre had.
        """
        parents = self.pieces.body[pieces]
        self.wake(parents)
        self._wake_islands()
        had_moved = self._rest.moved[parents]
        children = split_bodies(self.bodies, self.pieces, self.body_count, pieces, labels, np.asarray(fixed, bool))
        self.body_count = max(self.body_count, int(children.max(initial=0)) + 1)
        self._rest.moved[children[labels]] = had_moved
        self._collision.regroup(children)
        self._has_split = True
        return children

    def step(self, span: Span) -> None:
        for tick in span.split():
            if len(self._keyed):
                self._follow_keys(tick)
            if tick.first == 0.0:
                self._begin_frame(tick)
            if self._surfacing.is_busy:
                self._surfacing.step(tick.duration)
            for hook in self.before_tick:
                hook(tick)
            self._wake_islands()
            self.fell_asleep = self._rest.fell_asleep[:0]
            if self.bodies.awake.any() or self._may_be_rammed():
                self._tick(tick)
            self._load_memory.fill(0.0)
            for hook in self.after_tick:
                hook(tick)

    def _begin_frame(self, tick: Span) -> None:
        if (tick.after.gravity != self.gravity).any():
            self.gravity[:] = tick.after.gravity
            self.bodies.still_time.fill(0.0)
        if tick.time == 0.0:
            self._surfacing.begin(self.scene().shapes, self.colliders.mesh, self.gravity)
            self._collision.find_tangles()
        if self._collision.has_moving_triangles:
            self.scene()
            self._collision.stir_sleepers()

    def _follow_keys(self, tick: Span) -> None:
        before, after = tick.before.domains.get("rigid"), tick.after.domains.get("rigid")
        if before is not None and after is not None:
            time_left = tick.duration * (1 - tick.first) / (tick.last - tick.first)
            position, orientation = (np.ascontiguousarray(each, float) for each in (after.position, after.orientation))
            held = np.ascontiguousarray(before.held, bool)
            follow_keys(self.bodies, self.pieces, self._keyed, held, position, orientation, time_left)
            self._is_placed = False

    def _wake_islands(self) -> int:
        bodies = self.bodies
        return wake_islands(bodies.mode, bodies.awake, bodies.still_time, self._rest.island, self._rest.flag)

    def _tick(self, tick: Span) -> None:
        interval = Interval(float(tick.first), float(tick.last), float(tick.duration))
        for self.attempt in range(MOST_ATTEMPTS):
            moving = self._collide(interval)
            self._solve(interval.duration)
            self._follow_through(interval)
            if self.attempt == MOST_ATTEMPTS - 1 or not self._wants_another(tick):
                break
            self._wake_islands()
        move_bodies(self._work, self._plan, self._collision.pairs.patches, self.bodies, self.gravity, interval.duration)
        self._bracing[0] = self._bracing[1]
        self._collision.finish(interval, moving)
        self._is_placed = False
        if tick.last == 1.0:
            self._settle()

    def _settle(self) -> None:
        asleep = settle(self.bodies, self._rest, self._plan, self._scene.frame_time)
        if asleep < 0:
            piece = self.setup.pieces[int(np.argmax(self.pieces.body == -1 - asleep))]
            raise DivergedError(piece.name, "Lower its speed, or the forces on it.")
        self.fell_asleep = self._rest.fell_asleep[:asleep]

    def _collide(self, interval: Interval, velocity: np.ndarray | None = None) -> int:
        """Returns the number of hulls that move. With other velocities, only adds the contacts that those lead to."""
        collision, only_add = self._collision, velocity is not None
        moving, woken = collision.place(interval.duration, velocity), 0
        while self.body_count > 1:
            collision.collide_hulls(only_add)
            if not self._wake_islands():
                break
            moving, woken = collision.place(interval.duration, velocity), True
        if woken or not only_add:
            collision.collide_meshes(interval)
        self._is_placed = True
        return moving

    def _solve(self, dt: float) -> None:
        collision, bodies = self._collision, self.bodies
        pairs, order = collision.pairs, collision.tree.order
        while not plan_batches(self._plan, pairs, order, collision.hull_body, bodies.mode, bodies.awake):
            listed, batches = int(self._plan.counts[LISTED]), int(self._plan.counts[BATCHES])
            self._make_room(max(len(self._plan.listed), 2 * listed), max(len(self._plan.lanes), 2 * batches))
        substeps = max(1, round(dt * self._substep_rate + 0.3))
        stepping = Stepping(substeps, dt / substeps, self._may_bounce, self._bracing[1])
        if self.body_count > 1:
            fall = max(math.hypot(*self.gravity), 1e-6) * stepping.h
            brace(self._plan, pairs.patches, bodies, fall, *self._bracing)
        solve_tick(self._work, self._plan, pairs.patches, bodies, self.loads, self.gravity, stepping)

    def _follow_through(self, interval: Interval) -> None:
        """A body that is struck hard must also meet what lies on its new path."""
        expected, found = self.bodies.velocity, self._mean_velocity
        for _ in range(_MOST_KNOCK_ONS if self.body_count > 1 else 0):
            motion, mover_of = self._work.motion, self._plan.mover_of
            if not find_struck(motion, mover_of, self.bodies.radius, expected, interval.duration, found):
                break
            self._collide(interval, found)
            self._solve(interval.duration)
            expected = found

    def _may_be_rammed(self) -> bool:
        is_animated = self._collision.has_moving_triangles or len(self._keyed) > 0
        return is_animated and bool(self.after_solve) and bool((self.bodies.mode[: self.body_count] == FIXED).any())

    def _list_contacts(self, dt: float) -> Contacts:
        collision, batches, bodies = self._collision, int(self._plan.counts[BATCHES]), self.bodies
        pairs, contacts = collision.pairs, self._contacts
        count = list_contacts(
            self._work, batches, pairs.links, self.hulls.piece, collision.hull_body, bodies.centre, contacts
        )
        if self._may_be_rammed():
            count = list_rams(collision.shapes.hulls, pairs, bodies, dt, contacts, count)
        if count > len(contacts.approach):
            self._contacts = empty_contacts(2 * count)
            return self._list_contacts(dt)
        return Contacts(*(array[:count] for array in contacts))

    def _wants_another(self, tick: Span) -> bool:
        if not self.after_solve:
            return False
        contacts, self._has_split = self._list_contacts(float(tick.duration)), False
        asked = [hook(tick, contacts) for hook in self.after_solve]
        return any(asked) or self._has_split

    def output(self) -> Arrays:
        position, orientation = self._pose
        pose_pieces(self.bodies, self.pieces, self._rest.moved, position, orientation)
        return {"position": position.copy(), "orientation": orientation.copy()}

    def warnings(self) -> list[str]:
        return []

    def _state(self) -> Arrays:
        rest = {f"last_{name}": getattr(self._rest, name) for name in ("centre", "orientation", "island", "moved")}
        shown = {"shown_position": self._pose[0], "shown_orientation": self._pose[1]}
        others = {
            "piece_body": self.pieces.body,
            "gravity": self.gravity,
            "rise": self._surfacing.rise,
            "bracing": self._bracing,
        }
        return self.bodies._asdict() | rest | shown | others

    def save(self) -> Arrays:
        return {name: array.copy() for name, array in self._state().items()} | self._collision.save()

    def load(self, state: Arrays) -> None:
        for name, array in self._state().items():
            array[:] = state[name]
        self.body_count, self._is_placed = int(self.pieces.body.max()) + 1, False
        self._surfacing.is_busy = True
        self._collision.load(state)
