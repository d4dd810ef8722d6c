"""The vehicles of a world. They act from within the rigid domain's ticks."""

import math

import numpy as np

from ..domain import Arrays, Inputs, Span, Surroundings
from ..errors import DivergedError
from ..ports.bodies import Contacts, empty_contacts
from ..scene.air import Air
from ..scene.ticks import TICK_RATE
from .assembly import drum
from .records import CONTROLS, MOVER, WAYPOINT, Fleet
from .route import Route, plan_route
from .settings import Controls
from .setup import Path, Vehicle, VehicleSetup
from .starting import depth_sunk, seat, start_engine
from .tick import Clock, advance, probe_wheels
from .tuning import tune

SUBSTEP_RATE = 280.0  # Hz, at least
DEEPEST = 4.0  # wheel radii: how far above a wheel the ground is looked for at time zero
FALL_TIME = 0.4  # s in the air before the ground can count as missing

_CAR_READINGS = ("gear", "throttle", "brake", "steering", "stray", "worst_stray")
_WHEEL_READINGS = ("steer", "spin", "load", "slip", "slip_angle", "skid", "normal")


class VehicleDomain:
    def __init__(self, setup: VehicleSetup, surroundings: Surroundings) -> None:
        self.setup, self.rigid = setup, surroundings.domains["rigid"]
        self._structures = surroundings.domains.get("destruction")
        self._notes: list[str] = []
        self._controlled_by: tuple[Inputs, Inputs] | None = None
        self._share = 0.0  # of the frame, at which the bodies stand
        self.fleet = self._assemble(surroundings)
        self._rest_centres = self.rigid.pieces.centre[self.fleet.cars["piece"]]
        self._read_controls(surroundings.inputs, surroundings.inputs)
        self._set_down()
        for car in setup.vehicles:
            self.rigid.wheels[car.piece] = [drum(each, each.hub, each.radius) for each in car.layout.wheels]
        self.rigid.before_tick.append(self._tick)

    def step(self, span: Span) -> None:
        """The work is done by now, in the rigid domain's step."""
        self._share = span.last
        broken = ~np.isfinite(self.fleet.cars["revs"] + self.fleet.cars["speed"])
        if broken.any():
            raise DivergedError(self.setup.vehicles[broken.argmax()].name, "Bring its settings nearer to a preset.")

    def output(self) -> Arrays:
        cars, wheels, bodies = self.fleet.cars, self.fleet.wheels, self.rigid.bodies
        rows = self._bodies()
        shown = {name: cars[name].copy() for name in _CAR_READINGS}
        shown |= {name: wheels[name].copy() for name in _WHEEL_READINGS}
        # The substeps saw the chassis a moment ago. Looking again keeps the tyres exactly on the ground.
        lifts = self._probe(0.0)[0]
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
        margin = max(
            np.linalg.norm(wheel.hub - centre) + (2 + DEEPEST) * wheel.radius
            for vehicle, centre in zip(self.setup.vehicles, self._rest_centres, strict=True)
            for wheel in vehicle.layout.wheels
        )
        return np.asarray(self.rigid.reach() + [[-margin], [margin]])

    def is_asleep(self) -> bool:
        return bool(self.fleet.cars["is_parked"].all())

    def save(self) -> Arrays:
        return {"cars": self.fleet.cars.view(np.int64).copy(), "wheels": self.fleet.wheels.view(np.int64).copy()}

    def load(self, state: Arrays) -> None:
        self.fleet.cars.view(np.int64)[:] = state["cars"]
        self.fleet.wheels.view(np.int64)[:] = state["wheels"]

    def _bodies(self) -> np.ndarray:
        return self.rigid.pieces.body[self.fleet.cars["piece"]]

    def _is_lost(self, body: int) -> bool:
        """Whether it is falling, below every collider."""
        bodies, gravity = self.rigid.bodies, self.rigid.gravity
        deepest = (self.rigid.colliders.mesh.end @ gravity).max(initial=-np.inf)
        falling = bodies.velocity[body] @ gravity > 0.8 * FALL_TIME * (gravity @ gravity)
        return bool(falling and bodies.centre[body] @ gravity > deepest)

    def _tick(self, tick: Span) -> None:
        self._read_controls(tick.before, tick.after)
        clock = Clock(float(tick.first), float(tick.last), float(tick.duration), self._substeps(tick.duration))
        rigid, cars, bodies = self.rigid, self.fleet.cars, self._bodies()
        cars["wind"] = Air(tick.after.fields, tick.time + tick.duration / 2).velocities(rigid.bodies.centre[bodies])
        count = advance(
            self.fleet, rigid.scene(), rigid.loads, np.outer(rigid.gravity_scale[bodies], rigid.gravity), clock
        )
        if count:
            presses = Contacts(*(column[:count] for column in self.fleet.presses))
            tied = rigid.pieces.body[presses.pieces]
            if self._structures:  # so that a lorry can break a bridge
                self._structures.bear(presses)

    @staticmethod
    def _substeps(tick: float) -> int:
        return math.ceil(tick * SUBSTEP_RATE)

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
            weight = abs(self.rigid.solids[vehicle.piece].gravity_scale)
            car, own = tune(vehicle, pieces.mass[vehicle.piece], centre, gravity * weight)
            car["first_wheel"] = first = sum(map(len, wheels))
            car["end_wheel"] = first + len(own)
            own["opposite"] += first
            car["speed"] = own["rim_speed"] = self.rigid.bodies.velocity[pieces.body[vehicle.piece]] @ layout.axes[0]
            if vehicle.path:
                route = self._plan(vehicle, vehicle.path, centre, controls.speed < 0)
                car["first_waypoint"], car["waypoint_count"] = sum(map(len, waypoints)), len(route.waypoints)
                car["spacing"], car["closed"], car["waypoint"] = route.spacing, route.closed, route.start
                waypoints.append(route.waypoints)
            cars.append(car)
            wheels.append(own)
        counts, substeps = [len(own) for own in wheels], self._substeps(2 / TICK_RATE)
        return Fleet(
            np.concatenate(cars),
            np.concatenate(wheels),
            np.concatenate(waypoints),
            np.zeros(max(counts) * substeps + 3, MOVER),
            np.zeros((sum(counts), 2)),
            np.zeros((2, len(cars)), CONTROLS),
            empty_contacts(sum(counts) * substeps),
        )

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

    def _probe(self, headroom: float) -> tuple[np.ndarray, np.ndarray]:
        lifts, grips = np.empty((2, len(self.fleet.wheels)))
        probe_wheels(self.fleet, self.rigid.scene(), self._share, headroom, lifts, grips)
        return lifts, grips

    def _set_down(self) -> None:
        """Stands each car on its wheels, lifting it out of the ground if need be."""
        bodies, shares = self._bodies(), [slice(car["first_wheel"], car["end_wheel"]) for car in self.fleet.cars]
        raised = np.zeros(len(bodies))
        for _ in range(3):  # a wheel that is deep in a slab finds its underside first
            lifts = self._probe(0.0)[0]
            lifts = np.where(np.isfinite(lifts), lifts, self._probe(DEEPEST)[0])
            depths = np.array([depth_sunk(self.fleet.wheels[own], lifts[own]) for own in shares])
            self.rigid.bodies.centre[bodies] += depths[:, None] * [each.layout.axes[2] for each in self.setup.vehicles]
            self.rigid.wake(bodies)
            raised += depths
        lifts, grips = self._probe(0.0)
        for number, (vehicle, own) in enumerate(zip(self.setup.vehicles, shares, strict=True)):
            seat(self.fleet.cars[number], self.fleet.wheels[own], lifts[own], grips[own])
            start_engine(self.fleet.cars[number], self.fleet.controls[0, number])
            if raised[number]:
                self._notes.append(
                    f'"{vehicle.name}" was sunk {raised[number]:.2f} m into the ground, so it starts that much higher.'
                )
