"""Turns the vehicle domain's output into the rigid motions of bodies and wheels, on frames and between them."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ..domain import Arrays
from .fitting import Layout


class CarMotion:
    """One vehicle's share of the output. Its parts are the body, then the wheels."""

    def __init__(self, layouts: Sequence[Layout], number: int) -> None:
        self.layout, self.number = layouts[number], number
        first = sum(len(layout.wheels) for layout in layouts[:number])
        self.wheels = slice(first, first + len(self.layout.wheels))
        forward, left, self._up = self.layout.axes
        self.hubs = np.array([wheel.hub for wheel in self.layout.wheels])
        self.axles = np.array([wheel.axle for wheel in self.layout.wheels])
        self._modelled_steer = np.arctan2(-self.axles @ forward, self.axles @ left)

    def motions(self, track: Arrays, times: np.ndarray) -> np.ndarray:
        """(times, parts, 4, 4) from where they were modelled. `track` has the outputs of frames, stacked."""
        before = np.minimum(times.astype(int), len(track["spin"]) - 1)
        after, share = np.minimum(before + 1, len(track["spin"]) - 1), (times - before)[:, None]

        def between(name: str, rows: int | slice) -> np.ndarray:
            return track[name][before, rows] * (1 - share) + track[name][after, rows] * share

        turn = Rotation.from_quat(between("turn", self.number), scalar_first=True).as_matrix()
        body = _about(turn, track["rest_centre"][0, self.number], between("centre", self.number))[:, None]
        lift, steer, spin = (between(name, self.wheels)[..., None] for name in ("lift", "steer", "spin"))
        steered = _turns((steer - self._modelled_steer[:, None]) * self._up)
        wheels = _about(steered @ _turns(spin * self.axles), self.hubs, self.hubs + lift * self._up)
        return np.concatenate([body, body @ wheels], axis=1)


def _turns(vectors: np.ndarray) -> np.ndarray:
    return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3)


def _about(turn: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The motion that turns about `start`, and takes that point to `end`."""
    motion = np.zeros((*turn.shape[:-2], 4, 4))
    motion[..., :3, :3], motion[..., 3, 3] = turn, 1
    motion[..., :3, 3] = end - (turn @ start[..., None])[..., 0]
    return motion
