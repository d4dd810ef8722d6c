"""The rigid bodies of a shot, and the hooks by which other domains act on them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..domain import Arrays, Span, Surroundings
from ..errors import DivergedError
from ..ports.bodies import FIXED, FREE, Contacts, Loads
from ..scene.colliders import Interval
from .assembly import assemble
from .collision.detector import Collision
from .grouping import split_bodies, unused_bodies, weigh
from .keyframes import follow_keys
from .lifting import Lifting
from .motion import move_bodies, pose_pieces
from .queries import Scene
from .reach import Reach
from .sleep import make_sleep_state, settle, wake_islands
from .solver.driver import Solver
from .solver.knock_ons import find_struck
from .solver.rate import substep_rate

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
        self.solids, self.is_concave = setup.pieces, np.bincount(self.hulls.piece, minlength=count) > 1
        self.wheels: dict[int, list[np.ndarray]] = {}
        self.pieces.body[:] = np.arange(count) if setup.piece_bodies is None else setup.piece_bodies
        self.first_bodies = self.pieces.body.copy()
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
        self._sleep = make_sleep_state(count)
        self.fell_asleep = self._sleep.fell_asleep[:0]
        self._lifting, self._mean_velocity = Lifting(self.bodies), np.zeros((count, 3))
        self._keyed = np.flatnonzero([piece.keyframed for piece in setup.pieces])
        self._pose = self.pieces.position.astype(np.float32), self.pieces.orientation.astype(np.float32)
        may_bounce = bool(self.pieces.restitution.any() or self.colliders.mesh.restitution.any())
        rate = setup.quality * substep_rate(self.bodies, self.pieces, self.hulls)
        self._solver = Solver(self.bodies, self.loads, collision, rate, may_bounce)
        inputs = surroundings.inputs
        self._dt = Span(0.0, surroundings.frame_time, 0.0, 1.0, inputs, inputs).split()[0].duration
        self._is_placed = self._has_split = False
        self._reach = Reach(self.bodies, self.gravity, self._dt)

    def _start_bodies(self) -> None:
        """A body takes the momentum of its pieces."""
        bodies, pieces, count = self.bodies, self.pieces, self.body_count
        fixed = np.zeros(count, bool) if self.setup.fixed is None else np.asarray(self.setup.fixed, bool)
        bodies.mode[:count], bodies.awake[:count] = np.where(fixed, FIXED, FREE), ~fixed
        weigh(bodies, pieces, np.arange(len(pieces.body)) < count)
        shares = (pieces.mass / bodies.mass[pieces.body] * ~fixed[pieces.body])[:, None]
        np.add.at(bodies.velocity, pieces.body, shares * np.array([each.velocity for each in self.setup.pieces]))
        np.add.at(bodies.spin, pieces.body, shares * np.array([each.spin for each in self.setup.pieces]))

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
        had_moved = self._sleep.moved[parents]
        children = split_bodies(self.bodies, self.pieces, self.body_count, pieces, labels, np.asarray(fixed, bool))
        self.body_count = max(self.body_count, int(children.max(initial=0)) + 1)
        self._sleep.moved[children[labels]] = had_moved
        self._collision.regroup(children)
        self._has_split = True
        return children

    def make_slick(self, bodies: np.ndarray, duration: float) -> None:
        """For so long, these bodies have no friction with other bodies. They keep that with colliders."""
        self._collision.make_slick(bodies, duration)

    def step(self, span: Span) -> None:
        for tick in span.split():
            if len(self._keyed):
                self._follow_keys(tick)
            if tick.first == 0.0:
                self._reach.restart(tick.duration)
                self._begin_frame(tick)
            if self._lifting.is_busy:
                self._lifting.step(tick.duration)
            for hook in self.before_tick:
                hook(tick)
            self._wake_islands()
            self.fell_asleep = self._sleep.fell_asleep[:0]
            if self.bodies.awake.any() or self._may_be_rammed():
                self._tick(tick)
            self._load_memory.fill(0.0)
            self._reach.widen(tick.duration)
            for hook in self.after_tick:
                hook(tick)

    def _begin_frame(self, tick: Span) -> None:
        if (tick.after.gravity != self.gravity).any():
            self.gravity[:] = tick.after.gravity
            self.bodies.still_time.fill(0.0)
        if tick.time == 0.0:
            self._lifting.begin(self.scene().shapes, self.colliders.mesh, self.gravity)
            self._collision.find_knots()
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
        return wake_islands(bodies.mode, bodies.awake, bodies.still_time, self._sleep.island, self._sleep.flag)

    def _tick(self, tick: Span) -> None:
        interval = Interval(float(tick.first), float(tick.last), float(tick.duration))
        for self.attempt in range(MOST_ATTEMPTS):
            moving = self._collide(interval)
            self._solver.solve(self.gravity, interval.duration)
            self._follow_through(interval)
            if self.attempt == MOST_ATTEMPTS - 1 or not self._should_solve_again(tick):
                break
            self._wake_islands()
        solver, patches = self._solver, self._collision.pairs.patches
        move_bodies(solver.work, solver.plan, patches, self.bodies, self.gravity, interval.duration)
        solver.bracing[0] = solver.bracing[1]
        self._collision.finish(interval, moving)
        self._is_placed = False
        if tick.last == 1.0:
            self._settle()

    def _settle(self) -> None:
        asleep = settle(self.bodies, self._sleep, self._solver.plan, self._scene.frame_time)
        if asleep < 0:
            piece = self.setup.pieces[int(np.argmax(self.pieces.body == -1 - asleep))]
            raise DivergedError(piece.name, "Lower its speed, or the forces on it.")
        self.fell_asleep = self._sleep.fell_asleep[:asleep]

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

    def _follow_through(self, interval: Interval) -> None:
        """A body that is struck hard must also meet what lies on its new path."""
        expected, found = self.bodies.velocity, self._mean_velocity
        for _ in range(_MOST_KNOCK_ONS if self.body_count > 1 else 0):
            motion, mover_of = self._solver.work.motion, self._solver.plan.mover_of
            if not find_struck(motion, mover_of, self.bodies.radius, expected, interval.duration, found):
                break
            self._collide(interval, found)
            self._solver.solve(self.gravity, interval.duration)
            expected = found

    def _may_be_rammed(self) -> bool:
        """Whether animation may drive into a fixed body, and a hook would hear of it."""
        is_animated = self._collision.has_moving_triangles or len(self._keyed) > 0
        return is_animated and bool(self.after_solve) and bool((self.bodies.mode[: self.body_count] == FIXED).any())

    def _should_solve_again(self, tick: Span) -> bool:
        if not self.after_solve:
            return False
        contacts, self._has_split = self._solver.contacts(float(tick.duration), self._may_be_rammed()), False
        asked = [hook(tick, contacts) for hook in self.after_solve]
        return any(asked) or self._has_split

    def output(self) -> Arrays:
        position, orientation = self._pose
        pose_pieces(self.bodies, self.pieces, self._sleep.moved, position, orientation)
        return {"position": position.copy(), "orientation": orientation.copy()}

    def warnings(self) -> list[str]:
        return []

    def reach(self) -> np.ndarray:
        return self._reach.boxes()

    def is_asleep(self) -> bool:
        return False

    def _state(self) -> Arrays:
        rest = {f"last_{name}": getattr(self._sleep, name) for name in ("centre", "orientation", "island", "moved")}
        shown = {"shown_position": self._pose[0], "shown_orientation": self._pose[1]}
        others = {
            "piece_body": self.pieces.body,
            "gravity": self.gravity,
            "rise": self._lifting.rise,
            "bracing": self._solver.bracing,
        }
        return self.bodies._asdict() | rest | shown | others

    def save(self) -> Arrays:
        return {name: array.copy() for name, array in self._state().items()} | self._collision.save()

    def load(self, state: Arrays) -> None:
        for name, array in self._state().items():
            array[:] = state[name]
        self.body_count, self._is_placed = int(self.pieces.body.max()) + 1, False
        self._lifting.is_busy = True
        self._collision.load(state)
