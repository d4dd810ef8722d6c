"""Bakes the poses of many pieces to one table, from which plain geometry nodes move points at any frame or subframe."""

import bpy
import numpy as np
from bpy.types import NodeSocket, Object

from ..blender.nodes import Graph
from ..effects.table import point_table, read_column
from .writer import Bake

POSE_BYTES = 28
MOST_POSES = 2**24  # nodes count in float32
_COUNT, _AXIS, _COSINE = "flotsam_pieces", "axis", "cosine"  # the last two are a quaternion


def pose_table(bake: Bake, name: str, pieces: np.ndarray) -> Object:
    """An object in no scene, with a row for each of the pieces in each frame. They must begin unturned."""
    poses = np.empty((bake.count, len(pieces), 7), np.float32)
    for index, pose in enumerate(poses):
        output = bake.frames[index]["rigid"]
        pose[:, :3], pose[:, 3:] = output["position"][pieces] / bake.stage.metres, output["orientation"][pieces]
    rows = poses.reshape(-1, 7)
    mesh = point_table(name, {"position": rows[:, :3], _COSINE: rows[:, 3], _AXIS: rows[:, 4:]})
    mesh[_COUNT] = len(pieces)
    return bpy.data.objects.new(name, mesh)


def table_poses(table: Object) -> tuple[np.ndarray, np.ndarray]:
    """(frames, pieces, 3) positions and (frames, pieces, 4) quaternions."""
    mesh = table.data
    quaternions = np.column_stack([read_column(mesh, _COSINE), read_column(mesh, _AXIS)])
    return read_column(mesh, "position").reshape(-1, mesh[_COUNT], 3), quaternions.reshape(-1, mesh[_COUNT], 4)


def is_pose_table(obj: Object | None) -> bool:
    return bool(obj and obj.data and _COUNT in obj.data)


def index_now(graph: Graph, bake: Bake) -> NodeSocket:
    """Frames since time zero."""
    timeline = bake.stage.timeline
    return graph.math("MULTIPLY_ADD", graph.frame(), 1 / timeline.stretch, -timeline.origin)


class PoseNodes:
    """Blends the table's rows once for each piece, and not once for each vertex."""

    def __init__(self, graph: Graph, bake: Bake, table: Object) -> None:
        self._graph, math, count = graph, graph.math, table.data[_COUNT]
        rows = graph.add("GeometryNodeObjectInfo", {"Object": table}).outputs["Geometry"]
        now = math("MAXIMUM", math("MINIMUM", index_now(graph, bake), bake.count - 1), 0)
        frame, piece = math("MINIMUM", math("FLOOR", now), bake.count - 2), graph.out("GeometryNodeInputIndex")
        before, fraction = math("MULTIPLY_ADD", frame, count, piece), math("SUBTRACT", now, frame)

        def blended(name: str, kind: str = "FLOAT_VECTOR") -> NodeSocket:
            first, second = (
                graph.sample(rows, graph.attribute(name, kind), row, kind)
                for row in (before, math("ADD", before, count))
            )
            operate = math if kind == "FLOAT" else graph.vector
            return operate("MULTIPLY_ADD", operate("SUBTRACT", second, first), fraction, first)

        x, y, z = graph.add("ShaderNodeSeparateXYZ", {0: blended(_AXIS)}).outputs
        rotation = graph.out(
            "FunctionNodeQuaternionToRotation", {"W": blended(_COSINE, "FLOAT"), "X": x, "Y": y, "Z": z}
        )
        rest = graph.sample(rows, graph.attribute("position", "FLOAT_VECTOR"), piece, "FLOAT_VECTOR")
        translation = graph.vector(
            "SUBTRACT", blended("position"), graph.out("FunctionNodeRotateVector", {0: rest, 1: rotation})
        )
        self._poses = graph.store(
            graph.out("GeometryNodePoints", {"Count": count, "Position": translation}), "turn", rotation, "QUATERNION"
        )

    def moved(self, point: NodeSocket, piece: NodeSocket) -> NodeSocket:
        """Where a point of the world at time zero is now."""
        graph = self._graph
        rotation = graph.sample(self._poses, graph.attribute("turn", "QUATERNION"), piece, "QUATERNION")
        translation = graph.sample(self._poses, graph.out("GeometryNodeInputPosition"), piece, "FLOAT_VECTOR")
        return graph.vector("ADD", graph.out("FunctionNodeRotateVector", {0: point, 1: rotation}), translation)
