"""The rigid bodies of a shot, and the hooks by which other domains act on them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..domain import Arrays, Span, Surroundings
from ..errors import DivergedError
from ..ports.bodies import DYNAMIC, STATIC, Loads, set_mode
from ..ports.solids import Wheels
from ..scene.colliders import Interval
from ..scene.fields import fields_stir
from .aerodynamics import Aerodynamics
from .assembly import assemble
from .collision.detector import Collision
from .dynamics.integration import Forces
from .dynamics.keyframes import Keyframes
from .dynamics.showing import pose_pieces
from .dynamics.sleep import make_sleep_state, settle
from .dynamics.solver import Solver
from .grouping import split_bodies, unused_bodies, update_masses
from .joints.linkage import Linkage
from .queries import Scene
from .stepper import Stepper

if TYPE_CHECKING:
    from .setup import RigidSetup


class RigidDomain:
    """Other domains append their hooks to six lists. A tick is one step for most bodies, and several for some.

    `before_tick` hooks add to `loads`, change velocities and split bodies.
    `after_solve` hooks see a step's contacts while the bodies still have the state in which they began it. What they
    split or push is solved again, with the same loads, and they see its new contacts.
    `after_step` hooks see the contacts that stand, just before the bodies move.
    `between_steps` hooks get a step that is not its tick's last, once the bodies have moved. They may split those.
    `after_tick` hooks find the bodies moved, and those that came to rest in `fell_asleep`.
    `on_push` hooks are called with the impulses that other domains apply.

    A domain with constraints of its own hands them to `add_constraints`.
    """

    def __init__(self, setup: RigidSetup, surroundings: Surroundings) -> None:
        self.setup, self.colliders = setup, surroundings.colliders
        self.gravity = np.array(surroundings.inputs.gravity, float)
        self.pieces, self.hulls = assemble(setup.pieces)
        count = len(setup.pieces)
        self.solids, self.is_concave = setup.pieces, np.bincount(self.hulls.piece, minlength=count) > 1
        self.wheels: dict[int, Wheels] = {}
        self.pieces.body[:] = np.arange(count) if setup.piece_bodies is None else setup.piece_bodies
        self.first_bodies = self.pieces.body.copy()
        self.bodies, self.body_count = unused_bodies(count), int(self.pieces.body.max()) + 1
        self._start_bodies()
        self._load_memory = np.zeros(17 * count)
        force, torque, mass, inertia, immersed = np.split(self._load_memory, np.array([3, 6, 7, 16]) * count)
        self.loads = Loads(force.reshape(-1, 3), torque.reshape(-1, 3), mass, inertia.reshape(-1, 3, 3), immersed)
        self._piece_gravity = np.array([piece.gravity_scale for piece in setup.pieces], float)
        self.gravity_scale = np.ones(count)  # by body
        self.gravity_scale[self.pieces.body] = self._piece_gravity

        self._collision = collision = Collision(self.bodies, self.pieces, self.hulls, self.colliders, setup.pieces)
        uids = np.array([piece.uid for piece in setup.pieces], np.int64)
        self._scene = Scene(
            self.bodies, self.pieces, self.hulls, collision.shapes, collision.tree, collision.terrain, uids
        )
        self._sleep = make_sleep_state(count)
        self._sunk = np.zeros(count)  # m inside a floor at time zero, by piece
        self._keyframes = Keyframes(self.bodies, self.pieces, setup.pieces)
        may_bounce = bool(self.pieces.restitution.any() or self.colliders.mesh.restitution.any())
        forces = Forces(self.loads, self.gravity, self.gravity_scale)
        self._solver = solver = Solver(self.bodies, forces, collision, setup.quality, may_bounce)
        self._stepper = Stepper(self.bodies, collision, solver, self._keyframes, self._sleep)

        self._air = Aerodynamics(self.bodies, self.pieces, self.hulls, setup.pieces, solver)
        self.before_tick: list[Callable[[Span], None]] = [self._air.add_loads]
        self.add_constraints = solver.add_type
        self.linkage: Linkage | None = None
        if setup.joints:
            self.linkage = Linkage(setup.joints, setup.pieces, self.bodies, self.pieces, self.colliders, collision)
            self.add_constraints(self.linkage)
            self.before_tick.append(self.linkage.begin_tick)
        self.after_solve, self.after_step = self._stepper.after_solve, self._stepper.after_step
        self.between_steps = self._stepper.between_steps
        self.after_tick: list[Callable[[Span], None]] = []
        self.on_push: list[Callable[[np.ndarray, np.ndarray, np.ndarray], None]] = []
        self.is_gone = np.zeros(count, bool)
        self.fell_asleep = self._sleep.fell_asleep[:0]
        self._pose = self.pieces.position.astype(np.float32), self.pieces.orientation.astype(np.float32)
        self._is_placed = False
        self._has_moved = True  # in this frame
        self._tick: Span | None = None  # one of this frame's

    @property
    def islands(self) -> np.ndarray:
        """By body: the first body of its island in the last solve, or -1 if it was not dynamic and awake."""
        return self._solver.graph.root

    @property
    def solved_motion(self) -> tuple[np.ndarray, np.ndarray]:
        """For hooks that see contacts: the velocity and the spin with which each body in an island ends the step."""
        return self._solver.outcome.velocity, self._solver.outcome.angular_velocity

    def _start_bodies(self) -> None:
        """A body takes the momentum of its pieces."""
        bodies, pieces, count = self.bodies, self.pieces, self.body_count
        fixed = np.zeros(count, bool) if self.setup.fixed is None else np.asarray(self.setup.fixed, bool)
        bodies.mode[:count], bodies.awake[:count] = np.where(fixed, STATIC, DYNAMIC), ~fixed
        update_masses(bodies, pieces, np.arange(len(pieces.body)) < count)
        weights = (pieces.mass / bodies.mass[pieces.body] * ~fixed[pieces.body])[:, None]
        np.add.at(bodies.velocity, pieces.body, weights * np.array([each.velocity for each in self.setup.pieces]))
        np.add.at(bodies.spin, pieces.body, weights * np.array([each.spin for each in self.setup.pieces]))

    def scene(self) -> Scene:
        """For the queries of `queries.py`, as the bodies now stand."""
        if not self._is_placed:
            self._collision.refresh()
            self._is_placed = True
        return self.swept_scene()

    def swept_scene(self) -> Scene:
        """Within a step: with the hulls as they are placed for it."""
        if self._scene.shapes is not self._collision.shapes:
            self._scene = self._scene._replace(shapes=self._collision.shapes)
        return self._scene

    def wake(self, bodies: np.ndarray | int) -> None:
        """Wakes bodies for the next tick, with all that they touch. Also call it after setting one's pose."""
        self.bodies.still_time[bodies] = 0.0
        self._is_placed = False

    def split(self, pieces: np.ndarray, labels: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        """Moves the listed pieces into new bodies, by labels from 0 on, and returns the body of each label.

        `fixed` says for each label whether it is bonded to the world. Other pieces stay where they are. Each child
        keeps its parent's angular velocity and takes the velocity that its centre had.
        """
        parents, was_awake = self.pieces.body[pieces], self.bodies.awake.copy()
        self.wake(parents)
        self._stepper.wake_islands()
        had_moved = self._sleep.moved[parents]
        children = split_bodies(self.bodies, self.pieces, self.body_count, pieces, labels, np.asarray(fixed, bool))
        self.body_count = max(self.body_count, int(children.max(initial=0)) + 1)
        self._sleep.moved[children[labels]] = had_moved
        self.gravity_scale[children[labels]] = self._piece_gravity[pieces]
        self._collision.regroup(children)
        has_split = self._stepper.has_split
        has_split[parents] = has_split[children] = self._air.is_stale[parents] = self._air.is_stale[children] = True
        has_split |= self.bodies.awake & ~was_awake
        return children

    def set_skins(self, depths: np.ndarray) -> None:
        """Makes each piece thinner by its depth in m, towards the pieces that it began bonded to."""
        self._collision.shapes.hulls["skin"] = depths[self.hulls.piece]

    def leave_to_hinges(self, is_chosen: np.ndarray) -> None:
        """Chosen pieces that began beside each other never collide."""
        self._collision.shapes.hulls["is_ductile"] = is_chosen[self.hulls.piece]

    def take_out(self, pieces: np.ndarray) -> None:
        """From now on nothing meets them. Each must be a body of its own."""
        if len(pieces := pieces[~self.is_gone[pieces]]):
            body, self.is_gone[pieces] = self.pieces.body[pieces], True
            self.wake(np.concatenate([body, self._collision.touching(body)]))
            self._stepper.wake_islands()
            for each in body.tolist():
                set_mode(self.bodies, each, STATIC)
            self.bodies.awake[body], self.bodies.velocity[body], self.bodies.spin[body] = False, 0.0, 0.0
            self._collision.take_out(self.is_gone)

    def teleported(self, bodies: np.ndarray) -> None:
        self.wake(self._collision.touching(bodies))
        self._sleep.moved[bodies] = self._has_moved = True
        self._collision.teleported()

    def piece_velocities(self) -> np.ndarray:
        """At time zero."""
        body = self.pieces.body
        arms = self.pieces.centre - self.bodies.rest_centre[body]
        return np.asarray(self.bodies.velocity[body] + np.cross(self.bodies.spin[body], arms))

    def step(self, span: Span) -> None:
        for tick in span.split():
            if tick.first == 0.0:
                self._begin_frame(tick)
            if len(self._keyframes.pieces):
                self._keyframes.follow(Interval(float(tick.first), float(tick.last), float(tick.duration)))
                self._is_placed = False
            for hook in self.before_tick:
                hook(tick)
            self._stepper.wake_islands()
            self.fell_asleep = self._sleep.fell_asleep[:0]
            if np.count_nonzero(self.bodies.awake) or self._stepper.may_be_rammed():
                self._stepper.tick(tick)
                self._is_placed, self._has_moved = False, True
            if tick.last == 1.0 and self._has_moved:
                self._settle(tick.since(0.0).duration)
            self._load_memory.fill(0.0)
            for hook in self.after_tick:
                hook(tick)

    def _begin_frame(self, tick: Span) -> None:
        collision, self._has_moved, self._tick = self._collision, False, tick
        if (tick.after.gravity != self.gravity).any():
            self.gravity[:] = tick.after.gravity
            self.bodies.still_time.fill(0.0)
        collision.restart_sweep()
        before, after, jumps = tick.before.domains.get("rigid"), tick.after.domains.get("rigid"), {}
        if len(self._keyframes.pieces) and before and after and (jumps := self._keyframes.begin_frame(before, after)):
            self.teleported(np.array([*jumps]))
        if self.linkage:
            paths = enumerate(tick.after.colliders, self.colliders.first_moving)
            cuts = {number: path.cut.jump for number, path in paths if path.cut}
            if (cuts or jumps) and self.linkage.follow_cuts(cuts, jumps):
                collision.teleported()
        if tick.time == 0.0:
            self.scene()
            self._sunk[:] = collision.find_sunken(self.gravity)[self.pieces.body]
            collision.find_knots()
        if len(self.colliders.stirred):
            self.scene()
            collision.wake_near_colliders()

    def _settle(self, duration: float) -> None:
        asleep = settle(self.bodies, self._sleep, float(duration))
        if asleep < 0:
            piece = self.setup.pieces[int(np.argmax(self.pieces.body == -1 - asleep))]
            raise DivergedError(piece.name, "Lower its speed, or the forces on it.")
        self.fell_asleep = self._sleep.fell_asleep[:asleep]

    def output(self) -> Arrays:
        position, orientation = self._pose
        pose_pieces(self.bodies, self.pieces, self._sleep, position, orientation)
        poses = {"position": position.copy(), "orientation": orientation.copy()}
        return poses | {"joint_broken": self.linkage.is_broken()} if self.linkage else poses

    def warnings(self) -> list[str]:
        firsts = {self.first_bodies[piece]: piece for piece in np.flatnonzero(self._sunk)[::-1]}
        return [
            f'"{self.solids[piece].name}" starts {self._sunk[piece]:.2g} m deep in a collider, which pushes it out '
            "upwards. Raise it, to have it start at rest."
            for piece in sorted(firsts.values())
        ]

    def reach(self) -> np.ndarray:
        return self._collision.swept_box()[None]

    def is_asleep(self) -> bool:
        bodies, tick = self.bodies, self._tick
        if not tick or self._has_moved or self._keyframes.will_change:
            return False
        is_woken = ((bodies.still_time == 0) & (bodies.mode == DYNAMIC)).any()
        return not (is_woken or fields_stir(tick.before.fields, tick.after.fields, self.reach()[0]))

    def _state(self) -> Arrays:
        names = ("centre", "orientation", "island", "is_held", "moved")
        rest = {f"last_{name}": getattr(self._sleep, name) for name in names}
        shown = {"shown_position": self._pose[0], "shown_orientation": self._pose[1]}
        others = {
            "piece_body": self.pieces.body,
            "gravity": self.gravity,
            "sunk": self._sunk,
            "is_gone": self.is_gone,
            "felt": self._air.felt,
        }
        return self.bodies._asdict() | rest | shown | others

    def save(self) -> Arrays:
        state = {name: array.copy() for name, array in self._state().items()} | self._collision.save()
        return state | self.linkage.save() if self.linkage else state

    def load(self, state: Arrays) -> None:
        for name, array in self._state().items():
            array[:] = state[name]
        self.body_count, self._is_placed = int(self.pieces.body.max()) + 1, False
        self.gravity_scale[self.pieces.body] = self._piece_gravity
        self._air.is_stale.fill(True)
        self._collision.load(state)
        self._collision.take_out(self.is_gone)
        if self.linkage:
            self.linkage.load(state)
