"""Objects that were fractured together share their effects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Material, Object

from ....core.events import Events
from ...read.rigid import RigidReading
from ...read.stage import Stage

_MOST_MATERIALS = 8


class Building(NamedTuple):
    sources: list[Object]
    uid: int
    materials: list[Material | None]  # of its insides
    material_of: np.ndarray  # (pieces,) a place among those, or -1 for a piece of something else

    def name(self, effect: str) -> str:
        return f"{self.sources[0].name} {effect}"

    def events(self, events: Events) -> Events:
        return events.where(self.material_of[events.pieces[:, 0]] >= 0)


def buildings_of(stage: Stage, among: Sequence[Object] | set[Object] | None = None) -> list[Building]:
    solids, families = stage.reading(RigidReading), dict[object, list[int]]()
    for number, source in enumerate(solids.chunks.sources if solids.chunks else ()):
        if among is None or source in among:
            families.setdefault(source.flotsam.fracture.family or source, []).append(number)
    return [_building(stage, solids, numbers) for numbers in families.values()]


def _building(stage: Stage, solids: RigidReading, numbers: list[int]) -> Building:
    """Each source has an inner material of its own. Those of one colour count as one."""
    assert solids.chunks
    sources, owners = [solids.chunks.sources[number] for number in numbers], solids.chunks.structure.owners
    material_of, kinds = np.full(len(solids.piece_objects), -1), dict[object, Material | None]()
    for number, source in zip(numbers, sources, strict=True):
        material = source.flotsam.fracture.inner_material
        colour = material and material.diffuse_color[:]
        if len(kinds) < _MOST_MATERIALS:
            kinds.setdefault(colour, material)
        material_of[np.flatnonzero(owners == number)] = list(kinds).index(colour) if colour in kinds else 0
    return Building(sources, stage.cast.uids[sources[0]], list(kinds.values()), material_of)
