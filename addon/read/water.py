"""Reads ponds, vortices and sources."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...core.water.settings import WaterSettings
from ...core.water.setup import Pond, Source, Vortex, WaterInputs, WaterSetup, stirred_pond
from ..properties.water import attributes_of
from ..stored.preview_modifier import attach_preview
from .mesh import mesh_edges, mesh_faces, mesh_triangles
from .motion import is_animated, may_move
from .stage import Reading, Stage, settings_from
from .surface import Surface

_IDLE = Source((0, 0, 0), rate=0)


@dataclass(kw_only=True)
class WaterReading(Reading):
    setup: WaterSetup
    surfaces: list[Surface]


def read(stage: Stage) -> WaterReading | None:
    objects, vortices = stage.cast.live("WATER"), stage.cast.by_role["VORTEX"]
    if not objects:
        return None
    for obj in objects:
        attach_preview(obj, attributes_of(obj))
    surfaces = [Surface(obj, stage) for obj in objects]
    setup = WaterSetup(tuple(_read_pond(surface) for surface in surfaces))

    boxes = np.array([pond.box() for pond in setup.ponds])
    can_move = [may_move(empty) for empty in vortices]
    sources = stage.cast.by_role["SOURCE"]
    floods = np.flatnonzero([each.settings.model == "FLOW" for each in setup.ponds])
    for empty in sources:
        if not may_move(empty) and stirred_pond(_read_source(stage, empty, stage.depsgraph), boxes[floods], 1) < 0:
            stage.warnings.append(f'"{empty.name}" is not over water whose Model is Flow, so it does nothing. Move it.')

    def inputs(depsgraph: Depsgraph) -> tuple[WaterInputs, ...]:
        own: list[list[Vortex]] = [[] for _ in objects]
        for empty, may_change_ponds in zip(vortices, can_move, strict=True):
            vortex = _read_vortex(stage, empty, depsgraph)
            stirred = stirred_pond(vortex, boxes)
            for number, its in enumerate(own):
                if number == stirred or may_change_ponds:
                    its.append(vortex if number == stirred else replace(vortex, speed=0.0))
        given = [_read_source(stage, empty, depsgraph) for empty in sources]
        fed = [floods[at] if (at := stirred_pond(each, boxes[floods], 1)) >= 0 else -1 for each in given]
        found = []
        for number, (obj, its) in enumerate(zip(objects, own, strict=True)):
            water = obj.evaluated_get(depsgraph).flotsam.water
            found.append(WaterInputs(tuple(its), water.current[:]))
            if number in floods:
                poured = (each if at == number else _IDLE for each, at in zip(given, fed, strict=True))
                found[-1] = replace(found[-1], sources=tuple(poured), level=water.level)
        return tuple(found)

    animated = any(map(is_animated, objects)) or any(can_move) or any(map(may_move, sources))
    return WaterReading(setup=setup, objects=objects, inputs=inputs, animated=animated, surfaces=surfaces)


def _read_pond(surface: Surface) -> Pond:
    settings = settings_from(WaterSettings, surface.obj.flotsam.water, surface.obj.flotsam.body)
    identity = surface.stage.identity_of(surface.obj)
    with surface.mesh() as mesh:
        edges = mesh_edges(mesh) if settings.model == "NET" else np.empty((0, 2), np.int32)
        pond = Pond(surface.obj.name, surface.positions(), _triangles(mesh), edges, settings, **identity)
    pond.check()
    return pond


def _triangles(mesh: Mesh) -> np.ndarray:
    """They only say where the water is, so any split of a quad will do, and Blender's own is slow to read."""
    corners, face_starts = mesh_faces(mesh)
    if (np.diff(face_starts) != 4).any():
        return mesh_triangles(mesh)
    return corners.reshape(-1, 4).take([0, 1, 2, 0, 2, 3], axis=1).reshape(-1, 3)


def _read_vortex(stage: Stage, empty: Object, depsgraph: Depsgraph) -> Vortex:
    matrix, settings = stage.matrix(empty, depsgraph), empty.evaluated_get(depsgraph).flotsam.vortex
    scale = float(np.linalg.norm(matrix[:3, :2], axis=0).mean()) / stage.metres
    x, y, z = matrix[:3, 3].tolist()
    return Vortex((x, y, z), settings.radius * scale, settings.speed)


def _read_source(stage: Stage, empty: Object, depsgraph: Depsgraph) -> Source:
    matrix, settings = stage.matrix(empty, depsgraph), empty.evaluated_get(depsgraph).flotsam.source
    sizes = np.maximum(np.linalg.norm(matrix[:3, :2], axis=0), 1e-12)
    (x, y, z), (in_x, in_y) = matrix[:3, 3].tolist(), (matrix[:2, 0] / sizes[0] * settings.speed).tolist()
    return Source((x, y, z), settings.radius * float(sizes.mean()) / stage.metres, settings.rate, (in_x, in_y))
