"""A pond among other things. Alone it takes each frame in one step; with something in it, it goes tick by tick."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import load3, store3
from ..domain import Arrays, Span, Surroundings
from ..ports.medium import Samples
from .collider_shapes import ColliderShapes
from .grid import Fields, Grid, deposit, locate, read, water_velocity
from .pond import Displacer, LivePond
from .settings import WATER_DENSITY
from .setup import Pond
from .tuning import WAVE_DEPTH
from .weather import Forecast

if TYPE_CHECKING:
    from .floating import PieceShapes

_BORDER = 2  # cells around the water in which things count as in it


class PondMedium:
    """The pond as a `Liquid`. Only what is inside `box()` has any effect on it."""

    density = WATER_DENSITY

    def __init__(self, pond: Pond, number: int, surroundings: Surroundings) -> None:
        pond.check()
        self.uid, self.ignore, colliders = pond.uid, pond.ignore, surroundings.colliders
        outline = pond.box()
        outline[:, 2] = pond.level()
        self._forecast = Forecast(pond, number, outline.mean(axis=0))
        self.pond = LivePond(pond, self._forecast.at(surroundings.inputs))
        grid = self.pond.grid
        self.resolution = grid.cell
        outline[0, 2] -= grid.depth
        self._calm_box = outline + _BORDER * grid.cell * np.array([[-1], [1]])
        self._box = self._last_box = self._present_box()
        self._colliders = ColliderShapes(colliders, self, grid.cell)
        self.pieces: PieceShapes | None = None
        self._tick: Span | None = None
        self._done = 1.0  # the fraction of the frame that it has reached
        self._is_empty = False  # whether nothing moved in it during its last step

    def settle(self) -> None:
        """At time zero."""
        self.pond.settle(self.at_rest())
        self._colliders.begin_frame(self._box)
        self._last_box, self._box = self._box, self._present_box()

    def box(self) -> np.ndarray:
        return self._box

    def reach(self) -> np.ndarray:
        return np.array([np.minimum(self._box[0], self._last_box[0]), np.maximum(self._box[1], self._last_box[1])])

    def is_asleep(self) -> bool:
        return self._is_empty and self.pond.is_calm()

    def step(self, tick: Span) -> None:
        """After the solids have taken the tick."""
        self._tick = tick
        if tick.first == 0:
            self._done = 0.0
        if pieces := self.pieces and self.pieces.displacer(tick.duration):
            self.catch_up_with(tick)
            self._advance(tick, [pieces])
        elif tick.last == 1:
            self.catch_up()

    def catch_up_with(self, tick: Span) -> None:
        """To the tick's beginning."""
        if self._done < tick.first:
            whole = tick.since(self._done)
            self._advance(replace(whole, duration=whole.duration - tick.duration, last=tick.first), [])

    def catch_up(self) -> None:
        if self._tick and self._done < self._tick.last:
            self._advance(self._tick.since(self._done), [])

    def sample(self, points: np.ndarray) -> Samples:
        samples = Samples(np.empty(len(points)), np.empty(len(points)), np.empty((len(points), 3)))
        _sample(self.pond.grid, self.pond.fields, np.ascontiguousarray(points, float), samples)
        return samples

    def push(self, points: np.ndarray, impulses: np.ndarray) -> None:
        """What is vertical makes waves, and the rest drives a flood."""
        if self.pond.flood:
            self.pond.flood.push(np.stack([points, points], axis=1), impulses, np.arange(len(points)))
        _push(self.pond.grid, self.pond.fields, *(np.ascontiguousarray(each, float) for each in (points, impulses)))

    def output(self) -> Arrays:
        return self.pond.output(self.at_rest(vessels_only=True))

    def too_large(self) -> list[str]:
        """The names of the shapes that are too large to make waves in it."""
        return self._colliders.too_large() + (self.pieces.too_large() if self.pieces else [])

    def save(self) -> Arrays:
        return self.pond.save() | self._colliders.save() | (self.pieces.save() if self.pieces else {})

    def load(self, state: Arrays) -> None:
        self.pond.load(state)
        self._colliders.load(state)
        if self.pieces:
            self.pieces.load(state)
        self._box = self._last_box = self._present_box()
        self._tick, self._done, self._is_empty = None, 1.0, False

    def _present_box(self) -> np.ndarray:
        box = self._calm_box.copy()
        box[1, 2] += self.pond.headroom()
        return box

    def at_rest(self, vessels_only: bool = False) -> list[Displacer]:
        """What is in it as the frame ends."""
        displacers = self._colliders.at_rest(self._box, vessels_only), self.pieces and self.pieces.displacer(0.0)
        return [displacer for displacer in displacers if displacer]

    def _advance(self, span: Span, pieces: list[Displacer]) -> None:
        has_jumped = span.first == 0 and self._colliders.begin_frame(self._box)
        colliders = self._colliders.displacer(span.first, span.last)
        displacers = [colliders, *pieces] if colliders else pieces
        if has_jumped or (span.first == 0 and self.pieces and self.pieces.have_jumped):
            self.pond.take_jump(displacers)
        if self.pond.flood and span.first == 0:
            self.pond.flood.dam_with(displacers, span.duration)
        self.pond.step(span.duration, self._forecast.between(span.before, span.after, span.last), displacers)
        self._done, self._is_empty = span.last, not displacers
        if span.last == 1:
            self._last_box, self._box = self._box, self._present_box()


@kernel
def _sample(grid: Grid, fields: Fields, points: np.ndarray, samples: Samples) -> None:
    for index in range(len(points)):
        point = load3(points, index)
        spot = locate(grid, point.x, point.y)
        samples.depth[index] = depth = grid.level + read(fields.surface, spot) - point.z
        samples.cover[index] = read(grid.covered, spot) if point.z > grid.level - grid.depth - grid.cell else 0.0
        nearness = 1 / (1 + max(depth, 0.0) / (WAVE_DEPTH * grid.cell))
        store3(samples.velocity, index, water_velocity(grid, fields, spot, nearness))


@kernel
def _push(grid: Grid, fields: Fields, points: np.ndarray, impulses: np.ndarray) -> None:
    for index in range(len(points)):
        if impulses[index, 2] != 0:
            deposit(grid, fields.potential, points[index, 0], points[index, 1], impulses[index, 2] / WATER_DENSITY)
