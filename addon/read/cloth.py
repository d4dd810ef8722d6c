"""Reads cloth."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.cloth.settings import ClothSettings
from ...core.cloth.setup import Cloth, ClothInputs, ClothSetup
from ...core.errors import FlotsamError
from ...core.scene.motions import of_points
from ...core.scene.trajectory import Trajectory
from ..objects import owner_of, role_of
from ..stored.preview_modifier import attach_preview
from .mesh import group_weights, mesh_edges, mesh_faces, mesh_triangles, read_array, relative_to, triangle_faces
from .motion import is_animated
from .movers import Mover
from .rigid import RigidReading
from .stage import EachFrame, Reading, Stage, settings_from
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
    readers = [_InputReader(surface, cloth) for surface, cloth in zip(surfaces, cloths, strict=True)]
    inputs = EachFrame(readers, [each.is_animated for each in readers])
    return ClothReading(
        setup=ClothSetup(cloths), objects=objects, inputs=inputs, animated=inputs.is_animated, surfaces=surfaces
    )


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
            **stage.identity_of(obj),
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


class _InputReader:
    """One cloth's pins and keyed settings."""

    def __init__(self, surface: Surface, cloth: Cloth) -> None:
        self._obj = obj = surface.obj
        stage, pins = surface.stage, np.flatnonzero(cloth.pin_weights)
        self._rest, self._mover = cloth.positions[pins], None
        if len(pins) and surface.is_animated:
            whole = relative_to(obj, surface.matrix, partial(stage.matrix, obj))
            read = partial(surface.positions, rows=pins) if surface.deforms else whole
            self._mover = stage.movers.add(Mover(obj.name, read, self._rest, [obj], is_rigid=not surface.deforms))
        self.is_animated = bool(self._mover) or is_animated(obj)
        self._last: tuple[Trajectory | None, tuple[float, ...], ClothInputs] | None = None

    def __call__(self, depsgraph: Depsgraph) -> ClothInputs:
        keyed = self._obj.evaluated_get(depsgraph).flotsam.cloth
        trajectory, settings = (
            self._mover.trajectory if self._mover else None,
            (keyed.pin_strength, keyed.pressure, keyed.shrink),
        )
        if not (self._last and self._last[0] is trajectory and self._last[1] == settings):
            pins = self._pins()
            detour = pins if pins.cut or len(pins.samples) > 1 else None
            self._last = trajectory, settings, ClothInputs(pins.end, *settings, pin_trajectory=detour)
        return self._last[2]

    def _pins(self) -> Trajectory:
        if not (mover := self._mover):
            return Trajectory.to(self._rest)
        return of_points(self._rest, mover.trajectory, mover.knots) if mover.is_rigid else mover.trajectory
