"""What the artist's animation does to one pond: gravity, wind, current, vortices, sources and level."""

from typing import NamedTuple

import numpy as np

from ..domain import Inputs
from ..scene.air import Air
from ..scene.fields import WIND, ForceFields
from .setup import Pond, WaterInputs

_CALM = WaterInputs()


class Weather(NamedTuple):
    gravity: float  # m/s², downward
    wind: np.ndarray  # (2,) m/s
    current: np.ndarray  # (2,) m/s
    vortices: np.ndarray  # (k, 4): x, y, radius, speed
    sources: np.ndarray  # (k, 6): x, y, radius, rate, and the velocity along X and Y
    level: float  # m


class Forecast:
    """Of the pond that has this number in `Inputs.domains["water"]`."""

    def __init__(self, pond: Pond, number: int, centre: np.ndarray) -> None:
        self._number, self._centre, self._gravity_scale = number, centre, pond.settings.gravity_scale
        self._recent: list[tuple[ForceFields, WaterInputs, float, Weather]] = []  # at both ends of the frame

    def between(self, before: Inputs, after: Inputs, fraction: float) -> Weather:
        first, last = self.at(before), self.at(after)
        return last if first is last else Weather(*(a + (b - a) * fraction for a, b in zip(first, last, strict=True)))  # type: ignore[arg-type,operator]

    def at(self, inputs: Inputs) -> Weather:
        own = inputs.domains["water"][self._number] if inputs.domains.get("water") else _CALM
        gravity = max(-float(inputs.gravity[2]) * self._gravity_scale, 0.0)
        for fields, known, known_gravity, weather in self._recent:
            if fields is inputs.fields and known == own and known_gravity == gravity:
                return weather
        rows = [(*each.centre[:2], max(each.radius, 1e-4), each.speed) for each in own.vortices]
        vortices = np.array(rows, float).reshape(-1, 4)
        sources = np.reshape(
            [(*each.centre[:2], each.radius, each.rate, *each.velocity) for each in own.sources], (-1, 6)
        )
        wind, current = _mean_wind(inputs.fields, self._centre), np.array(own.current, float)
        weather = Weather(gravity, wind, current, vortices, sources, own.level)
        self._recent = [*self._recent[-1:], (inputs.fields, own, gravity, weather)]
        return weather


def _mean_wind(fields: ForceFields, point: np.ndarray) -> np.ndarray:
    """Gusts and eddies pass too soon to raise waves."""
    if not len(fields.kind):
        return np.zeros(2)
    winds = ForceFields(*(column[fields.kind == WIND] for column in fields))
    return Air(winds._replace(gusts=np.zeros_like(winds.gusts))).velocities(point[None])[0, :2].copy()
