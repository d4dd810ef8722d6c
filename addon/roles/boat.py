"""Makes rigid bodies into boats."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Context, Object

from ...core.errors import FlotsamError
from ...core.rigid.setup import Piece
from ..blender.units import metres_in_a_unit
from ..objects import Cast, is_baked
from ..read.boat import lines_of
from ..read.mesh import local_positions, mesh_triangles, world_positions
from ..read.parts import find_parts
from ..stored.markers import add_marker, delete_marker
from .role import all_roles, check_free_for, give_role


def make_boats(context: Context, objects: Sequence[Object]) -> None:
    """Previews must be hidden."""
    scene, metres, depsgraph = context.scene, metres_in_a_unit(context.scene), context.evaluated_depsgraph_get()
    cast, found = Cast(scene), []
    cast.by_role["RIGID"] = list(objects)
    parts = find_parts(scene, context.view_layer, cast)
    for obj in objects:
        check_free_for(obj, "RIGID")
        all_roles()["RIGID"].check(obj)
        if is_baked(obj):
            raise FlotsamError(f'"{obj.name}" is baked. Click Free Bake first.')
        vertices, triangles = list[np.ndarray](), list[np.ndarray]()
        for each in (part.evaluated_get(depsgraph) for part in (obj, *parts.get(obj, ())) if part.type == "MESH"):
            triangles.append(mesh_triangles(each.data) + sum(map(len, vertices)))
            vertices.append(world_positions(obj, local_positions(each.data), np.array(each.matrix_world)) * metres)
        if not sum(map(len, triangles)):
            raise FlotsamError(f'"{obj.name}" has no faces, so it has no hull. Fill it with faces first.')
        piece = Piece(obj.name, np.concatenate(vertices), np.concatenate(triangles))
        found.append(lines_of(obj, piece, cast.by_role["WATER"], depsgraph, metres))
    give_role(scene, objects, "RIGID")
    for obj, lines in zip(objects, found, strict=True):
        own = obj.flotsam.boat
        if not (own.ballast and own.ballast.parent == obj and own.ballast.users_collection):
            own.ballast = add_marker(obj, "Ballast", "SPHERE", 0.1 * lines.boat.beam / metres)
        own.is_boat, own.ballast.delta_location = True, lines.centre / metres


def unmake_boat(obj: Object) -> None:
    obj.flotsam.boat.is_boat = False
    delete_marker(obj, obj.flotsam.boat.ballast)
