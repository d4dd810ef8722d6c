"""Makes a rope of a curve: a chain of edges along it, with its hooks and its bevel. The curve stays, as its parent."""

from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Curve, Object

from ...core.errors import FlotsamError
from ..blender.nodes import Graph
from ..objects import role_of
from ..read.checks import check_scale
from ..read.hooks import hooks_of
from ..read.mesh import local_positions, mesh_edges
from ..stored.preview_modifier import attach_preview, detach_preview
from ..stored.records import restore
from ..stored.seals import changed_parts, delete_objects, discard, seal
from .role import show_as_bounds

_FEWEST_LINKS, _MOST_LINKS = 16, 400  # of a spline
_LINK_RADII, _SHORTEST_LINK = 4.0, 0.03  # a link is that many radii long, or at least so many m
_NO_LENGTH = 1e-5  # in its own units
_PINS, _RADIUS = "Pins", "rope_radius"


def check_curve(curve: Object) -> None:
    check_scale(curve)
    if ropes := ropes_of(curve):
        raise FlotsamError(f'"{curve.name}" already has the rope "{ropes[0].name}". Click Remove on that first.')
    if not any(spline.calc_length() > _NO_LENGTH for spline in curve.data.splines):
        raise FlotsamError(f'"{curve.name}" has no length. Draw a spline in it, or deselect it.')


def ropes_of(curve: Object) -> list[Object]:
    return [each for each in curve.children if role_of(each) == "CLOTH" and each.flotsam.cloth.curve == curve]


def rope_along(context: Context, curve: Object) -> Object:
    """A new mesh object, which is still to be given its role."""
    depsgraph = context.evaluated_depsgraph_get()
    evaluated = curve.evaluated_get(depsgraph)
    shape = evaluated.to_curve(depsgraph, apply_modifiers=True).copy()
    evaluated.to_curve_clear()
    metres = context.scene.unit_settings.scale_length * float(np.mean(np.abs(curve.matrix_world.to_scale()[:])))
    try:
        knots, radii = _control_points(shape)
        points, edges = _chain(shape, max(_LINK_RADII * curve.data.bevel_depth, _SHORTEST_LINK / metres))
    finally:
        bpy.data.curves.remove(shape)
    nearest = np.array([np.linalg.norm(points - knot, axis=1).argmin() for knot in knots])
    order = np.argsort(nearest, kind="stable")
    radius = np.interp(np.arange(len(points)), nearest[order], radii[order])

    mesh = bpy.data.meshes.new(f"{curve.name} Rope")
    mesh.from_pydata(points.tolist(), edges.tolist(), [])
    mesh.attributes.new(_RADIUS, "FLOAT", "POINT").data.foreach_set("value", radius)
    rope = bpy.data.objects.new(mesh.name, mesh)
    rope.parent, rope.flotsam.cloth.curve = curve, curve
    rope.flotsam.cloth.thickness = min(2 * curve.data.bevel_depth * float(np.median(radius)) * metres, 1.0)
    for collection in curve.users_collection:
        (context.scene.collection if collection.library else collection).objects.link(rope)
    context.view_layer.update()  # a new hook takes its rest pose from where the objects are
    _copy_hooks(curve, rope, nearest)
    _add_tube(curve, rope)
    seal(mesh)
    seal(rope)
    attach_preview(rope, keeps_source=True)
    rope.modifiers.move(len(rope.modifiers) - 1, len(hooks_of(curve)))  # the tube goes round the result
    show_as_bounds(curve)
    return rope


def _add_tube(source: Object, rope: Object) -> None:
    data = source.data
    if data.bevel_depth or data.bevel_object:
        graph = Graph("Flotsam Rope")
        radius = graph.attribute(_RADIUS)
        line = graph.out("GeometryNodeMeshToCurve", {0: graph.source})
        line = graph.out("GeometryNodeSetCurveRadius", {"Curve": line, "Radius": radius})
        if data.bevel_mode == "OBJECT" and data.bevel_object:
            profile = graph.add("GeometryNodeObjectInfo", {"Object": data.bevel_object}).outputs["Geometry"]
        else:
            ring = {"Resolution": 2 * data.bevel_resolution + 4, "Radius": data.bevel_depth}
            profile = graph.out("GeometryNodeCurvePrimitiveCircle", ring)
        tube = graph.curve_to_mesh(line, profile, radius, data.use_fill_caps)
        painted = graph.out("GeometryNodeSetMaterial", {0: tube, "Material": source.active_material})
        rope.modifiers.new("Tube", "NODES").node_group = seal(graph.finish(painted))


def give_back_curve(rope: Object) -> None:
    """The rope is deleted, or shelved if the artist has worked on it."""
    curve, rope.flotsam.cloth.curve, rope.flotsam.role = rope.flotsam.cloth.curve, None, "NONE"
    detach_preview(rope)
    if not ropes_of(curve):
        restore([curve], "role_record")
    is_edited = changed_parts(rope.data) or changed_parts(rope)
    discard(delete_objects([], [rope]) if is_edited else delete_objects([rope]))


def _control_points(shape: Curve) -> tuple[np.ndarray, np.ndarray]:
    """Their places and radii, numbered as hooks number them: a Bézier point counts thrice, with its handles."""
    points: list[Any] = []
    for spline in shape.splines:
        points += [point for point in spline.bezier_points for _ in range(3)] + list(spline.points)
    return np.array([point.co[:3] for point in points]), np.array([point.radius for point in points])


def _chain(shape: Curve, link: float) -> tuple[np.ndarray, np.ndarray]:
    """Points at equal steps along each spline, and their edges."""
    shape.dimensions, shape.bevel_mode, shape.bevel_depth, shape.extrude = "3D", "ROUND", 0, 0
    holder = bpy.data.objects.new("", shape)
    try:
        mesh = holder.to_mesh()
        fine, ends = local_positions(mesh).astype(float), mesh_edges(mesh)
    finally:
        bpy.data.objects.remove(holder)
    joined = ends.max(axis=1)[np.ptp(ends, axis=1) == 1]
    points, edges, count = [], [], 0
    for first, end in pairwise([*np.setdiff1d(np.arange(len(fine)), joined), len(fine)]):
        is_ring = bool(end - first > 2 and (np.sort(ends, axis=1) == (first, end - 1)).all(axis=1).any())
        line = fine[[*range(first, end), *[first] * is_ring]]
        along = np.append(0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1)))
        if along[-1] > 0:
            links = int(np.clip(round(along[-1] / link), _FEWEST_LINKS, _MOST_LINKS))
            steps = np.linspace(0, along[-1], links + 1)[: links + 1 - is_ring]
            points.append(np.stack([np.interp(steps, along, axis) for axis in line.T], axis=1))
            edges.append(count + np.c_[:links, 1 : links + 1] % len(steps))
            count += len(steps)
    return np.concatenate(points), np.concatenate(edges)


def _copy_hooks(curve: Object, rope: Object, nearest: np.ndarray) -> None:
    """A hook holds the vertex at each of its control points. Without any, the artist has a pin group to fill."""
    pins = rope.vertex_groups.new(name=_PINS)
    rope.flotsam.cloth.pin_group = pins.name
    for hook in hooks_of(curve):
        held = sorted({int(nearest[index]) for index in hook.vertex_indices if index < len(nearest)})
        pins.add(held, hook.strength, "REPLACE")
        copy = rope.modifiers.new(hook.name, "HOOK")
        copy.object, copy.subtarget = hook.object, hook.subtarget
        copy.vertex_indices_set(held)
