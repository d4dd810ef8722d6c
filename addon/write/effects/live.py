"""Debris, dust and bars in the preview. Particles are made as their events come, under the forces of that moment."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from bpy.types import NodeTree

from ....core.effects.bars import rods_of
from ....core.effects.debris import MOST_CHIPS, make_debris
from ....core.effects.dust import MOST_PUFFS, make_dust, usual_face
from ....core.effects.forcing import Forcing
from ....core.effects.rays import Scenery
from ....core.events import Events, frame_events, join_events
from ....core.rigid.displacement import motions_between, moved_points
from ...blender.nodes import Graph
from ...read.stage import Stage
from ..live_objects import LiveTable, only_for_preview
from ..writer import Moment
from . import bars, debris, dust
from .buildings import Building

Columns = dict[str, np.ndarray]

_FLIGHT = 2.5  # s for which chips are followed
_BURST = 0.1  # of the particles that are left to make: the most for one frame


class _Particles:
    def __init__(self, table: LiveTable, number: str, most: int) -> None:
        self._table, self._number, self._most = table, number, most
        self._columns: Columns = {}
        self.count = 0

    def room(self, frames: int) -> int:
        return round((self._most - self.count) * (1 - (1 - _BURST) ** frames))

    def add(self, columns: Columns) -> None:
        if len(numbers := columns[self._number]):
            columns[self._number], self.count = numbers + self.count, self.count + int(numbers.max()) + 1
            self._columns = {
                name: np.concatenate([self._columns.get(name, new[:0]), new]) for name, new in columns.items()
            }

    def show(self, now: float) -> None:
        if self._columns:
            rows = np.flatnonzero((self._columns["start"] <= now) & (now < self._columns["end"]))
            self._table.show(
                {name: each[rows] for name, each in self._columns.items()} | {"now": np.full(len(rows), now)}
            )


class LiveEffects:
    def __init__(self, stage: Stage, building: Building) -> None:
        self._stage, self._building, self._done = stage, building, 0
        self._debris = _Particles(self._table("Debris", self._debris_tree), "chip", MOST_CHIPS)
        self._dust = _Particles(self._table("Dust", self._dust_tree), "puff", MOST_PUFFS)
        self._bars, self._rods = bars.bars_of(stage, building), self._table("Bars", self._bar_tree)
        self._face = 0.0  # m²: the area of a usual broken face

    def show(self, moment: Moment) -> None:
        settings, last = self._stage.scene.flotsam.effects, moment.index + bool(moment.fraction)
        if settings.use_debris or settings.use_dust:
            times = moment.frames.times()
            if last > self._done:
                events = join_events(frame_events(moment.frames[index]) for index in range(self._done + 1, last + 1))
                self._make(self._building.events(events), moment, times[: last + 1], last - self._done)
                self._done = last
            now = times[moment.index] + (times[last] - times[moment.index]) * moment.fraction
            self._debris.show(now)
            self._dust.show(now)
        if self._bars:
            self._show_bars(moment)

    def _make(self, events: Events, moment: Moment, times: np.ndarray, frames: int) -> None:
        if not len(events.time):
            return
        building, settings, metres = self._building, self._stage.scene.flotsam.effects, self._stage.metres
        steps, scale = moment.frames.steps[: len(times)], building.sources[0].flotsam.body.gravity_scale
        forcing = Forcing(np.array(times), [each.gravity * scale for each in steps], [each.fields for each in steps])
        rng, self._face = np.random.default_rng([building.uid, len(times)]), self._face or usual_face(events)
        if settings.use_debris:
            until, most = times[-1] + _FLIGHT, self._debris.room(frames)
            arcs = make_debris(events, settings.debris_amount, forcing, self._scenery, until, rng, most)
            self._debris.add(debris.debris_columns(building, arcs, metres, rng))
        if settings.use_dust:
            most = self._dust.room(frames)
            puffs = make_dust(events, settings.dust_amount, forcing, self._scenery, rng, most, self._face)
            self._dust.add(dust.dust_columns(puffs, metres))

    def _show_bars(self, moment: Moment) -> None:
        assert self._bars
        output, bond, first = moment.before["destruction"], self._bars.bond, moment.frames[0]["rigid"]
        is_cracked = output["health"][bond] == 0
        rods = rods_of(
            self._bars, np.where(is_cracked, -1, np.inf), np.where(is_cracked & ~output["bars"][bond], 0, np.inf)
        )
        rods = type(rods)(*(column[np.isinf(rods.end)] for column in rods))
        poses = (moment.blend("rigid", name) for name in ("position", "orientation"))
        motions = motions_between(first["position"], first["orientation"], *poses)
        points = moved_points(rods.points.reshape(-1, 3), rods.pieces.ravel(), motions).reshape(-1, 2, 3)
        self._rods.show(bars.rod_columns(rods._replace(points=points), self._stage.metres))

    @cached_property
    def _scenery(self) -> Scenery:
        still = (each.vertices[each.triangles] for each in self._stage.colliders if not each.moves)
        corners = np.concatenate([np.empty((0, 3, 3)), *still])
        return Scenery(corners, np.zeros(len(corners), bool))

    def _table(self, effect: str, build: Callable[[Graph], NodeTree]) -> LiveTable:
        name = self._building.name(f"{effect} Preview")
        return LiveTable(self._stage.scene, name, lambda: build(Graph(f".Flotsam {effect}")))

    def _debris_tree(self, graph: Graph) -> NodeTree:
        return debris.debris_tree(graph, graph.source, graph.attribute("now"), self._building.materials)

    def _dust_tree(self, graph: Graph) -> NodeTree:
        material = only_for_preview(
            dust.new_dust_material(self._building, "Dust Preview", self._face**0.5, self._stage.metres)
        )
        return dust.dust_tree(
            graph, graph.source, graph.attribute("now"), material, self._face**0.5 / self._stage.metres
        )

    def _bar_tree(self, graph: Graph) -> NodeTree:
        ends = [graph.attribute(name, "FLOAT_VECTOR") for name in ("position", "tip")]
        return bars.rod_tree(
            graph, graph.source, ends, only_for_preview(bars.bar_material(self._building.name("Bars Preview")))
        )
