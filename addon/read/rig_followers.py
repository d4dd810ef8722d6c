"""Settles what follows simulated bones, once all has been read: it rides on them, or lags until they are baked."""

from collections.abc import Iterable
from dataclasses import replace

from bpy.types import ID, Object

from ...core.scene.collider import Collider
from .cloth import ClothReading
from .dependencies import upstream
from .followers import indirect_followers, lag_warning, swinging_parent
from .riders import left_over, mounted
from .rigid import RigidReading
from .stage import Stage


def note_readers(stage: Stage, objects: Iterable[Object]) -> None:
    """Tells each ragdoll whether any of these, which are all that is read, takes something from its armature."""
    rigs = {rig.obj: rig for rig in stage.reading(RigidReading).rigs} if stage.cast.live("BONES") else {}
    if not any(rig.is_limp_for_good for rig in rigs.values()):
        return
    sources = {data for obj in rigs for data in upstream(obj) if data != obj}
    seen = set[ID]()
    for reader in {stage.scene, *objects} - rigs.keys():
        sources.update(upstream(reader, seen))
    for obj, rig in rigs.items():
        rig.has_readers = obj in sources


def settle_followers(stage: Stage, followers: Iterable[Object]) -> dict[int, Collider]:
    """Returns what is left of the stage's colliders, by their numbers."""
    if not stage.cast.live("BONES"):
        return dict(enumerate(stage.colliders))
    solids = stage.reading(RigidReading)
    swings = {rig.obj: rig.swing for rig in solids.rigs}
    stage.lagging.update(indirect_followers(followers, swings))
    stage.warnings += [lag_warning(*each) for each in stage.lagging.items()]
    if "cloth" in stage.readings:
        reading, swinging = stage.reading(ClothReading), {rig.obj: rig.swinging_uids() for rig in solids.rigs}
        cloths = list(reading.setup.cloths)
        for number, surface in enumerate(reading.surfaces):
            surface.carrier = surface.carrier or swinging_parent(surface.obj, swings)  # to preview it in world space
            # It is skinned along its chains, so it passes through their bare shapes. Where it lags behind them, it
            # would hold back the colliders on them too.
            rig, cloth = stage.lagging.get(surface.obj), cloths[number]
            if passed := {*cloth.leaders, *(swinging[rig] if rig else ())}:
                cloths[number] = replace(cloth, ignore=(*cloth.ignore, *sorted(passed)))
        reading.setup = replace(reading.setup, cloths=tuple(cloths))
    if riders := {number: rider for rig in solids.rigs for number, rider in rig.riders.items()}:
        solids.setup = mounted(solids.setup, riders, stage.colliders)
    return left_over(stage.colliders, list(riders.values()))
