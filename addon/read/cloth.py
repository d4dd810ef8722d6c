"""Reads cloth."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.cloth.settings import ClothSettings
from ...core.cloth.setup import Cloth, ClothInputs, ClothSetup
from ...core.errors import FlotsamError
from ..objects import owner_of, role_of
from ..stored.preview_modifier import attach_preview
from .identity import identity_of
from .mesh import group_weights, mesh_edges, mesh_faces, mesh_triangles, read_array, triangle_faces
from .motion import is_animated
from .rigid import RigidReading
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
    cloths = tuple(_read_cloth(surface, stage) for surface in surfaces)
    pinned = [(surface, np.flatnonzero(cloth.pin_weights)) for surface, cloth in zip(surfaces, cloths, strict=True)]

    def inputs(depsgraph: Depsgraph) -> tuple[ClothInputs, ...]:
        return tuple(_read_inputs(surface, pins, depsgraph) for surface, pins in pinned)

    animated = any(surface.is_animated or is_animated(surface.obj) for surface in surfaces)
    return ClothReading(setup=ClothSetup(cloths), objects=objects, inputs=inputs, animated=animated, surfaces=surfaces)


def _read_cloth(surface: Surface, stage: Stage) -> Cloth:
    obj = surface.obj
    settings = obj.flotsam.cloth
    with surface.mesh() as mesh:
        corners, face_starts = mesh_faces(mesh)
        pins, stiff = settings.pin_group, settings.stiffness_group
        tear_strain = 0.0 if settings.tearing == "NEVER" else settings.tear_strain
        return Cloth(
            name=obj.name,
            positions=surface.positions(),
            edges=mesh_edges(mesh),
            corners=corners,
            face_starts=face_starts,
            triangles=mesh_triangles(mesh),
            triangle_faces=triangle_faces(mesh),
            pin_weights=group_weights(obj, mesh, pins, "Pin Group") if pins else np.zeros(len(mesh.vertices)),
            settings=settings_from(ClothSettings, settings, obj.flotsam.body, tear_strain=tear_strain),
            stiffness_weights=group_weights(obj, mesh, stiff, "Stiffness Group") if stiff else None,
            tearable=_marked_edges(obj, mesh) if settings.tearing == "MARKED" else None,
            carrier=_carrying_piece(obj, surface.carrier, stage),
            **identity_of(obj, stage.cast),
        )


def _carrying_piece(obj: Object, carrier: Object | None, stage: Stage) -> int:
    """A wheel is no body of its own: it is part of its car."""
    if carrier is None:
        return -1
    body = owner_of(carrier) if role_of(carrier) == "WHEEL" else carrier
    if "rigid" not in stage.readings or body not in stage.reading(RigidReading).piece_of:
        raise FlotsamError(
            f'"{obj.name}" is pinned to "{body.name}", which is not a simulated body. '
            "Parent it to a rigid body, a chunk or a chassis."
        )
    return stage.reading(RigidReading).piece_of[body]


def _marked_edges(obj: Object, mesh: Mesh) -> np.ndarray:
    marked = read_array(mesh.edges, "use_seam", bool)
    if not marked.any():
        raise FlotsamError(
            f'"{obj.name}" tears along marked edges, but has none. Mark some with Edge > Mark Seam, or change Tears.'
        )
    return marked


def _read_inputs(surface: Surface, pins: np.ndarray, depsgraph: Depsgraph) -> ClothInputs:
    targets = surface.positions(depsgraph, pins) if len(pins) else np.empty((0, 3))
    keyed = surface.obj.evaluated_get(depsgraph).flotsam.cloth
    return ClothInputs(targets, keyed.pin_strength, keyed.pressure, keyed.shrink)
