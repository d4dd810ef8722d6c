"""Previews and bakes an object of packed chunks."""

import numpy as np
from bpy.types import NodeSocket, Object

from ...core.errors import FlotsamError
from ..blender.nodes import Graph
from ..objects import Cast, carrier_of
from ..read.mesh import local_positions, transformed
from ..read.motion import may_move
from ..read.stage import Stage
from ..stored.chunks import LINEAGE, is_packed, packed_lineages
from ..stored.preview_modifier import (
    attach_preview,
    carrier_object,
    detach_preview,
    find_preview,
    set_showing,
    use_world_space,
)
from .pose_table import MOST_POSES, POSE_BYTES, PoseNodes, is_pose_table, pose_table
from .surface import write_at_once
from .writer import Bake

_BAKED = "Flotsam Poses"


class PackedWriter:
    def __init__(self, stage: Stage, obj: Object, pieces: list[int], numbers: np.ndarray) -> None:
        """`numbers` are those by which the mesh knows the pieces."""
        self._stage, self._obj, self.pieces = stage, obj, np.array(pieces)
        self._matrix = np.diag([1 / stage.metres] * 3 + [1]) @ stage.matrix(obj)
        self._rows = np.minimum(np.searchsorted(numbers, np.arange(numbers.max() + 1)), len(numbers) - 1)  # by number
        self._vertex_rows = self._rows[np.minimum(packed_lineages(obj)[:, 0], numbers.max())].astype(np.int32)
        self._rest = transformed(local_positions(obj.data), stage.matrix(obj)).astype(np.float32)
        self._carrier: Object | None = None
        self._shown = np.tile(np.eye(4), (len(pieces), 1, 1))

    def show(self, motions: np.ndarray) -> None:
        from ...core.rigid.displacement import moved_points  # late: hiding a preview needs no numba

        if np.array_equal(motions, self._shown):
            return
        if self._carrier is None:
            attach_preview(self._obj)
            use_world_space(find_preview(self._obj), True)
            self._obj.modifiers.move(len(self._obj.modifiers) - 1, 0)
            self._carrier = carrier_object(find_preview(self._obj))
            self._carrier.data.vertices.add(len(self._rest))
        self._shown = motions
        write_at_once(self._carrier.data, moved_points(self._rest, self._vertex_rows, motions / self._stage.metres), {})
        set_showing(find_preview(self._obj), True)

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        poses = len(self._rows) * count * (self._obj.flotsam.owner in owners)
        if poses > MOST_POSES:
            raise FlotsamError(
                f'"{self._obj.name}" has {len(self._rows):,} chunks over {count:,} frames, and its bake holds '
                f"{MOST_POSES:,} poses. Use fewer chunks, or shorten the frame range."
            )
        return poses * POSE_BYTES

    def bake(self, bake: Bake) -> None:
        obj = self._obj
        if obj.flotsam.owner not in bake.owners:
            return
        recorder = bake.recorder(obj)
        table = recorder.own(pose_table(bake, f".{obj.name} Poses", self.pieces[self._rows]))
        recorder.own(table.data)
        graph = Graph(_BAKED)
        first = now = _constant(graph, self._matrix)
        if may_move(obj) or carrier_of(obj):
            now = graph.add("GeometryNodeObjectInfo", {"Object": graph.out("GeometryNodeSelfObject")}).outputs[
                "Transform"
            ]
        point = graph.out("FunctionNodeTransformPoint", {0: graph.out("GeometryNodeInputPosition"), 1: first})
        point = PoseNodes(graph, bake, table).moved(point, graph.attribute(LINEAGE[0], "INT"))
        point = graph.out("FunctionNodeTransformPoint", {0: point, 1: graph.out("FunctionNodeInvertMatrix", {0: now})})
        tree = graph.finish(graph.out("GeometryNodeSetPosition", {"Geometry": graph.source, "Position": point}))
        recorder.add_modifier(_BAKED, "NODES").node_group = recorder.own(tree)
        obj.modifiers.move(len(obj.modifiers) - 1, 0)


def _constant(graph: Graph, matrix: np.ndarray) -> NodeSocket:
    return graph.out("FunctionNodeCombineMatrix", dict(enumerate(matrix.T.ravel().tolist())))


def baked_table(packed: Object) -> Object | None:
    made = (row.data for row in packed.flotsam.bake_record.changes if isinstance(row.data, Object))
    return next(filter(is_pose_table, made), None)


def hide_packed(cast: Cast) -> None:
    for source in cast.live("FRACTURE"):
        for chunk in filter(is_packed, cast.members.get(source, [])[:2]):
            detach_preview(chunk)
