"""Finds what a plain rigid body is made of: its own mesh, the objects parented to it, and the instances of these."""

import numpy as np
from bpy.types import ID, Object, Scene, ViewLayer

from ..objects import Cast, excluded_objects, role_of
from .dependencies import instanced_collection, may_scatter, modifier_sources, shaping_modifiers
from .hidden import probes_in
from .instances import Instance, Instancer, read_instances
from .mesh import TYPES_WITH_FACES, Shapes, world_matrix
from .stage import Stage


def find_parts(scene: Scene, view_layer: ViewLayer, cast: Cast) -> dict[Object, list[Object]]:
    """The objects without a role that are parented to each body, also through others."""
    parts: dict[Object, list[Object]] = {}
    if not (bodies := set(cast.by_role["RIGID"])):
        return parts
    excluded = excluded_objects(view_layer)
    for obj in (each for each in scene.objects if each.parent):
        body = obj
        while body and role_of(body) == "NONE":
            body = body.parent
        if body != obj and body in bodies and _is_seen(obj) and obj not in excluded:
            parts.setdefault(body, []).append(obj)
    for body, own in parts.items():
        cutters = {data for obj in (body, *own) for data in _cutters_of(obj)}
        own[:] = [obj for obj in own if obj not in cutters]
    return parts


def live_parts(cast: Cast) -> list[Object]:
    return [obj for body in cast.live("RIGID") for obj in cast.parts.get(body, ())]


def instancers_in_bodies(cast: Cast) -> list[Object]:
    return [obj for obj in (*cast.live("RIGID"), *live_parts(cast)) if may_scatter(obj) or instanced_collection(obj)]


def body_meshes(stage: Stage) -> dict[Object, list[Instance]]:
    """Of each live body at time zero: its own first, then the others in an order that no name has a part in."""
    cast, depsgraph, probes, shapes = stage.cast, stage.depsgraph, probes_in(stage.scene), Shapes()
    instancers = [Instancer(obj, probes.get(obj), takes_all=True) for obj in instancers_in_bodies(cast)]
    scattered, found = read_instances(instancers, {}, depsgraph), {}

    def own_mesh(obj: Object) -> Instance:
        return Instance(shapes.of_object(obj.evaluated_get(depsgraph)), world_matrix(obj, depsgraph, 1.0), None)

    for body in cast.live("RIGID"):
        parts = cast.parts.get(body, ())
        others = [*map(own_mesh, parts), *(each for obj in (body, *parts) for each in scattered.get(obj, ()))]
        others = [each for each in others if np.linalg.det(each.matrix)]  # a scale of zero is a way to hide one
        others.sort(key=lambda each: (each.matrix.tobytes(), each.shape.vertices.tobytes()))
        found[body] = [own_mesh(body), *others]
    return found


def _is_seen(obj: Object) -> bool:
    """Not what is there only for its parent to make instances of."""
    has_shape = obj.type in TYPES_WITH_FACES or instanced_collection(obj) is not None
    return has_shape and not obj.hide_render and obj.parent.instance_type not in ("VERTS", "FACES")


def _cutters_of(obj: Object) -> list[ID]:
    """A Boolean's cutters are often parented to what they cut."""
    return [data for each in shaping_modifiers(obj) if each.type == "BOOLEAN" for data in modifier_sources(each)]
