"""One water surface in motion."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..domain import Arrays
from ..errors import DivergedError, FlotsamError
from .currents import bent_currents
from .dry_vessels import keep_dry
from .flood.model import Flood
from .flow import SPEED, advect, set_flow
from .grid import Fields, calm_fields, f32
from .layout import distance_to, is_uneven, lay_grid
from .obstacles import Obstacles
from .setup import Pond
from .shapes import Shapes
from .shoaling import Shoaling
from .spray import Spray
from .stirring import TOO_LARGE, Stroke, stir
from .surface import Ageing, compose, foam_ageing, set_ambient
from .swell import Swell
from .vertices import Vertices
from .waves import Waves
from .weather import Weather
from .whirls import Whirls

_MOST_SUBSTEPS = 2000
_SAVED = ("height", "potential", "rise", "displaced", "foam")  # the other fields follow from these
_BLOCK = 2**22  # float32


class Displacer(NamedTuple):
    """Shapes that go from `start` to `end` in one step."""

    shapes: Shapes
    too_large: np.ndarray  # (shapes,) bool: set for those that dwarf a pond and make no waves in it
    strokes: int = 1  # the straight segments that their path needs
    pose: Callable[[float, float], object] | None = None  # puts `start` and `end` at two fractions of that path
    dams: np.ndarray | bool = True  # for each shape, whether a flood must go round it


class Model(Protocol):
    """Moves `Fields.height`, given `displaced` and the splashes added to `potential`."""

    potential: np.ndarray
    rise: np.ndarray

    def longest_substep(self, gravity: float) -> float: ...
    def settle(self, fields: Fields) -> None: ...
    def make_room(self, fields: Fields, change: np.ndarray) -> None: ...
    def advance(self, fields: Fields, gravity: float, duration: float) -> None: ...
    def save(self) -> Arrays: ...
    def load(self, state: Arrays) -> None: ...


class LivePond:
    def __init__(self, pond: Pond, weather: Weather) -> None:
        self.name, self.settings, self.weather = pond.name, pond.settings, weather
        self.grid, ground = lay_grid(pond)
        self.flood = Flood(pond, self.grid, ground) if self.grid.floods else None
        rest = pond.positions * (1, 1, 0) + (0, 0, self.grid.level) if self.flood else pond.positions
        self.vertices = Vertices(self.grid, rest)
        self._outputs = _fresh_arrays(4 * len(pond.positions))
        self._states = _fresh_arrays(len(_SAVED) * self.grid.wet.size)
        self.whirls = Whirls(self.grid, len(weather.vortices), pond.typical_edge())
        self.net = None
        if pond.settings.model == "NET":
            from .net import Net

            self.net = Net(pond, self.vertices, self.clearance)
        self.model: Model = self.net or Waves(self.grid, pond.settings)
        self.fields = calm_fields(self.model.potential, self.model.rise)
        self._scratch = np.zeros(self.grid.wet.shape, f32)
        self.swell: Swell | None = None  # from the first wind on
        self.flows = False
        self._crest: float | None = None
        self._flow_is_for: bytes | None = None
        self._unbent = self.fields.flow  # as it would be without land
        self.spray = Spray(self.grid, pond.settings, ground.canopy) if pond.settings.has_spray else None
        self._swelling = self.flood.depth_rate if self.flood else np.zeros_like(self._scratch)
        if self.flood:
            self.flood.start(self.fields, weather)
        self._follow_weather(0.0)

    @cached_property
    def clearance(self) -> np.ndarray:
        """In cells, from each cell to the edge of the mesh."""
        return distance_to(self.grid.outside > 0)

    @cached_property
    def inland(self) -> np.ndarray:
        """In cells, from each cell to the water: beyond a wall, or on an island."""
        return distance_to((self.grid.outside == 0) | (self.grid.wet > 0))

    @cached_property
    def _obstacles(self) -> Obstacles:
        return Obstacles(self.grid)

    @cached_property
    def _currents(self) -> np.ndarray | None:
        return bent_currents(self.grid) if not self.net and is_uneven(self.grid) else None

    @cached_property
    def _shoaling(self) -> Shoaling | None:
        is_needed = isinstance(self.model, Waves) and not self.flood and is_uneven(self.grid)
        return Shoaling(self.grid, self.model.pyramid) if is_needed else None  # type: ignore[attr-defined]

    def headroom(self) -> float:
        """How far above its level the surface may rise in the next frame, in m."""
        lapping = self.grid.cell if self.flood else 0.0
        return max(2 * self._crest_height(), self.swell.highest() if self.swell else 0.0) + lapping

    def is_calm(self) -> bool:
        """Whether a step with nothing in it, in the same weather, would change no bit."""
        if self.net or self.swell or self.flows or self._crest_height() or self.whirls.twist.any():
            return False
        return not (self._has_waves() or self.fields.foam.any() or (self.spray and self.spray.count))

    def _has_waves(self) -> bool:
        fields = self.fields
        return any(each.any() for each in (fields.potential, fields.height, fields.displaced, fields.rise))

    def _crest_height(self) -> float:
        if self._crest is None:
            surface = self.fields.surface
            self._crest = float((surface * self.grid.covered if self.flood else surface).max())
        return self._crest

    def take_jump(self, displacers: Sequence[Displacer]) -> None:
        """As a step begins: the water gives way to shapes that have jumped, and makes no wave of it."""
        before = self.fields.displaced.copy()
        self._stir(displacers, 0.0, 0.0, 0.0)
        self.model.make_room(self.fields, self.fields.displaced - before)

    def settle(self, displacers: Sequence[Displacer]) -> None:
        """At time zero: the water is calm around whatever starts in it."""
        if self.flood:
            self.flood.dam_with(displacers, 0.0)
            self.flood.publish(self.fields, 0.0)
            set_ambient(self.grid, self.fields)
        self._stir(displacers, 0.0, 0.0, 0.0)
        self.model.settle(self.fields)
        compose(self.grid, self.fields, self._scratch, Ageing())
        self._crest = None

    def step(self, duration: float, weather: Weather, displacers: Sequence[Displacer]) -> None:
        self.weather, grid, fields, settings = weather, self.grid, self.fields, self.settings
        substeps = math.ceil(duration / self.model.longest_substep(weather.gravity) - 1e-6) or 1
        if substeps > _MOST_SUBSTEPS:
            raise FlotsamError(
                f'The waves of "{self.name}" are too quick to follow. Make it larger, or lower its Detail or gravity.'
            )
        flowed = self.flows
        self._follow_weather(duration)
        if len(weather.vortices):
            self.whirls.advance(fields, weather.vortices, settings.foam, weather.gravity, duration)
        has_waves = not self.flood or bool(displacers) or self._has_waves()
        if self.flood:
            self.flood.advance(fields, weather, self.swell, duration)
            set_ambient(grid, fields)
            with self.flood.dents_held(fields):
                advect(grid, fields, self._scratch, self.flood.fastest(), duration, has_waves)
        elif self.flows:
            self._obstacles.disturb(fields, self._unbent, weather.gravity, settings.foam, duration)
            fastest = np.abs(weather.current).max() + np.abs(weather.vortices[:, SPEED]).sum()
            bends = self._unbent is not fields.flow  # beside a round pier the water is twice as fast
            advect(grid, fields, self._scratch, float(fastest) * (1 + bends), duration, True)
        if self.swell and self._shoaling:
            self._shoaling.scatter(fields, self.swell.fade, duration)
        if self.spray:
            self.spray.step(fields, self._swelling, weather, displacers, duration)
        if self.net and (self.flows or flowed or self.whirls.twist.any()):
            self._twist()
            self.net.drive(fields)
        for substep in range(substeps if has_waves else 0):
            self._stir(displacers, substep / substeps, (substep + 1) / substeps, duration / substeps)
            self.model.advance(fields, weather.gravity, duration / substeps)
        compose(grid, fields, self._scratch, foam_ageing(settings, grid.cell, weather.gravity, duration))
        self._crest = None
        if not np.isfinite(fields.shown[::8].sum() + fields.height[::8].sum()):
            raise DivergedError(self.name, "Slow down what moves through it.")

    def output(self, displacers: Sequence[Displacer]) -> Arrays:
        self._twist()
        positions, foam = self.vertices.place(
            self.fields.shown, self.fields.foam, None if self.net else next(self._outputs)
        )
        if self.net:
            positions = self.net.positions()
        for axis in range(2) if self.swell else ():
            positions[:, axis] += self.vertices.sample(self.fields.swell[axis])
        for displacer in displacers:
            keep_dry(self.grid, displacer.shapes, positions)
        output = {"positions": positions, "foam": foam}
        if self.settings.flow_attribute:
            output["flow"] = np.column_stack([*map(self.vertices.sample, self.fields.flow), np.zeros_like(foam)])
        if self.flood:
            output["wet"] = self.vertices.sample(self.flood.wetness)
        return output | (self.spray.output() if self.spray else {})

    def save(self) -> Arrays:
        state = {f"weather.{name}": value for name, value in self.weather._asdict().items()}
        state |= {"twist": self.whirls.twist, "streaks": self.whirls.streaks, **self.model.save()}
        state |= (self.flood.save() if self.flood else {}) | (self.spray.save() if self.spray else {})
        if self.swell:
            state |= {"amplitude": self.swell.amplitude, "phase": self.swell.phase}
            state |= {"swell": self.fields.swell, "swell_velocity": self.fields.swell_velocity}
        copies = next(self._states).reshape(len(_SAVED), *self.grid.wet.shape)
        np.stack([getattr(self.fields, name) for name in _SAVED], out=copies)
        return {name: np.array(value) for name, value in state.items()} | dict(zip(_SAVED, copies, strict=True))

    def load(self, state: Arrays) -> None:
        gravity, wind, current, vortices, sources, level = (state[f"weather.{name}"] for name in Weather._fields)
        self.weather = Weather(float(gravity), wind, current, vortices, sources, float(level))
        self._update_flow()
        if self.flood:
            self.flood.load(state, self.fields, self.weather)
        if self.spray:
            self.spray.load(state)
        self.whirls.twist, self.whirls.streaks = state["twist"].copy(), state["streaks"].copy()
        if "phase" in state:
            self.swell = self.swell or self._new_swell()
            self.swell.amplitude, self.swell.phase = state["amplitude"].copy(), state["phase"].copy()
        elif self.swell:
            self.swell, self.fields.swell[:], self.fields.swell_velocity[:] = None, 0, 0
        for name, field in self.fields._asdict().items():
            if name in state:
                field[:] = state[name]
        set_ambient(self.grid, self.fields)
        compose(self.grid, self.fields, self._scratch, Ageing())
        # `compose` has altered these two.
        self.fields.potential[:], self.fields.foam[:] = state["potential"], state["foam"]
        self._twist()
        self.model.load(state)
        self._crest = None

    def _new_swell(self) -> Swell:
        """The edge of the mesh stays where it is, so that no gap opens at a wall."""
        ramp = max(4.0, 0.08 * float(self.clearance.max()))
        return Swell(self.grid, self.settings, np.clip((self.clearance - 1) / f32(ramp), 0, 1))

    def _follow_weather(self, duration: float) -> None:
        changed, weather = self._update_flow(), self.weather
        if not (self.swell or self.net) and self.settings.swell > 0 and weather.wind.any() and self.grid.covered.any():
            self.swell = self._new_swell()
        if self.swell:
            self.swell.advance(self.fields, weather.wind, weather.current, weather.gravity, duration)
        if changed or self.swell:
            set_ambient(self.grid, self.fields)

    def _update_flow(self) -> bool:
        """Returns whether it changed."""
        if self.flood:
            self.flows = True
            return True
        weather = self.weather
        vortices = weather.vortices[weather.vortices[:, SPEED] != 0]
        self.flows = bool(len(vortices) or weather.current.any())
        wanted = np.r_[weather.gravity, weather.current, vortices.ravel()].tobytes() if self.flows else None
        changed, self._flow_is_for = wanted != self._flow_is_for, wanted
        if changed:
            set_flow(self.grid, self.fields, vortices, tuple(weather.current.tolist()), weather.gravity)
            self._unbent = self.fields.flow
            if weather.current.any() and self._currents is not None:
                self._unbent = self.fields.flow.copy()
                self.fields.flow[:] += np.tensordot(weather.current, self._currents, 1) - weather.current[:, None, None]
        return changed

    def _stir(self, displacers: Sequence[Displacer], first: float, last: float, duration: float) -> None:
        self.fields.displaced.fill(0)
        highest = self.swell.highest() if self.swell else 0.0
        if self.flood and displacers:
            highest += float(self.fields.dip.max(where=self.grid.covered > 0, initial=0))
        stroke = Stroke(first, last, 1.0, duration, self.weather.gravity, float(self.settings.foam), highest)
        for shapes, too_large, strokes, pose, _ in displacers:
            strips, count = np.empty(len(shapes.active), np.int64), max(math.ceil(strokes * (last - first)), 1)
            for part in range(count):
                own = stroke
                if pose and strokes > 1:
                    pose(first + (last - first) * part / count, first + (last - first) * (part + 1) / count)
                    own = stroke._replace(first=0.0, last=1.0, weight=1 / count)
                stir(self.grid, self.fields, shapes, own, strips)
                too_large |= strips == TOO_LARGE

    def _twist(self) -> None:
        turning = self.whirls.twist.any()
        self.vertices.twist(self.whirls.twists(self.weather.vortices, self.clearance) if turning else np.empty((0, 5)))


def _fresh_arrays(size: int) -> Iterator[np.ndarray]:
    """Cached arrays cannot be reused.

    Cutting them from a large block gets huge pages, which spares a page fault every 4 KiB.
    """
    while True:
        yield from np.empty((min(_BLOCK // size + 1, 16), size), f32)
