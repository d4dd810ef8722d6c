"""Reads cloth."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Depsgraph

from ...core.cloth.settings import ClothSettings
from ...core.cloth.setup import Cloth, ClothInputs, ClothSetup
from ..preview_modifier import attach_preview
from .mesh import group_weights, mesh_edges, mesh_faces, mesh_triangles, triangle_faces
from .stage import Reading, Stage, settings_from
from .surface import Surface


@dataclass(kw_only=True)
class ClothReading(Reading):
    surfaces: list[Surface]


def read(stage: Stage) -> ClothReading | None:
    objects = stage.cast.live("CLOTH")
    if not objects:
        return None
    for obj in objects:
        attach_preview(obj, keeps_source=True)
    surfaces = [Surface(obj, stage) for obj in objects]
    cloths = tuple(_read_cloth(surface) for surface in surfaces)
    pinned = [(surface, np.flatnonzero(cloth.pin_weights)) for surface, cloth in zip(surfaces, cloths, strict=True)]

    def inputs(depsgraph: Depsgraph) -> tuple[ClothInputs, ...]:
        return tuple(ClothInputs(surface.positions(depsgraph, pins)) for surface, pins in pinned)

    animated = any(surface.is_animated for surface in surfaces)
    return ClothReading(setup=ClothSetup(cloths), objects=objects, inputs=inputs, animated=animated, surfaces=surfaces)


def _read_cloth(surface: Surface) -> Cloth:
    obj = surface.obj
    settings = obj.flotsam.cloth
    with surface.mesh() as mesh:
        corners, face_starts = mesh_faces(mesh)
        pins = settings.pin_group
        return Cloth(
            name=obj.name,
            positions=surface.positions(),
            edges=mesh_edges(mesh),
            corners=corners,
            face_starts=face_starts,
            triangles=mesh_triangles(mesh),
            triangle_faces=triangle_faces(mesh),
            pin_weights=group_weights(obj, mesh, pins, "Pin Group") if pins else np.zeros(len(mesh.vertices)),
            settings=settings_from(ClothSettings, settings, obj.flotsam.body),
        )
