"""All the ponds of a scene."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..domain import Arrays, Inputs, Span, Surroundings
from ..scene.air import Air
from ..scene.fields import WIND, ForceFields
from .pond import LivePond, Mover, Weather
from .setup import WaterInputs, WaterSetup
from .shapes import Shapes, collider_shapes


class _Source(NamedTuple):
    names: Sequence[str]
    too_large: np.ndarray
    pose: Callable[[Span | None], tuple[Shapes, float, float]]


class WaterDomain:
    def __init__(self, setup: WaterSetup, surroundings: Surroundings) -> None:
        self.setup, self.surroundings = setup, surroundings
        self.low, self.high = np.reshape([pond.box() for pond in setup.ponds], (-1, 2, 3)).transpose(1, 0, 2)
        self._recent: list[tuple[Inputs, tuple[np.ndarray, ...]]] = []  # both ends of the frame, for its ticks
        self._steady: tuple[tuple[np.ndarray, ...], list[Weather]] | None = None  # while nothing of it changes
        members = surroundings.colliders.members
        still = [member for member in members if not member.moves]
        weather = self._weather(surroundings.inputs, surroundings.inputs, 0.0)
        self.ponds = [LivePond(pond, still, its) for pond, its in zip(setup.ponds, weather, strict=True)]
        self._calm_boxes = np.stack([self.low, self.high], axis=1)
        for box, grid in zip(self._calm_boxes, (pond.grid for pond in self.ponds), strict=True):
            box[:, 2] = grid.level - grid.depth, grid.level
            box += [[-2 * grid.cell], [2 * grid.cell]]
        self._sources: list[_Source] = []
        shapes = collider_shapes(surroundings.colliders, self.finest_cell())
        self.add_shapes(
            [member.name for member in members if member.moves],
            lambda span: (shapes, span.first, span.last) if span else (shapes, 1.0, 1.0),
        )

    def finest_cell(self) -> float:
        return min((pond.grid.cell for pond in self.ponds), default=1.0)

    def boxes(self) -> np.ndarray:
        """(ponds, 2, 3): the corners of a box around each pond, from its bed to well above its crests."""
        boxes = self._calm_boxes.copy()
        boxes[:, 1, 2] += [2 * pond.crest_height() for pond in self.ponds]
        return boxes

    def add_shapes(self, names: Sequence[str], pose: Callable[[Span | None], tuple[Shapes, float, float]]) -> None:
        """At time zero, adds things that displace water.

        `pose(span)` returns their shapes, and the shares of the way from `start` to `end` at which the span begins and
        ends. `pose(None)` asks for them as they are, in `end`.
        """
        if names:
            self._sources.append(_Source(names, np.zeros(len(names), bool), pose))
        for pond in self.ponds:
            pond.settle(self._movers(None))

    def step(self, span: Span) -> None:
        movers = self._movers(span)
        weather = self._weather(span.before, span.after, span.last)
        for pond, its in zip(self.ponds, weather, strict=True):
            pond.step(span.duration, its, movers)

    def output(self) -> Arrays:
        movers = self._movers(None)
        return _numbered([pond.output(movers) for pond in self.ponds])

    def warnings(self) -> list[str]:
        return [
            f'"{source.names[shape]}" is much larger than the water, so it makes no waves.'
            for source in self._sources
            for shape in np.flatnonzero(source.too_large)
        ]

    def reach(self) -> np.ndarray:
        return self.boxes()

    def is_asleep(self) -> bool:
        return False

    def save(self) -> Arrays:
        marks = {f"too_large/{number}": source.too_large.copy() for number, source in enumerate(self._sources)}
        return _numbered([pond.save() for pond in self.ponds]) | marks

    def load(self, state: Arrays) -> None:
        for number, pond in enumerate(self.ponds):
            ending = f"/{number}"
            pond.load({name.removesuffix(ending): array for name, array in state.items() if name.endswith(ending)})
        for number, source in enumerate(self._sources):
            source.too_large[:] = state[f"too_large/{number}"]

    def _movers(self, span: Span | None) -> list[Mover]:
        return [Mover(*source.pose(span), source.too_large) for source in self._sources]

    def _weather(self, before: Inputs, after: Inputs, share: float) -> list[Weather]:
        first, last = self._animated(before), self._animated(after)
        if first is last and self._steady and self._steady[0] is last:
            return self._steady[1]
        gravity, winds, currents, *vortices = (a + (b - a) * share for a, b in zip(first, last, strict=True))
        weather = [Weather(max(float(gravity), 0.0), *own) for own in zip(winds, currents, vortices, strict=True)]
        self._steady = (last, weather) if first is last else None
        return weather

    def _animated(self, inputs: Inputs) -> tuple[np.ndarray, ...]:
        """Gravity, the winds, the currents, and then each pond's vortices, as rows of x, y, radius, speed."""
        for known, values in self._recent:
            if _have_the_same_weather(known, inputs):
                return values
        own = inputs.domains.get("water") or (WaterInputs(),) * len(self.low)
        vortices = [[(*each.centre[:2], max(each.radius, 1e-4), each.speed) for each in its.vortices] for its in own]
        currents = np.array([its.current for its in own], float)
        winds = _mean_winds(inputs.fields, (self.low + self.high) / 2)
        values = -inputs.gravity[2], winds, currents, *(np.array(rows, float).reshape(-1, 4) for rows in vortices)
        self._recent = [*self._recent[-1:], (inputs, values)]
        return values


def _have_the_same_weather(first: Inputs, second: Inputs) -> bool:
    """What is not animated is passed on from frame to frame as the very same object."""
    is_shared = first.fields is second.fields and first.domains.get("water") == second.domains.get("water")
    return bool(is_shared and first.gravity[2] == second.gravity[2])


def _mean_winds(fields: ForceFields, points: np.ndarray) -> np.ndarray:
    """(n, 2) m/s. Gusts and eddies pass too soon to raise waves."""
    if not len(fields.kind):
        return np.zeros((len(points), 2))
    winds = ForceFields(*(column[fields.kind == WIND] for column in fields))
    return Air(winds._replace(gusts=np.zeros_like(winds.gusts))).velocities(points)[:, :2].copy()


def _numbered(ponds: Sequence[Arrays]) -> Arrays:
    return {f"{name}/{number}": array for number, arrays in enumerate(ponds) for name, array in arrays.items()}
