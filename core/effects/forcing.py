"""The gravity and the force fields of a whole shot, for particles that are worked out after it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..scene.air import Air
from ..scene.fields import ForceFields, force_fields
from ..scene.pull import field_pulls


class Forcing(NamedTuple):
    """Each entry holds until its time, and the last for ever."""

    times: np.ndarray  # s, rising
    gravity: Sequence[np.ndarray]  # (3,) m/s²
    fields: Sequence[ForceFields]

    @classmethod
    def steady(cls, gravity: np.ndarray, fields: ForceFields | None = None) -> "Forcing":
        return cls(np.zeros(1), [np.asarray(gravity, float)], [fields or force_fields()])

    def gravity_at(self, time: float) -> np.ndarray:
        return self.gravity[self._index(time)]

    def sample(self, points: np.ndarray, velocities: np.ndarray, time: float, step: float) -> tuple[np.ndarray, ...]:
        """The air's velocity, and the pull and the rate of `field_pull`, for the `step` that begins at that time."""
        fields, middle = self.fields[self._index(time + step / 2)], time + step / 2
        return Air(fields, middle).velocities(points), *field_pulls(fields, points, velocities, middle, step)

    def _index(self, time: float) -> int:
        return min(int(np.searchsorted(self.times, time)), len(self.times) - 1)
