"""Turns the vehicle domain's output into the rigid motions of bodies and wheels, on frames and between them."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ..domain import Arrays
from ..geometry.runs import owners_of, starts_of
from .fitting import Layout


class PartMotions:
    """The parts are all the bodies, and then all the wheels in the order of the output."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self.wheel_starts = starts_of([len(layout.wheels) for layout in layouts])
        car_of_wheel = owners_of(self.wheel_starts)
        self._car_of_part = np.concatenate([np.arange(len(layouts)), car_of_wheel])
        forward, left, self._up = np.array([layout.axes for layout in layouts])[car_of_wheel].swapaxes(0, 1)
        self.hubs = np.array([wheel.hub for layout in layouts for wheel in layout.wheels])
        self.axles = np.array([wheel.axle for layout in layouts for wheel in layout.wheels])
        self._modelled_steer = np.arctan2(-(self.axles * forward).sum(axis=1), (self.axles * left).sum(axis=1))

    def parts_of(self, car: int) -> np.ndarray:
        return np.flatnonzero(self._car_of_part == car)

    def motions(self, track: Arrays, times: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """(times, parts, 4, 4) from where they were modelled. `track` has the outputs of frames, stacked."""
        before = np.minimum(times.astype(int), len(track["spin"]) - 1)[:, None]
        after, t = np.minimum(before + 1, len(track["spin"]) - 1), (times[:, None] - before)[..., None]

        def between(name: str, rows: np.ndarray) -> np.ndarray:
            values = np.atleast_3d(track[name])
            return values[before, rows] * (1 - t) + values[after, rows] * t

        cars, is_wheel = self._car_of_part[parts], parts >= len(self.wheel_starts) - 1
        rotation = Rotation.from_quat(between("turn", cars).reshape(-1, 4), scalar_first=True).as_matrix()
        motions = _about(rotation.reshape(len(times), -1, 3, 3), track["rest_centre"][0, cars], between("centre", cars))
        if len(wheels := parts[is_wheel] - (len(self.wheel_starts) - 1)):
            lift, steer, spin = (between(name, wheels) for name in ("lift", "steer", "spin"))
            up, hubs = self._up[wheels], self.hubs[wheels]
            steered = _rotations((steer - self._modelled_steer[wheels, None]) * up)
            on_body = _about(steered @ _rotations(spin * self.axles[wheels]), hubs, hubs + lift * up)
            motions[:, is_wheel] = motions[:, is_wheel] @ on_body
        return motions


def _rotations(vectors: np.ndarray) -> np.ndarray:
    return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3)


def _about(rotation: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The motion that turns about `start`, and takes that point to `end`."""
    motion = np.zeros((*rotation.shape[:-2], 4, 4))
    motion[..., :3, :3], motion[..., 3, 3] = rotation, 1
    motion[..., :3, 3] = end - (rotation @ start[..., None])[..., 0]
    return motion
