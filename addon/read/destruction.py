"""Reads materials and impacts. The chunks and their bonds have been read with the rigid bodies."""

from dataclasses import replace

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.destruction.settings import PRESETS
from ...core.destruction.setup import Breakable, DestructionInputs, DestructionSetup, Impact
from ...core.events import MATERIALS
from ...core.fracture.structure import Structure
from ...core.geometry.surface import unit
from ..objects import peek
from ..properties.destruction import MEGAPASCAL, PLAIN_VALUES, STRESS_LIMITS
from .direction import Director
from .followers import refuse_if_carried
from .motion import may_move
from .rigid import RigidReading
from .stage import Reading, Stage, settings_from


def read(stage: Stage) -> Reading | None:
    if "rigid" not in stage.readings:
        return None
    solids, empties = stage.reading(RigidReading), stage.cast.by_role["IMPACT"]
    materials = np.array([MATERIALS.index(peek(obj, "rigid").material) for obj in solids.piece_objects], np.int8)
    setup = DestructionSetup(impacts=tuple(_impact(obj, stage) for obj in empties), materials=materials)
    chunks, directors = solids.chunks, []
    if chunks:
        members = [np.flatnonzero(chunks.structure.owners == number) for number in range(len(chunks.sources))]
        present = [(source, own) for source, own in zip(chunks.sources, members, strict=True) if len(own)]
        directors = [Director(stage, source, chunks, own) for source, own in present]
        breakables = tuple(_breakable(stage, solids, each) for each in directors)
        setup = replace(setup, breakables=breakables, bonds=chunks.bonds)
    keyed, impacts_move = [each for each in directors if each.is_animated], any(map(may_move, empties))

    def inputs(depsgraph: Depsgraph) -> DestructionInputs:
        centres = np.array([stage.matrix(obj, depsgraph)[:3, 3] for obj in empties]) if impacts_move else None
        return DestructionInputs(centres, {stage.cast.uids[each.source]: each.read(depsgraph) for each in keyed})

    animated = impacts_move or bool(keyed)
    objects = chunks.sources if chunks else []
    return Reading(setup=setup, objects=objects, inputs=inputs if animated else None, animated=animated)


def _breakable(stage: Stage, solids: RigidReading, director: Director) -> Breakable:
    source, own = director.source, director.pieces
    assert solids.chunks
    settings, structure = source.flotsam.destruction, solids.chunks.structure
    values = {name: getattr(settings, name) * MEGAPASCAL for name in STRESS_LIMITS}
    values |= {name: getattr(settings, name) for name in PLAIN_VALUES}
    material = replace(PRESETS[settings.material], density=source.flotsam.body.density, **values)
    given = {"name": source.name, "pieces": own, "material": material, "uid": stage.cast.uids[source]}
    given |= {
        "ancestors": structure.ancestors[own, :-1],
        "carriers": solids.carriers[own],
        "anchors": director.anchor_of,
    }
    if material.cross_grain < 1:
        given["grain"] = _grain(stage, source, structure, own)
    return settings_from(Breakable, settings, **given)


def _grain(stage: Stage, source: Object, structure: Structure, own: np.ndarray) -> tuple[float, ...]:
    """Along the chosen axis, or the one that it is easiest to spin about."""
    if (axis := source.flotsam.fracture.grain) != "AUTO":
        return tuple(unit(stage.matrix(source)[:3, "XYZ".index(axis)]).tolist())
    arms = structure.centres[own] - np.average(structure.centres[own], 0, structure.volumes[own])
    moments = structure.inertias[own].sum(axis=0) - (arms.T * structure.volumes[own]) @ arms
    return tuple(np.linalg.eigh(moments)[1][:, 0].tolist())


def _impact(obj: Object, stage: Stage) -> Impact:
    refuse_if_carried(obj)
    frame = obj.flotsam.impact.frame
    if frame < stage.start_frame:
        stage.warnings.append(f'"{obj.name}" is set to a frame before the simulation starts, so it goes off at once.')
    centre = tuple(stage.matrix(obj)[:3, 3].tolist())
    time = (
        stage.time_scale.seconds_at(stage.clock, stage.timeline.index_at(frame)) if frame > stage.start_frame else 0.0
    )
    return settings_from(
        Impact, obj.flotsam.impact, name=obj.name, time=time, centre=centre, weakens=obj.flotsam.impact.kind == "WEAKEN"
    )
