"""Keeps hidden inputs evaluated. Blender skips a disabled object unless a visible one depends on it."""

import bpy
from bpy.types import Object, Scene, ViewLayer

from ..blender.curves import curves_of
from ..blender.datablocks import delete_unused
from ..blender.nodes import Graph

_MARK = "flotsam_keeps_evaluated"  # on the keeper: the collection, in no scene, of what it keeps evaluated
_NAME = "Flotsam Hidden Inputs"


def keep_evaluated(scene: Scene, view_layer: ViewLayer, objects: list[Object]) -> None:
    """While any of them may be hidden, the scene holds one empty mesh whose modifier depends on those."""
    hidden = {obj for obj in objects if _may_be_hidden(obj, view_layer)}
    keeper = next((obj for obj in scene.collection.objects if obj.get(_MARK)), None)
    if keeper is None and not hidden:
        return
    keeper = keeper or _new_keeper(scene)
    collection = keeper[_MARK]
    kept = set(collection.objects)
    for obj in kept - hidden:
        collection.objects.unlink(obj)
    for obj in hidden - kept:
        collection.objects.link(obj)
    if not hidden:
        trees = [each.node_group for each in keeper.modifiers if getattr(each, "node_group", None)]
        delete_unused([keeper, keeper.data, collection, *trees])


def _may_be_hidden(obj: Object, view_layer: ViewLayer) -> bool:
    is_keyed = obj.animation_data and any(curve.data_path == "hide_viewport" for curve in curves_of(obj))
    return bool(is_keyed) or not obj.visible_get(view_layer=view_layer)


def _new_keeper(scene: Scene) -> Object:
    keeper, graph = bpy.data.objects.new(_NAME, bpy.data.meshes.new(f".{_NAME}")), Graph(f".{_NAME}")
    keeper[_MARK] = bpy.data.collections.new(f".{_NAME}")
    graph.add("GeometryNodeCollectionInfo", {"Collection": keeper[_MARK]})
    keeper.modifiers.new(_NAME, "NODES").node_group = graph.finish(graph.source)
    keeper.hide_render = keeper.hide_select = True
    scene.collection.objects.link(keeper)
    return keeper
