"""Previews and bakes vehicles: poses, telemetry and skid marks."""

from collections.abc import Iterator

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
    return VehicleWriter([_CarWriter(stage, reading, number) for number in range(len(reading.objects))])


def hide(cast: Cast) -> None:
    hide_poses(cast.with_members(cast.live("VEHICLE")))


def tidy(scene: Scene) -> None:
    """Takes the telemetry off whatever is not baked any more."""
    for obj in scene.objects:
        has_any = obj.get(PREFIX + "rpm") is not None or obj.get(PREFIX + "load") is not None
        if has_any and not (obj.library or is_baked(obj)):
            for name in (*CAR_READINGS, *WHEEL_READINGS):
                obj.pop(PREFIX + name, None)


class _CarWriter:
    def __init__(self, stage: Stage, reading: VehicleReading, number: int) -> None:
        from ...core.vehicle.motion import CarMotion  # late: it brings in scipy

        self.chassis, self.wheels, self._stage = reading.objects[number], reading.wheels[number], stage
        self.motion = CarMotion([vehicle.layout for vehicle in reading.setup.vehicles], number)
        self.poses = PoseWriter(stage, [self.chassis, *self.wheels])
        arms = np.array([stage.matrix(wheel)[:3, 3] for wheel in self.wheels]) - self.motion.hubs
        off_axle = np.linalg.norm(np.cross(arms, self.motion.axles), axis=1)
        # A chord across the angle a of a circle of radius r falls short by r a² / 8.
        self._steps = np.minimum(np.sqrt(8 * _WOBBLE * self.motion.layout.radii / (off_axle + 1e-12)), _WIDEST_STEP)

    def bake(self, bake: Bake, track: Arrays) -> Iterator[float]:
        times = self._key_times(track["spin"][:, self.motion.wheels])
        motions = self.motion.motions(track, times)
        curves = {self.chassis: _telemetry(self.chassis, CAR_READINGS, track, self.motion.number)}
        for row, wheel in enumerate(self.wheels, self.motion.wheels.start):
            curves[wheel] = _telemetry(wheel, WHEEL_READINGS, track, row)
        yield from self.poses.bake(bake, times, lambda numbers: motions[:, numbers], curves)
        if self.chassis.flotsam.vehicle.skid_marks:
            own = {name: track[name][:, self.motion.wheels] for name in ("contact", "normal", "skid")}
            add_skid_marks(bake, self.chassis, own, [wheel.width for wheel in self.motion.layout.wheels])

    def _key_times(self, spin: np.ndarray) -> np.ndarray:
        needed = abs(np.diff(spin, axis=0)) / self._steps
        if needed.max() > _MOST_KEYS_A_FRAME and self._steps.min() < _WIDEST_STEP:
            self._stage.warnings.append(
                f'The origin of "{self.wheels[self._steps.argmin()].name}" is so far from its hub that it will wobble '
                "in motion blur. Use Object > Set Origin > Origin to Geometry."
            )
        counts = np.clip(np.ceil(needed.max(axis=1)), 1, _MOST_KEYS_A_FRAME).astype(int)
        ends = np.r_[0, np.cumsum(counts)]
        return np.interp(np.arange(ends[-1] + 1), ends, np.arange(len(spin)))


class VehicleWriter:
    def __init__(self, cars: list[_CarWriter]) -> None:
        self._cars = cars

    def show(self, moment: Moment) -> None:
        before, after = moment.before["vehicle"], moment.after["vehicle"]
        track = {name: np.array([before[name], after[name]]) for name in before}
        for car in self._cars:
            car.poses.show(car.motion.motions(track, np.array([moment.share]))[0], moment.depsgraph)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        return sum(car.poses.bake_bytes(owners, count * _USUAL_KEYS_A_FRAME) for car in self._cars)

    def bake(self, bake: Bake) -> Iterator[float]:
        cars = [car for car in self._cars if car.chassis in bake.owners]
        if not cars:
            return
        outputs = [bake.frames[index]["vehicle"] for index in range(bake.count)]
        track = {name: np.array([output[name] for output in outputs]) for name in outputs[0]}
        for number, car in enumerate(cars):
            for share in car.bake(bake, track):
                yield (number + share) / len(cars)


def _telemetry(obj: Object, readings: dict[str, str], track: Arrays, row: int) -> list[Curve]:
    """As custom properties, which play and can drive things without Flotsam."""
    curves = []
    for name, description in readings.items():
        values = track[name][:, row]
        obj[PREFIX + name] = values[0].item()
        obj.id_properties_ui(PREFIX + name).update(description=description)
        curves.append((f'["{PREFIX}{name}"]', 0, np.arange(len(values)), values))
    return curves
