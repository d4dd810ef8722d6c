"""Shrinks a chunk to nothing once it has been taken out."""

from collections.abc import Iterable

from bpy.types import NodeTree, Object

from ..blender.datablocks import delete_unused
from ..blender.nodes import Graph
from ..read.stage import Stage
from ..stored.chunks import is_packed, made_here
from .pose_keys import Curve
from .writer import Bake

_NAME = "Flotsam Taken Out"
_INSTANT = 0.01  # of a frame


class RemovedChunks:
    def __init__(self, stage: Stage, chunks: Iterable[Object]) -> None:
        self._stage = stage
        self._frames = {obj: obj.flotsam.chunk.remove_at for obj in chunks if obj.flotsam.chunk.use_removal}
        self._is_shown = False

    def show(self) -> None:
        for obj, frame in () if self._is_shown else self._frames.items():
            obj.modifiers.new(_NAME, "NODES").node_group = made_here(_tree(frame))
        self._is_shown = True

    def bake(self, bake: Bake) -> dict[Object, list[Curve]]:
        """Keys, which exports carry."""
        curves = {}
        for obj, frame in self._frames.items():
            if obj.flotsam.owner in bake.owners and is_packed(obj):
                bake.recorder(obj).add_modifier(_NAME, "NODES").node_group = bake.recorder(obj).own(_tree(frame))
            elif obj.flotsam.owner in bake.owners:
                index, scale = self._stage.timeline.index_at(frame), obj.delta_scale[:]
                bake.recorder(obj).set(obj, "delta_scale", scale)
                curves[obj] = [("delta_scale", axis, (index, index + _INSTANT), (scale[axis], 0)) for axis in range(3)]
        return curves


def _tree(frame: int) -> NodeTree:
    graph = Graph(f".{_NAME}")
    is_gone = graph.math("GREATER_THAN", graph.frame(), frame + _INSTANT)
    return graph.finish(graph.switch(is_gone, graph.out("GeometryNodeJoinGeometry"), graph.source))


def hide_removed(chunks: Iterable[Object]) -> None:
    for obj in chunks:
        if obj.modifiers and (modifier := obj.modifiers.get(_NAME)):
            tree = modifier.node_group
            obj.modifiers.remove(modifier)
            delete_unused(filter(None, [tree]))
