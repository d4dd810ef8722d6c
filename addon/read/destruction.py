"""Reads materials and impacts. The chunks and their bonds have been read with the rigid bodies."""

from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.destruction.settings import Material
from ...core.destruction.setup import Breakable, DestructionSetup, Impact
from ...core.events import MATERIALS
from ..properties.destruction import MEGAPASCAL, STRESS_LIMITS
from .followers import refuse_if_carried
from .motion import may_move
from .rigid import RigidReading
from .stage import Reading, Stage, settings_from


def read(stage: Stage) -> Reading | None:
    if "rigid" not in stage.readings:
        return None
    solids, empties = stage.reading(RigidReading), stage.cast.by_role["IMPACT"]
    materials = np.array([MATERIALS.index(obj.flotsam.rigid.material) for obj in solids.piece_objects], np.int8)
    setup = DestructionSetup(impacts=tuple(_impact(obj, stage) for obj in empties), materials=materials)
    if chunks := solids.chunks:
        members = [np.flatnonzero(chunks.structure.owners == number) for number in range(len(chunks.sources))]
        breakables = tuple(
            Breakable(source.name, own, _material(source), chunks.structure.ancestors[own, :-1])
            for source, own in zip(chunks.sources, members, strict=True)
            if len(own)
        )
        setup = replace(setup, breakables=breakables, bonds=chunks.bonds)

    def centres(depsgraph: Depsgraph) -> np.ndarray:
        return np.array([stage.matrix(obj, depsgraph)[:3, 3] for obj in empties])

    animated = any(may_move(obj) for obj in empties)
    objects = chunks.sources if chunks else []
    return Reading(setup=setup, objects=objects, inputs=centres if animated else None, animated=animated)


def _material(source: Object) -> Material:
    settings = source.flotsam.destruction
    limits = {name: getattr(settings, name) * MEGAPASCAL for name in STRESS_LIMITS}
    return Material(settings.material, source.flotsam.body.density, toughness=settings.toughness, **limits)


def _impact(obj: Object, stage: Stage) -> Impact:
    refuse_if_carried(obj)
    frame = obj.flotsam.impact.frame
    if frame < stage.start_frame:
        stage.warnings.append(f'"{obj.name}" is set to a frame before the simulation starts, so it goes off at once.')
    centre = tuple(stage.matrix(obj)[:3, 3].tolist())
    time = (
        stage.time_scale.seconds_at(stage.clock, stage.timeline.index_at(frame)) if frame > stage.start_frame else 0.0
    )
    return settings_from(Impact, obj.flotsam.impact, name=obj.name, time=time, centre=centre)
