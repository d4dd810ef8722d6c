"""Objects that only the preview has, such as its dust. They are not saved, and go when the preview does."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene

from ..blender.datablocks import delete_unused, used_by
from ..effects.table import write_columns

_MARK = "flotsam_live"


class LiveTable:
    """A table of points and the nodes that show it. It is made when it first has a row."""

    def __init__(self, scene: Scene, name: str, tree: Callable[[], NodeTree]) -> None:
        self._scene, self._name, self._tree = scene, name, tree
        self.obj: Object | None = None

    def show(self, columns: Mapping[str, np.ndarray]) -> None:
        rows = len(columns["position"])
        if not (rows or (self.obj and self.obj.data.vertices)):
            return
        mesh = self.made().data
        if len(mesh.vertices) != rows:
            mesh.clear_geometry()
            mesh.vertices.add(rows)
        write_columns(mesh, "POINT", columns if rows else {})
        mesh.update_tag()

    def made(self) -> Object:
        if self.obj is None:
            self.obj = obj = bpy.data.objects.new(self._name, bpy.data.meshes.new(self._name))
            obj[_MARK], obj.hide_select = True, True
            obj.modifiers.new("Play", "NODES").node_group = self._tree()
            self._scene.collection.objects.link(obj)
        return self.obj


def _live(scene: Scene) -> list[Object]:
    return [obj for obj in scene.collection.objects if _MARK in obj and not obj.library]


def remove_live_objects(scene: Scene) -> None:
    objects = _live(scene)
    used = [data for obj in objects for data in used_by(obj)]
    if objects:
        bpy.data.batch_remove(objects)
        delete_unused(used + [each for data in used for each in used_by(data) if _MARK in each])


def only_for_preview(data: bpy.types.ID) -> bpy.types.ID:
    """Marks what a live object's nodes use, to go with it."""
    data[_MARK] = True
    return data


def suspend_live_objects(resume: ExitStack) -> None:
    """Takes them out of their scenes until `resume` is closed."""
    for scene in bpy.data.scenes:
        for obj in _live(scene):
            scene.collection.objects.unlink(obj)
            resume.callback(scene.collection.objects.link, obj)


def has_live_objects() -> bool:
    return any(map(_live, bpy.data.scenes))
