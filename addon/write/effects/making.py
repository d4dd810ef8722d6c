"""Makes the effects of one bake from its stream of events."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ....core.effects.debris import make_debris
from ....core.effects.dust import make_dust, usual_face
from ....core.effects.forcing import Forcing
from ....core.effects.markers import highlights
from ....core.effects.navigation import Navigator, Solid, grid_window
from ....core.effects.rays import Scenery
from ....core.effects.settings import Agent
from ....core.effects.sound import sound_cues
from ....core.events import Events, frame_events, join_events
from ....core.rigid.displacement import motions_between
from ...effects.log import claim, write_log
from ...objects import owner_of
from ...read.mesh import transformed
from ...read.rigid import RigidReading
from ...read.stage import Stage, settings_from
from ..writer import Bake
from . import timeline
from .bars import add_bars, bars_of
from .buildings import Building, buildings_of
from .cracks import Cracks
from .debris import add_debris
from .dust import add_dust
from .navigation import add_surface

_NAVIGATION_PERIOD = 0.25  # s between two updates
_AFTER_A_PAUSE = 1e-5  # s
_IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def check_effects(stage: Stage) -> None:
    """Refuses or warns now, not after the simulation."""
    settings = stage.scene.flotsam.effects
    if settings.use_navigation:
        grid_window(_bounds(_pieces(stage), settings.navigation_margin), settings_from(Agent, settings.agent))
    if settings.use_sound and not bpy.app.build_options.audaspace:
        stage.warnings.append("This Blender was built without sound, so no strips are made. Bake in another.")
    elif settings.use_sound:
        timeline.sound_files(stage, stage.warnings)


def make_effects(bake: Bake, cracks: dict[Object, Cracks]) -> Iterator[float]:
    maker, settings = _Maker(bake), bake.scene.flotsam.effects
    yield from maker.gather()
    buildings = buildings_of(bake.stage, bake.owners)
    for done, building in enumerate(buildings):
        maker.add_effects(building, cracks)
        yield 0.2 + 0.3 * done / len(buildings)
    if settings.use_navigation:
        yield from maker.navigate()
    maker.log()


class _Maker:
    def __init__(self, bake: Bake) -> None:
        self.bake, self.stage, self.settings = bake, bake.stage, bake.scene.flotsam.effects
        self.objects = bake.stage.reading(RigidReading).piece_objects
        numbers: dict[Any, int] = {}
        self.owner_of_piece = np.array([numbers.setdefault(owner_of(obj), len(numbers)) for obj in self.objects])
        self.owners = list(numbers)
        self.events = join_events([])
        self.has_moved = np.zeros(len(self.objects), bool)

    def gather(self) -> Iterator[float]:
        parts, first = [], self.bake.frames[0]["rigid"]["position"]
        seconds = self.bake.tempo.seconds
        for index in range(self.bake.count):
            frame = self.bake.frames[index]
            parts.append(events := frame_events(frame))
            if index > 1 and seconds[index - 1] == seconds[index - 2]:  # or they would show throughout the pause
                parts[-1] = events._replace(time=np.maximum(events.time, seconds[index - 1] + _AFTER_A_PAUSE))
            self.has_moved |= (frame["rigid"]["position"] != first).any(axis=1)
            yield 0.2 * index / self.bake.count
        self.events = join_events(parts)

    def add_effects(self, building: Building, cracks: dict[Object, Cracks]) -> None:
        bake, settings, events = self.bake, self.settings, building.events(self.events)
        forcing = self._forcing(building.sources[0])
        for source in building.sources:
            if source.flotsam.fracture.explode:
                bake.on_success.callback(setattr, source.flotsam.fracture, "explode", 0)
            if source in cracks:
                cracks[source].bake(bake, events)
        if bars := bars_of(self.stage, building):
            add_bars(bake, building, bars)
        if settings.use_debris:
            rng, duration = np.random.default_rng([building.uid, 0]), bake.tempo.seconds[-1]
            arcs = make_debris(events, settings.debris_amount, forcing, self._scenery, duration, rng)
            if len(arcs.chip):
                add_debris(bake, building, arcs, rng)
        if settings.use_dust:
            puffs = make_dust(
                events, settings.dust_amount, forcing, self._scenery, np.random.default_rng([building.uid, 1])
            )
            if len(puffs.start):
                add_dust(bake, building, puffs, usual_face(events) ** 0.5)

    def navigate(self) -> Iterator[float]:
        bake, seconds, pieces = self.bake, np.array(self.bake.tempo.seconds), _pieces(self.stage)
        owners = [obj for obj in self.owners if obj in bake.owners]
        if not owners:
            return
        agent, bounds = settings_from(Agent, self.settings.agent), _bounds(pieces, self.settings.navigation_margin)
        navigator, last = Navigator(agent, bounds, self._colliders(), pieces), bake.count - 1
        due = np.searchsorted(seconds, np.arange(0, seconds[-1], _NAVIGATION_PERIOD) - _AFTER_A_PAUSE)
        for index in sorted({*due.tolist(), last}):
            later = np.searchsorted(seconds, seconds[index], "right")
            beside = later if later <= last else max(np.searchsorted(seconds, seconds[index]) - 1, 0)
            interval = abs(seconds[beside] - seconds[index])
            navigator.update(seconds[index], self._motions(index), self._motions(int(beside)), interval)
            yield 0.5 + 0.5 * index / last
        surface = navigator.surface()
        if len(surface.centres):
            add_surface(bake, owners, surface)
        else:
            self.stage.warnings.append("There is nowhere to walk. Make the ground a collider, or the agent smaller.")

    def log(self) -> None:
        """Stores the events, and puts their sounds and markers on the timeline once the bake has succeeded."""
        bake, stage = self.bake, self.stage
        in_scope = np.array([obj in bake.owners for obj in self.owners])
        events = self.events.where(in_scope[self._owners_of(self.events)])
        if not len(events.time):
            return
        owners = self._owners_of(events)
        holders = {number: bake.recorder(obj) for number, obj in enumerate(self.owners) if obj in bake.owners}
        token = write_log(
            events, bake.tempo, owners, holders, [each.name for each in stage.reading(RigidReading).setup.pieces]
        )
        if self.settings.use_sound and bpy.app.build_options.audaspace:
            cues = [(cue, claim(token, self.owner_of_piece[cue.piece])) for cue in sound_cues(events)]
            bake.on_success.callback(timeline.add_strips, bake, cues, timeline.sound_files(stage, []))
        if self.settings.use_markers:
            found = [(each, claim(token, each.owner)) for each in highlights(events, owners)]
            bake.on_success.callback(timeline.add_markers, bake, found, [obj.name for obj in self.owners])
        bake.on_success.callback(timeline.tidy_timeline, bake.scene)  # runs first, and frees the last bake's channels

    def _owners_of(self, events: Events) -> np.ndarray:
        return self.owner_of_piece[events.pieces[:, 0]]

    def _motions(self, index: int) -> np.ndarray:
        first, now = self.bake.frames[0]["rigid"], self.bake.frames[index]["rigid"]
        return motions_between(first["position"], first["orientation"], now["position"], now["orientation"])

    def _colliders(self) -> list[Solid]:
        colliders = self.bake.setup.colliders
        return [(each.vertices, each.triangles) for each in colliders if not each.moves]

    @cached_property
    def _scenery(self) -> Scenery:
        """What particles land on: still colliders, and the solids that never move."""
        colliders = self._colliders()
        still = [piece for piece, moved in zip(_pieces(self.stage), self.has_moved, strict=True) if not moved]
        corners = np.concatenate([np.empty((0, 3, 3)), *(vertices[faces] for vertices, faces in colliders + still)])
        return Scenery(corners, np.arange(len(corners)) >= sum(len(faces) for _, faces in colliders))

    def _forcing(self, source: Object) -> Forcing:
        steps, scale = self.bake.frames.steps[: self.bake.count], source.flotsam.body.gravity_scale
        return Forcing(
            np.array(self.bake.tempo.seconds), [each.gravity * scale for each in steps], [each.fields for each in steps]
        )


def _pieces(stage: Stage) -> list[Solid]:
    pieces = stage.reading(RigidReading).setup.pieces
    poses = (np.array([getattr(piece, name) for piece in pieces], float) for name in ("position", "orientation"))
    matrices = motions_between(np.zeros(3), _IDENTITY, *poses)
    return [(transformed(p.vertices, m), p.triangles) for p, m in zip(pieces, matrices, strict=True)]


def _bounds(pieces: list[Solid], margin: float) -> np.ndarray:
    points = np.concatenate([vertices for vertices, _ in pieces])
    return np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])
