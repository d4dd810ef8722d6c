"""Shows a table whose rows come and go. Plain geometry nodes play it, at any frame and between frames."""

from collections.abc import Mapping, Sequence

import bpy
import numpy as np
from bpy.types import ID, Mesh, NodeSocket, NodeTree, Object

from ...blender.nodes import Graph
from ...effects.table import point_table
from ..pose_table import index_now
from ..writer import Bake

_SECONDS = "seconds"


def show_table(bake: Bake, name: str, mesh: Mesh, tree: NodeTree) -> Object:
    obj = bpy.data.objects.new(name, mesh)
    obj.modifiers.new("Play", "NODES").node_group = tree
    bake.scene.collection.objects.link(obj)
    return obj


def own_jointly(bake: Bake, owners: Sequence[Object], made: Sequence[ID]) -> None:
    """What was made stays until the last of the owners is freed."""
    for owner in owners:
        recorder = bake.recorder(owner)
        for data in made:
            recorder.own(data)


def timed_table(bake: Bake, name: str, columns: Mapping[str, np.ndarray]) -> Mesh:
    """Its rows last from "start" to "end", in s. One more column has the simulated time at each baked frame."""
    padded, rows = {}, max(len(columns["start"]), bake.count)
    for key, column in {**columns, _SECONDS: np.array(bake.tempo.seconds)}.items():
        padded[key] = np.zeros((rows, *column.shape[1:]), column.dtype)
        padded[key][: len(column)] = column
    return point_table(name, padded)


def seconds_now(graph: Graph, bake: Bake, frames_ahead: float = 0.0) -> NodeSocket:
    """The simulated time, looked up in a `timed_table`. Beyond the bake it goes on as in the nearest frame."""
    math, position = graph.math, graph.math("ADD", index_now(graph, bake), frames_ahead)
    index = math("MAXIMUM", math("MINIMUM", math("FLOOR", position), bake.count - 2), 0)
    before, after = (
        graph.sample(graph.source, graph.attribute(_SECONDS), row, "FLOAT") for row in (index, math("ADD", index, 1))
    )
    return math("MULTIPLY_ADD", math("SUBTRACT", after, before), math("SUBTRACT", position, index), before)


def present_rows(graph: Graph, domain: str, now: NodeSocket) -> NodeSocket:
    """Those that last from the column "start" up to "end"."""
    is_early = graph.math("LESS_THAN", now, graph.attribute("start"))
    is_past = graph.math("SUBTRACT", 1, graph.math("LESS_THAN", now, graph.attribute("end")))
    return graph.without(graph.math("MAXIMUM", is_early, is_past), domain)


def random_vector(graph: Graph, reach: float, seed: int = 0) -> NodeSocket:
    """For each ID, a point of the cube from -`reach` to `reach`."""
    limits = {"Min": (-reach,) * 3, "Max": (reach,) * 3, "Seed": seed}
    return graph.out("FunctionNodeRandomValue", limits, data_type="FLOAT_VECTOR")
