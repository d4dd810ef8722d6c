"""Previews and bakes vehicles: poses, telemetry and skid marks."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from bpy.types import Object, Scene

from ...core.domain import Arrays
from ..objects import Cast, is_baked
from ..read.stage import Stage
from ..read.vehicle import VehicleReading
from ..stored.telemetry import CAR_READINGS, PREFIX, WHEEL_READINGS
from .pose import PoseWriter, hide_poses
from .pose_keys import Curve
from .skid_marks import add_skid_marks
from .writer import Bake, Moment, Writer

# Keys are joined the short way round, so a wheel needs several for each turn.
_WIDEST_STEP = 0.8  # rad
_WOBBLE = 0.005  # of its radius: how far a wheel whose origin is off its axle may be out between keys
_MOST_KEYS_A_FRAME = 128
_USUAL_KEYS_A_FRAME = 4  # for the estimate of a bake's size


def writer(stage: Stage, reading: VehicleReading) -> Writer:
    return VehicleWriter(stage, reading)


def hide(cast: Cast) -> None:
    hide_poses(cast.with_members(cast.live("VEHICLE")))


def tidy(scene: Scene) -> None:
    """Takes the telemetry off whatever is not baked any more."""
    for obj in scene.objects:
        has_any = obj.get(PREFIX + "rpm") is not None or obj.get(PREFIX + "load") is not None
        if has_any and not (obj.library or is_baked(obj)):
            for name in (*CAR_READINGS, *WHEEL_READINGS):
                obj.pop(PREFIX + name, None)


class VehicleWriter:
    def __init__(self, stage: Stage, reading: VehicleReading) -> None:
        from ...core.vehicle.motion import PartMotions  # late: it brings in scipy

        self._stage, self._cars, self._wheels = stage, reading.objects, [obj for own in reading.wheels for obj in own]
        self._layouts = [vehicle.layout for vehicle in reading.setup.vehicles]
        self._parts = parts = PartMotions(self._layouts)
        self._poses = PoseWriter(stage, [*self._cars, *self._wheels])
        arms = np.array([stage.matrix(wheel)[:3, 3] for wheel in self._wheels]) - parts.hubs
        off_axle = np.linalg.norm(np.cross(arms, parts.axles), axis=1)
        radii = np.concatenate([layout.radii for layout in self._layouts])
        # A chord across the angle a of a circle of radius r falls short by r a² / 8.
        self._steps = np.minimum(np.sqrt(8 * _WOBBLE * radii / (off_axle + 1e-12)), _WIDEST_STEP)

    def show(self, moment: Moment) -> None:
        before, after = moment.before["vehicle"], moment.after["vehicle"]
        track = {name: np.array([before[name], after[name]]) for name in before}
        everything = np.arange(len(self._cars) + len(self._wheels))
        self._poses.show(self._parts.motions(track, np.array([moment.fraction]), everything)[0], moment.depsgraph)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        return self._poses.bake_bytes(owners, count * _USUAL_KEYS_A_FRAME)

    def bake(self, bake: Bake) -> Iterator[float]:
        cars = [car for car, chassis in enumerate(self._cars) if chassis in bake.owners]
        if not cars:
            return
        outputs = [bake.frames[index]["vehicle"] for index in range(bake.count)]
        track = {name: np.array([output[name] for output in outputs]) for name in outputs[0]}
        for done, car in enumerate(cars):
            for fraction in self._bake_car(bake, car, track):
                yield (done + fraction) / len(cars)

    def _bake_car(self, bake: Bake, car: int, track: Arrays) -> Iterator[float]:
        chassis, rows = self._cars[car], slice(*self._parts.wheel_starts[car : car + 2])
        times = self._key_times(track["spin"], rows)
        curves = {chassis: _telemetry(chassis, CAR_READINGS, track, car)}
        for row, wheel in enumerate(self._wheels[rows], rows.start):
            curves[wheel] = _telemetry(wheel, WHEEL_READINGS, track, row)
        motions_of = partial(self._parts.motions, track, times)
        yield from self._poses.bake(bake, times, motions_of, curves, among=self._parts.parts_of(car))
        if chassis.flotsam.vehicle.skid_marks:
            own = {name: track[name][:, rows] for name in ("contact", "normal", "skid")}
            add_skid_marks(bake, chassis, own, [wheel.width for wheel in self._layouts[car].wheels])

    def _key_times(self, spin: np.ndarray, rows: slice) -> np.ndarray:
        steps = self._steps[rows]
        needed = abs(np.diff(spin[:, rows], axis=0)) / steps
        if needed.max() > _MOST_KEYS_A_FRAME and steps.min() < _WIDEST_STEP:
            self._stage.warnings.append(
                f'The origin of "{self._wheels[rows][steps.argmin()].name}" is so far from its hub that it will wobble '
                "in motion blur. Use Object > Set Origin > Origin to Geometry."
            )
        counts = np.clip(np.ceil(needed.max(axis=1)), 1, _MOST_KEYS_A_FRAME).astype(int)
        ends = np.r_[0, np.cumsum(counts)]
        return np.interp(np.arange(ends[-1] + 1), ends, np.arange(len(spin)))


def _telemetry(obj: Object, readings: dict[str, str], track: Arrays, row: int) -> list[Curve]:
    """As custom properties, which play and can drive things without Flotsam."""
    curves = []
    for name, description in readings.items():
        values = track[name][:, row]
        obj[PREFIX + name] = values[0].item()
        obj.id_properties_ui(PREFIX + name).update(description=description)
        curves.append((f'["{PREFIX}{name}"]', 0, np.arange(len(values)), values))
    return curves
