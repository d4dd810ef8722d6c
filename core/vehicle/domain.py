"""The vehicles of a world. Their wheels are constraints of the rigid solver, which takes all the steps."""

import math

import numpy as np

from ..compute.bound_tasks import empty_closure
from ..domain import Arrays, Inputs, Span, Surroundings
from ..errors import DivergedError
from ..ports.bodies import Contacts, empty_contacts
from ..ports.solids import Wheels
from ..rigid.constraints.bound import Islands
from ..scene.colliders import Interval
from ..scene.effectors import make_effectors
from .assembly import drum
from .chassis import begin_tick, remember, tie_to_ground
from .constraint import bind_wheels
from .ground import probe_wheels
from .hitches import hitch_of, leaders
from .records import CONTROLS, MOST_PRESSES, PROBE, WAYPOINT, Fleet
from .route import Route, plan_route
from .settings import Controls
from .setup import Path, Vehicle, VehicleSetup
from .starting import deck_motion, depth_sunk, seat, start_engine
from .tables import make_records

DEEPEST = 4.0  # wheel radii: how far above a wheel the ground is looked for at time zero
FALL_TIME = 0.4  # s in the air before the ground can count as missing
_SQUASH = 0.02  # of its radius: a tyre yields this much to cloth that lies under it

_CAR_READINGS = ("gear", "throttle", "brake", "steering", "stray", "worst_stray")
_WHEEL_READINGS = ("steer", "spin", "load", "slip", "slip_angle", "skid", "normal")


class VehicleDomain:
    """The world's `Domain`, and the rigid solver's `ConstraintType`."""

    def __init__(self, setup: VehicleSetup, surroundings: Surroundings) -> None:
        self.setup, self.rigid = setup, surroundings.domains["rigid"]
        self._notes: list[str] = []
        self._controlled_by: tuple[Inputs, Inputs] | None = None
        self._fraction = 0.0  # of the frame, at which the bodies stand
        self._closure = empty_closure()
        self.fleet = self._assemble(surroundings)
        self._own_wheels = [slice(car["first_wheel"], car["end_wheel"]) for car in self.fleet.cars]
        self._rest_centres = self.rigid.pieces.centre[self.fleet.cars["piece"]]
        self._read_controls(surroundings.inputs, surroundings.inputs)
        self._hitch_up()
        self._set_down()
        self._ties, self._wheel_poses = np.zeros((0, 2), np.int32), np.zeros((len(self.fleet.wheels), 3))
        for car, own in zip(setup.vehicles, self._own_wheels, strict=True):
            hubs, axles = (np.array([getattr(each, name) for each in car.layout.wheels]) for name in ("hub", "axle"))
            rims = np.array([drum(each, each.hub, each.radius * (1 - _SQUASH), 24) for each in car.layout.wheels])
            axles *= np.sign(axles @ car.layout.axes[1])[:, None]
            self.rigid.wheels[car.piece] = Wheels(rims, hubs, axles, car.layout.axes[2], self._wheel_poses[own])
        self._margin = max(
            np.linalg.norm(wheel.hub - centre) + (2 + DEEPEST) * wheel.radius
            for vehicle, centre in zip(setup.vehicles, self._rest_centres, strict=True)
            for wheel in vehicle.layout.wheels
        )
        self._note_wheel_poses()
        self.rigid.before_tick.append(self._before_tick)
        self.rigid.add_constraints(self)

    def step(self, span: Span) -> None:
        """The work is done by now, in the rigid domain's step."""
        self._fraction = span.last
        self._note_wheel_poses()
        if span.last == 1.0 and (broken := ~np.isfinite(self.fleet.cars["revs"] + self.fleet.cars["speed"])).any():
            raise DivergedError(self.setup.vehicles[broken.argmax()].name, "Bring its settings nearer to a preset.")

    def begin_step(self) -> None:
        remember(self.fleet)

    def ties(self, duration: float) -> np.ndarray:
        while (count := tie_to_ground(self.fleet, self.rigid.swept_scene(), duration, self._ties)) > len(self._ties):
            self._ties = np.zeros((2 * count, 2), np.int32)
        return self._ties[:count]

    def bind(self, islands: Islands, step: Interval) -> tuple[int, int]:
        task = bind_wheels(self.fleet, self.rigid.swept_scene(), islands, step, self._closure)
        return task, self._closure.ctypes.data

    def end_solve(self, delta_rotation: np.ndarray, is_turned: np.ndarray) -> None:
        """A chassis turns as any body does."""

    def contacts(self, chosen: np.ndarray) -> Contacts | None:
        presses, counts = self.fleet.presses, self.fleet.press_counts
        if not counts.any():
            return None
        is_filled = (np.arange(MOST_PRESSES) < counts[:, None]).ravel()
        is_filled &= chosen[self.rigid.pieces.body[presses.pieces[:, 0]]]
        return Contacts(*(column[is_filled] for column in presses))

    def keep(self, root: np.ndarray) -> None:
        """The last solve stands."""

    def output(self) -> Arrays:
        cars, wheels, bodies = self.fleet.cars, self.fleet.wheels, self.rigid.bodies
        rows = self._bodies()
        shown = {name: cars[name].copy() for name in _CAR_READINGS}
        shown |= {name: wheels[name].copy() for name in _WHEEL_READINGS}
        # The last substep saw the chassis a moment ago. Looking again keeps the tyres exactly on the ground.
        lifts = self._probe()["lift"]
        lifts = np.where(wheels["touches"] & (lifts >= wheels["lowest"]), lifts, np.maximum(lifts, wheels["lift"]))
        return shown | {
            "centre": bodies.centre[rows],
            "rest_centre": self._rest_centres,
            "turn": bodies.orientation[rows],
            "speed": cars["speed"].copy(),
            "rpm": cars["revs"] * (60 / math.tau),
            "lift": np.minimum(lifts, wheels["highest"] + 0.25 * wheels["radius"]),
            "contact": wheels["point"].copy(),
        }

    def warnings(self) -> list[str]:
        found = list(self._notes)
        for vehicle, car, body in zip(self.setup.vehicles, self.fleet.cars, self._bodies(), strict=True):
            if car["air_time"] > FALL_TIME and self._is_lost(body):
                found.append(f'"{vehicle.name}" is falling with no ground under it. Make the ground a collider.')
            elif vehicle.path and car["worst_stray"] > 0.4 * car["wheelbase"]:
                found.append(
                    f'"{vehicle.name}" strayed {car["worst_stray"]:.1f} m from "{vehicle.path.name}". '
                    "Lower its Speed or Daring, or widen the bends."
                )
        return found

    def reach(self) -> np.ndarray:
        """The wheels, and the ground that they look for, lie beyond the chassis."""
        return np.asarray(self.rigid.reach() + [[-self._margin], [self._margin]])

    def is_asleep(self) -> bool:
        return not self.rigid.bodies.awake[self._bodies()].any()

    def save(self) -> Arrays:
        return {"cars": self.fleet.cars.view(np.int64).copy(), "wheels": self.fleet.wheels.view(np.int64).copy()}

    def load(self, state: Arrays) -> None:
        self.fleet.cars.view(np.int64)[:] = state["cars"]
        self.fleet.wheels.view(np.int64)[:] = state["wheels"]
        self._note_wheel_poses()

    def _note_wheel_poses(self) -> None:
        for column, name in enumerate(("lift", "steer", "spin")):
            self._wheel_poses[:, column] = self.fleet.wheels[name]

    def _bodies(self) -> np.ndarray:
        return self.rigid.pieces.body[self.fleet.cars["piece"]]

    def _is_lost(self, body: int) -> bool:
        """Whether it is falling, below every collider."""
        bodies, gravity = self.rigid.bodies, self.rigid.gravity
        deepest = (self.rigid.colliders.mesh.end @ gravity).max(initial=-np.inf)
        falling = bodies.velocity[body] @ gravity > 0.8 * FALL_TIME * (gravity @ gravity)
        return bool(falling and bodies.centre[body] @ gravity > deepest)

    def _before_tick(self, tick: Span) -> None:
        rigid = self.rigid
        self._read_controls(tick.before, tick.after)
        if tick.time == 0:
            self._move_with_decks(tick)
        air = make_effectors(tick.after.fields), float(tick.time + tick.duration / 2)
        begin_tick(
            self.fleet,
            rigid.bodies,
            rigid.pieces.body,
            rigid.loads,
            *air,
            rigid.colliders.stirred,
            float(tick.duration),
        )

    def _read_controls(self, before: Inputs, after: Inputs) -> None:
        if self._controlled_by and self._controlled_by[0] is before and self._controlled_by[1] is after:
            return
        self._controlled_by = before, after
        for row, inputs in enumerate(self._controlled_by):
            self.fleet.controls[row] = [
                (
                    each.control == "DRIVER",
                    each.throttle,
                    each.brake,
                    each.handbrake,
                    each.steering,
                    each.speed,
                    each.gear,
                )
                for each in self._controls(inputs)
            ]

    def _controls(self, inputs: Inputs) -> tuple[Controls, ...]:
        return inputs.domains.get("vehicle") or (Controls(),) * len(self.setup.vehicles)

    def _assemble(self, surroundings: Surroundings) -> Fleet:
        pieces, gravity = self.rigid.pieces, float(np.linalg.norm(surroundings.inputs.gravity))
        wheels: list[np.ndarray] = []
        cars, waypoints = [], [np.zeros(0, WAYPOINT)]
        for vehicle, controls in zip(self.setup.vehicles, self._controls(surroundings.inputs), strict=True):
            centre, layout = pieces.centre[vehicle.piece], vehicle.layout
            scale = self.rigid.setup.pieces[vehicle.piece].gravity_scale
            car, own = make_records(
                vehicle, pieces.mass[vehicle.piece], centre, gravity * abs(scale), self._hitch(vehicle)
            )
            car["first_wheel"] = first = sum(map(len, wheels))
            car["end_wheel"], car["gravity_scale"], car["step"] = first + len(own), scale, 1.0
            own["opposite"] += first
            car["speed"] = own["rim_speed"] = self.rigid.bodies.velocity[pieces.body[vehicle.piece]] @ layout.axes[0]
            if vehicle.path:
                route = self._plan(vehicle, vehicle.path, centre, controls.speed < 0)
                car["first_waypoint"], car["waypoint_count"] = sum(map(len, waypoints)), len(route.waypoints)
                car["spacing"], car["closed"], car["waypoint"] = route.spacing, route.closed, route.start
                waypoints.append(route.waypoints)
            cars.append(car)
            wheels.append(own)
        counts = [len(own) for own in wheels]
        presses = empty_contacts(sum(counts) * MOST_PRESSES)
        presses.pieces[:, 0] = np.repeat([car.piece for car in self.setup.vehicles], np.multiply(counts, MOST_PRESSES))
        presses.approach[:] = 0
        return Fleet(
            cars=np.concatenate(cars),
            wheels=np.concatenate(wheels),
            waypoints=np.concatenate(waypoints),
            cars_before=np.concatenate(cars),
            wheels_before=np.concatenate(wheels),
            first_car=np.full(len(pieces.body), -1, np.int64),
            next_car=np.full(len(cars), -1, np.int64),
            gravity=self.rigid.gravity,
            controls=np.zeros((2, len(cars)), CONTROLS),
            presses=presses,
            press_counts=np.zeros(sum(counts), np.int64),
        )

    def _hitch(self, vehicle: Vehicle) -> np.ndarray | None:
        """Where it rests on something besides its wheels."""
        if not vehicle.layout.rests_on_hitch:
            return None
        hitch = hitch_of(vehicle, self.rigid.setup.joints)
        if hitch is None:
            self._notes.append(
                f'The trailer "{vehicle.name}" is not hitched. Select it and what tows it, and click Joint.'
            )
        return vehicle.layout.tip if hitch is None else hitch

    def _hitch_up(self) -> None:
        cars = self.fleet.cars
        cars["leader"] = leaders(self.setup.vehicles, self.rigid.setup.joints)
        cars["towed_mass"] = np.bincount(cars["leader"] + 1, cars["mass"], len(cars) + 1)[1:]

    def _plan(self, vehicle: Vehicle, path: Path, centre: np.ndarray, backwards: bool) -> Route:
        turning_radius = vehicle.layout.wheelbase / math.tan(vehicle.settings.max_steering)
        route = plan_route(path, centre, vehicle.layout, turning_radius, backwards)
        if route.too_tight is not None:
            x, y = route.too_tight
            self._notes.append(
                f'"{path.name}" bends too tightly near X {x:.1f}, Y {y:.1f}: "{vehicle.name}" needs a radius of '
                f"{turning_radius:.1f} m, and will leave the line. Widen the bend, or raise Steering Lock."
            )
        return route

    def _probe(self, headroom: float = 0.0, span: Interval | None = None) -> np.ndarray:
        found = np.empty(len(self.fleet.wheels), PROBE)
        span = span or Interval(float(self._fraction), float(self._fraction), 1.0)
        probe_wheels(self.fleet, self.rigid.scene(), span, headroom, found)
        return found

    def _set_down(self) -> None:
        """Stands each car on its wheels, lifting it out of the ground if need be."""
        bodies, wheels = self._bodies(), self.fleet.wheels
        raised, ups = np.zeros(len(bodies)), np.array([each.layout.axes[2] for each in self.setup.vehicles])
        is_upright = ups @ self.rigid.gravity <= -0.5 * np.linalg.norm(self.rigid.gravity)
        for _ in range(3):  # a wheel that is deep in a slab finds its underside first
            lifts = self._probe()["lift"]
            lifts = np.where(np.isfinite(lifts), lifts, self._probe(DEEPEST)["lift"])
            depths = np.array([depth_sunk(wheels[own], lifts[own]) for own in self._own_wheels]) * is_upright
            self.rigid.bodies.centre[bodies] += depths[:, None] * ups
            self.rigid.wake(bodies)
            raised += depths
        found = self._probe()
        for number, (vehicle, own) in enumerate(zip(self.setup.vehicles, self._own_wheels, strict=True)):
            seat(self.fleet.cars[number], wheels[own], found[own])
            start_engine(self.fleet.cars[number], self.fleet.controls[0, number])
            if raised[number]:
                self._notes.append(
                    f'"{vehicle.name}" was sunk {raised[number]:.2f} m into the ground, so it starts that much higher.'
                )

    def _move_with_decks(self, tick: Span) -> None:
        """A car with no start velocity starts at rest on what it stands on, which may be under way already."""
        found, bodies = self._probe(span=Interval(0.0, float(tick.last), float(tick.duration))), self.rigid.bodies
        for car, body, own in zip(self.fleet.cars, self._bodies(), self._own_wheels, strict=True):
            under = found[own][found[own]["lift"] >= self.fleet.wheels[own]["lowest"]]
            if len(under) and under["velocity"].any(axis=1).all() and not bodies.velocity[body].any():
                bodies.velocity[body], bodies.spin[body] = deck_motion(under, bodies.centre[body])
                car["ground_velocity"] = bodies.velocity[body]
                self.rigid.wake(body)
