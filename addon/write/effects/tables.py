"""Shows a table whose rows come and go. Plain geometry nodes play it, at any frame and between frames."""

import bpy
from bpy.types import Mesh, NodeSocket, NodeTree, Object

from ...blender.nodes import Graph
from ...stored.records import Recorder
from ..writer import Bake


def show_table(bake: Bake, recorder: Recorder, name: str, mesh: Mesh, tree: NodeTree) -> Object:
    obj = recorder.own(bpy.data.objects.new(name, mesh))
    obj.modifiers.new("Play", "NODES").node_group = recorder.own(tree)
    bake.scene.collection.objects.link(obj)
    return obj


def present_rows(graph: Graph, domain: str) -> NodeSocket:
    """Those whose frames, from the column "start" up to "end", include this one."""
    frame = graph.frame()
    is_early = graph.math("LESS_THAN", frame, graph.attribute("start"))
    is_past = graph.math("SUBTRACT", 1, graph.math("LESS_THAN", frame, graph.attribute("end")))
    return graph.without(graph.math("MAXIMUM", is_early, is_past), domain)


def random_vector(graph: Graph, reach: float, seed: int = 0) -> NodeSocket:
    """For each ID, a point of the cube from -`reach` to `reach`."""
    limits = {"Min": (-reach,) * 3, "Max": (reach,) * 3, "Seed": seed}
    return graph.out("FunctionNodeRandomValue", limits, data_type="FLOAT_VECTOR")
