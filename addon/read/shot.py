"""Reads a whole scene."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.compute.blas import blas_on_one_thread
from ...core.domain import Inputs
from ...core.errors import FlotsamError
from ...core.world.setup import Setup
from ..discovery import modules_by_part
from ..objects import Cast, carrier_of, deforming_settings, is_baked, is_linked, peek, role_of
from ..properties.common import SETTINGS_VERSION
from .clock import Clock
from .colliders import ColliderReader
from .files import check_files
from .followers import following_warning, refuse_if_carried
from .forces import acting_fields, field_warnings, read_fields, read_gravity
from .hidden import keep_evaluated
from .identity import number_cast
from .mesh import read_array
from .motion import is_animated, may_have_keyed_settings, may_move
from .parts import find_parts, instancers_in_bodies, live_parts
from .rig_followers import note_readers, settle_followers
from .scenery import Scenery
from .stage import Stage
from .unused import unused_input_warnings


class Shot:
    """A scene's setup, and the means to read its inputs at any frame. It holds objects, so undo invalidates it."""

    @blas_on_one_thread()
    def __init__(self, scene: Scene, clock: Clock, cast: Cast) -> None:
        view_layer, everyone = clock.view_layer, cast
        everyone.parts = find_parts(scene, view_layer, everyone)
        scenery = Scenery(scene, view_layer, everyone.acting(view_layer))
        number_cast(everyone, scenery.numbered())
        cast = everyone.acting(view_layer)
        scenery.put_in_order(cast)
        self._fields = acting_fields(scenery.fields)
        # A fractured source is hidden on purpose, and only its chunks are read.
        with_roles = (obj for obj in cast.everyone() if role_of(obj) != "FRACTURE")
        inputs = list(dict.fromkeys([*with_roles, *scenery.objects(), *live_parts(cast)]))
        instancers = [*scenery.instancers(), *instancers_in_bodies(cast)]
        _check_readable(cast, inputs)
        check_files([*(obj for obj in inputs if role_of(obj) != "CHUNK"), *cast.live("FRACTURE")])
        for obj in (*self._fields, *cast.by_role["VORTEX"], *cast.by_role["SOURCE"]):
            refuse_if_carried(obj)
        keep_evaluated(scene, view_layer, inputs, instancers)
        clock.refreshed()

        self.stage = stage = Stage(scene, clock, cast)
        followers = dict.fromkeys([*_read_at_every_frame(cast), *self._fields])
        stage.warnings += [*filter(None, map(following_warning, followers)), *dict.fromkeys(scenery.warnings)]
        stage.warnings += field_warnings(scenery.fields)
        self._colliders = ColliderReader(stage, scenery)
        stage.colliders = self._colliders.colliders
        for part, reader in modules_by_part("read").items():
            if reading := reader.read(stage):
                stage.readings[part] = reading
        readings = stage.readings
        colliders = settle_followers(stage, followers)
        moving = (number for number, each in enumerate(stage.colliders) if each.moves)
        self._is_traced = [number in colliders for number in moving]  # for each trajectory that is read
        domains = {part: reading.setup for part, reading in readings.items() if reading.setup}
        self.setup = Setup(domains, tuple(colliders.values()), stage.time_scale.frame_time, stage.timeline.origin)

        extras = [obj for reading in readings.values() for obj in reading.watched]
        check_files(extras)
        note_readers(stage, [*cast.everyone(), *inputs, *extras])
        keep_evaluated(scene, view_layer, inputs + extras, instancers)
        stage.warnings += unused_input_warnings(stage, everyone)
        self.watched = {obj.session_uid for obj in (*cast.everyone(), *inputs, *extras)}
        self.keyed = {obj.session_uid for obj in inputs if may_have_keyed_settings(obj)}
        self._fields_are_fixed = not any(is_animated(scene) or may_move(obj) for obj in self._fields)
        self.is_animated = (
            is_animated(scene)
            or any(reading.animated for reading in readings.values())
            or any(collider.moves for collider in self.setup.colliders)
            or not self._fields_are_fixed
        )
        # Simulation nodes without a cache start over when the scene goes back a frame.
        self.may_be_rewound = bool(read_array(scene.objects, "use_simulation_cache", bool).all())
        stage.movers.start()
        self._timed = {0: 0}  # for each index, the last one up to which time has passed
        self.first_inputs = self.steady_inputs = self._last = self._read_inputs(clock.refreshed(), None)

    def inputs(self, clock: Clock, index: int) -> Inputs:
        """The inputs that many frames after time zero. The scene goes there only if something is animated.

        What has not changed since the last call is the same Python object, and need not be hashed again.
        """
        if not index:
            return self.first_inputs
        duration = self.stage.time_scale.duration(clock, index)
        if not self.is_animated:
            if self.steady_inputs.duration != duration:
                self.steady_inputs = replace(self.first_inputs, duration=duration)
            return self.steady_inputs
        if self.stage.suspend_previews(index):
            clock.refreshed()
        since = self._last_timed(clock, index - 1)
        self._timed[index] = index if duration else since
        self.stage.movers.go_to(clock, index, since, is_paused=not duration)
        # Blender's own simulations go on only from a whole frame, so this also brings the clock back from subframes.
        self._last = self._read_inputs(clock.at(index), self._last, duration)
        return self._last

    def _last_timed(self, clock: Clock, index: int) -> int:
        while index not in self._timed and not self.stage.time_scale.duration(clock, index):
            index -= 1
        return self._timed.get(index, index)

    def _read_inputs(self, depsgraph: Depsgraph, last: Inputs | None, duration: float | None = None) -> Inputs:
        stage = self.stage
        gravity = read_gravity(depsgraph.scene_eval, stage.metres)
        colliders = tuple(compress(self._colliders.trajectories(), self._is_traced))
        domains = {
            part: last.domains[part] if last and not reading.animated else reading.inputs(depsgraph)
            for part, reading in stage.readings.items()
            if reading.inputs
        }
        if last is None:
            return Inputs(gravity, read_fields(self._fields, stage, depsgraph), colliders, domains)
        fields = last.fields
        if not self._fields_are_fixed:
            fields = read_fields(self._fields, stage, depsgraph, self.first_inputs.fields)
        parts = (
            last.gravity if gravity.tolist() == last.gravity.tolist() else gravity,
            last.fields if fields is last.fields or all(map(np.array_equal, fields, last.fields)) else fields,
            last.colliders if _are_identical(colliders, last.colliders) else colliders,
            last.domains if _are_identical(domains.values(), last.domains.values()) else domains,
        )
        is_same = _are_identical(parts, (last.gravity, last.fields, last.colliders, last.domains))
        return last if is_same and duration == last.duration else Inputs(*parts, duration)


def _are_identical(first: Iterable[object], second: Iterable[object]) -> bool:
    return all(map(operator.is_, first, second))


def _read_at_every_frame(cast: Cast) -> list[Object]:
    pinned = [obj for obj in cast.deforming() if deforming_settings(obj).pin_group and not carrier_of(obj)]
    keyframed = [obj for role in ("RIGID", "FRACTURE") for obj in cast.live(role) if peek(obj, "rigid").keyframed]
    return [
        *pinned,
        *keyframed,
        *(obj for role in ("COLLIDER", "IMPACT", "VORTEX", "SOURCE") for obj in cast.by_role[role]),
    ]


def _check_readable(cast: Cast, inputs: list[Object]) -> None:
    for obj in cast.everyone():
        if obj.flotsam.version > SETTINGS_VERSION and not is_baked(obj):
            raise FlotsamError(f'"{obj.name}" was set up by a newer Flotsam. Update the extension.')
    for obj in (*inputs, *cast.by_role["FRACTURE"]):
        if obj.type == "MESH" and obj.data.is_editmode:  # its arrays are out of date until it leaves
            raise FlotsamError(f'"{obj.name}" is in Edit Mode. Switch to Object Mode to go on simulating.')
    for obj in cast.with_members(cast.live()):
        if role_of(obj) not in ("FRACTURE", "CHUNK", "BONES") and obj.type != "MESH":
            raise FlotsamError(f'"{obj.name}" is no longer a mesh. Convert it back, or click Remove.')
    for obj in cast.live():
        if is_linked(obj):
            raise FlotsamError(f'"{obj.name}" is linked from a library. Bake it in its own file, or make it local.')
