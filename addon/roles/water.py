"""The water and vortex roles."""

import math

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...core.water.setup import Pond
from ..objects import role_of
from ..properties.water import attributes_of
from ..read.mesh import local_positions, mesh_triangles, read_array, world_positions
from ..stored.preview_modifier import attach_preview, detach_preview
from ..stored.records import Recorder
from ..stored.seals import discard
from .role import Role, check_mesh
from .water_material import is_water_material, water_material

_FEWEST_FACES = 200  # to show a wave
_SUBDIVIDED_FACES = 16_384
_FACES_CHECKED_AT_REDRAW = 2000


def _check_shape(obj: Object, mesh: Mesh) -> None:
    positions = world_positions(obj, local_positions(mesh), np.array(obj.matrix_world))
    Pond(obj.name, positions, mesh_triangles(mesh)).check(may_flow=True)


def _check(obj: Object) -> None:
    check_mesh(obj)
    if not obj.modifiers and len(obj.data.polygons) <= _FACES_CHECKED_AT_REDRAW:
        _check_shape(obj, obj.data)


def _give(obj: Object) -> None:
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    _check_shape(obj, shown)
    if len(shown.polygons) < _FEWEST_FACES:
        _subdivide(obj, len(shown.loops))
    attach_preview(obj, attributes_of(obj))
    mesh = obj.data
    if not mesh.library:
        if not obj.material_slots:
            mesh.materials.append(water_material())
        if not read_array(mesh.polygons, "use_smooth", bool).any():
            mesh.shade_smooth()
            obj.flotsam.water.was_flat = True


def _subdivide(obj: Object, corners: int) -> None:
    """The first level makes a face of each corner, and each further level makes four of one."""
    modifier = Recorder(obj, "role_record").add_modifier("Water Subdivision", "SUBSURF")
    modifier.subdivision_type = "SIMPLE"
    modifier.levels = modifier.render_levels = 1 + round(math.log(_SUBDIVIDED_FACES / corners, 4))


def _take(obj: Object) -> None:
    detach_preview(obj)
    mesh, water = obj.data, obj.flotsam.water
    was_flat, water.was_flat = water.was_flat, False
    if obj.type != "MESH" or mesh.library:
        return
    for twin in bpy.data.objects:
        if twin != obj and twin.data == mesh and role_of(twin) == "WATER":  # the last of them restores the mesh
            twin.flotsam.water.was_flat |= was_flat
            return
    if was_flat and read_array(mesh.polygons, "use_smooth", bool).all():  # or the artist has shaded it since
        mesh.shade_flat()
    if len(mesh.materials) == 1 and is_water_material(material := mesh.materials[0]):
        mesh.materials.clear()
        discard([material])


ROLES = (Role("WATER", _check, _give, _take), Role("VORTEX"), Role("SOURCE"))
