"""Keeps hidden inputs evaluated. Blender skips a disabled object unless a visible one depends on it."""

import bpy
from bpy.types import Object, Scene, ViewLayer

from ..nodes import Graph
from ..records import delete_unused

_MARK = "flotsam_keeps_evaluated"


def keep_evaluated(scene: Scene, view_layer: ViewLayer, objects: list[Object]) -> None:
    """While any of them is hidden, the scene holds one empty mesh whose modifier points at those."""
    hidden = [obj for obj in objects if not (obj.visible_get(view_layer=view_layer) or _eye_closed(obj, view_layer))]
    keeper = next((obj for obj in scene.collection.objects if _MARK in obj), None)
    trees = [each.node_group for each in keeper.modifiers if getattr(each, "node_group", None)] if keeper else []
    kept = [node.inputs[0].default_value for tree in trees for node in tree.nodes if node.type == "OBJECT_INFO"]
    if keeper and kept != hidden:
        delete_unused([keeper, keeper.data, *trees])
    if hidden and kept != hidden:
        graph = Graph(".Flotsam Hidden Inputs")
        for obj in hidden:
            graph.add("GeometryNodeObjectInfo", {"Object": obj})
        keeper = bpy.data.objects.new("Flotsam Hidden Inputs", bpy.data.meshes.new(".Flotsam Hidden Inputs"))
        keeper[_MARK], keeper.hide_render, keeper.hide_select = True, True, True
        keeper.modifiers.new("Hidden Inputs", "NODES").node_group = graph.finish(graph.source)
        scene.collection.objects.link(keeper)


def _eye_closed(obj: Object, view_layer: ViewLayer) -> bool:
    """The eye icon alone only stops the drawing."""
    return (
        not obj.hide_viewport
        and obj.hide_get(view_layer=view_layer)
        and len(obj.users_collection) == 1
        and not obj.users_collection[0].hide_viewport
    )
