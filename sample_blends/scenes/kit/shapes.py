"""Named meshes with their size in their vertices, so that every object's scale is one."""

from collections.abc import Callable, Sequence
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import ArrayLike

Triple = Any  # three numbers: a tuple, an array, a Vector or an Euler
ORIGIN = (0.0, 0.0, 0.0)


def link(name: str, data: Any, at: Triple = ORIGIN, rotation: Triple = ORIGIN) -> bpy.types.Object:
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler = at, rotation
    obj.matrix_world = obj.matrix_basis  # readable at once, with no update of the whole scene
    bpy.context.collection.objects.link(obj)
    return obj


def mesh(
    name: str, vertices: ArrayLike, faces: Sequence[Sequence[int]], at: Triple = ORIGIN, rotation: Triple = ORIGIN
) -> bpy.types.Object:
    data = bpy.data.meshes.new(name)
    data.from_pydata(np.asarray(vertices).tolist(), [], [list(face) for face in faces])
    return link(name, data, at, rotation)


def box(name: str, size: ArrayLike, at: Triple = ORIGIN, rotation: Triple = ORIGIN) -> bpy.types.Object:
    return _primitive(name, size, at, rotation, bmesh.ops.create_cube, size=1)


def ball(name: str, radius: ArrayLike, at: Triple = ORIGIN, detail: int = 3) -> bpy.types.Object:
    return _primitive(name, radius, at, ORIGIN, bmesh.ops.create_icosphere, subdivisions=detail, radius=1)


def cylinder(
    name: str,
    radius: float,
    length: float,
    at: Triple = ORIGIN,
    rotation: Triple = ORIGIN,
    sides: int = 32,
    top_radius: float | None = None,
) -> bpy.types.Object:
    """Along its own Z axis. A `top_radius` makes it a cone."""
    radii = {"radius1": radius, "radius2": radius if top_radius is None else top_radius}
    return _primitive(
        name, 1, at, rotation, bmesh.ops.create_cone, cap_ends=True, segments=sides, depth=length, **radii
    )


def grid(
    name: str, counts: ArrayLike, size: ArrayLike, at: Triple = ORIGIN, rotation: Triple = ORIGIN
) -> bpy.types.Object:
    """A sheet in its own XY plane. `counts` (of vertices) and `size` are each one number or a pair."""
    across, along = np.broadcast_to(counts, 2).tolist()
    segments = {"x_segments": across - 1, "y_segments": along - 1}
    return _primitive(name, (*np.broadcast_to(size, 2), 1), at, rotation, bmesh.ops.create_grid, size=0.5, **segments)


def path(name: str, through: Sequence[Triple], closed: bool = False) -> bpy.types.Object:
    """A smooth curve through the points."""
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("BEZIER")
    spline.use_cyclic_u = closed
    spline.bezier_points.add(len(through) - 1)
    for knot, point in zip(spline.bezier_points, through, strict=True):
        knot.co, knot.handle_left_type, knot.handle_right_type = point, "AUTO", "AUTO"
    return link(name, curve)


def points(obj: bpy.types.Object) -> np.ndarray:
    """The vertices, (n, 3), in the object's own space."""
    local = np.empty((len(obj.data.vertices), 3), np.float32)
    obj.data.vertices.foreach_get("co", local.ravel())
    return local.astype(float)


def reshape(obj: bpy.types.Object, move: Callable[..., np.ndarray]) -> bpy.types.Object:
    """Replaces the vertices by `move(vertices)`."""
    obj.data.vertices.foreach_set("co", np.asarray(move(points(obj)), np.float32).ravel())
    obj.data.update()
    return obj


def join(first: bpy.types.Object, *others: bpy.types.Object) -> bpy.types.Object:
    """Merges the others, with their materials, into the first."""
    bpy.context.view_layer.update()
    with bpy.context.temp_override(active_object=first, selected_editable_objects=[first, *others]):
        bpy.ops.object.join()
    return first


def parent(owner: bpy.types.Object, *children: bpy.types.Object) -> None:
    """Makes the children follow the owner from where they are."""
    bpy.context.view_layer.update()
    for child in children:
        child.parent, child.matrix_parent_inverse = owner, owner.matrix_world.inverted()


def _primitive(
    name: str, scale: ArrayLike, at: Triple, rotation: Triple, create: Callable[..., Any], **options: Any
) -> bpy.types.Object:
    draft, data = bmesh.new(), bpy.data.meshes.new(name)
    draft.loops.layers.uv.new("UVMap")
    create(draft, calc_uvs=True, **options)
    draft.transform(Matrix.Diagonal((*np.broadcast_to(scale, 3), 1)))
    draft.to_mesh(data)
    draft.free()
    return link(name, data, at, rotation)
