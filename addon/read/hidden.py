"""Keeps hidden inputs readable.

Blender skips a disabled object unless a visible one depends on it, so a *keeper* depends on them. It lists the
instances only of visible objects, so a *probe* shows those of a hidden one, too small to see.
"""

from collections.abc import Iterable

import bpy
from bpy.types import Object, Scene, ViewLayer

from ..blender.datablocks import delete_unused
from ..blender.nodes import Graph
from .animation import animated_paths
from .dependencies import instances_without_nodes

PROBE_SCALE = 2.0**-24  # a power of two, so that dividing by it loses nothing
_KEEPER = "flotsam_keeps_evaluated"  # on the keeper: the collection, in no scene, of what it keeps evaluated
_PROBE = "flotsam_probe"  # on a probe: the object whose instances it shows
_NAME = "Flotsam Hidden Inputs"


def is_helper(obj: Object) -> bool:
    return _KEEPER in obj or _PROBE in obj


def probes_in(scene: Scene) -> dict[Object, Object]:
    """By the object that each stands for."""
    return {obj[_PROBE]: obj for obj in scene.collection.objects if obj.get(_PROBE)}


def may_be_disabled(obj: Object) -> bool:
    return obj.hide_viewport or bool(obj.animation_data and "hide_viewport" in animated_paths(obj))


def keep_evaluated(
    scene: Scene, view_layer: ViewLayer, objects: Iterable[Object], instancers: Iterable[Object] = ()
) -> None:
    """Adds and deletes keepers and probes, so that exactly these objects are covered."""
    helpers = [obj for obj in scene.collection.objects if is_helper(obj)]
    keeper = next((obj for obj in helpers if obj.get(_KEEPER)), None)
    if hidden := _hidden(objects, view_layer):
        keeper = keeper or _new_keeper(scene)
        members = keeper[_KEEPER].objects
        kept = set(members)
        for obj in kept - hidden:
            members.unlink(obj)
        for obj in hidden - kept:
            members.link(obj)
    found = probes_in(scene)
    probes = {obj: found.get(obj) or _new_probe(scene, obj) for obj in _hidden(instancers, view_layer)}
    for obj, probe in probes.items():
        # Only as an instance does an object bring its particles along, and only then does it matter if it is disabled.
        switch, wanted = _object_info(probe).inputs["As Instance"], not may_be_disabled(obj)
        if switch.default_value != (wanted := wanted and instances_without_nodes(obj)):
            switch.default_value = wanted
    needed = {*probes.values(), *([keeper] if hidden else [])}
    for helper in helpers:
        if helper not in needed:
            _delete(helper)
        elif not helper.visible_get(view_layer=view_layer):  # as after Hide Unselected
            helper.hide_viewport = False
            helper.hide_set(False, view_layer=view_layer)


def _hidden(objects: Iterable[Object], view_layer: ViewLayer) -> set[Object]:
    return {obj for obj in objects if may_be_disabled(obj) or not obj.visible_get(view_layer=view_layer)}


def _new_keeper(scene: Scene) -> Object:
    graph, collection = Graph(f".{_NAME}"), bpy.data.collections.new(f".{_NAME}")
    graph.add("GeometryNodeCollectionInfo", {"Collection": collection})
    keeper = _new_helper(scene, graph.finish(graph.source))
    keeper[_KEEPER] = collection
    return keeper


def _new_probe(scene: Scene, obj: Object) -> Object:
    graph = Graph(f".{_NAME}")
    probe = _new_helper(scene, graph.finish(graph.add("GeometryNodeObjectInfo", {"Object": obj}).outputs["Geometry"]))
    probe[_PROBE], probe.scale, probe.display_type = obj, [PROBE_SCALE] * 3, "BOUNDS"
    return probe


def _object_info(probe: Object) -> bpy.types.Node:
    return next(node for node in probe.modifiers[0].node_group.nodes if node.type == "OBJECT_INFO")


def _new_helper(scene: Scene, tree: bpy.types.NodeTree) -> Object:
    helper = bpy.data.objects.new(_NAME, bpy.data.meshes.new(f".{_NAME}"))
    helper.modifiers.new(_NAME, "NODES").node_group = tree
    helper.hide_render = helper.hide_select = True
    scene.collection.objects.link(helper)
    return helper


def _delete(helper: Object) -> None:
    trees = [each.node_group for each in helper.modifiers if getattr(each, "node_group", None)]
    collection = helper.get(_KEEPER)
    for obj in list(collection.objects) if collection else ():
        collection.objects.unlink(obj)
    delete_unused(filter(None, [helper, helper.data, collection, *trees]))
