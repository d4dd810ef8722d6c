"""Hands a flood's attribute "wet" on to the ground, for its shaders."""

from bpy.types import Object

from ..blender.nodes import Graph
from ..objects import WET_GROUND_MARK

_NAME = "Flotsam Wet Ground"


def mark_wet(ground: Object, water: Object) -> None:
    """Only renders get it: in the viewport the ground would then depend on the water that depends on it."""
    graph = Graph(_NAME)
    graph.tree[WET_GROUND_MARK] = True
    flood = graph.add("GeometryNodeObjectInfo", {"Object": water}, transform_space="ORIGINAL")
    own = graph.add("GeometryNodeObjectInfo", {"Object": graph.out("GeometryNodeSelfObject")})
    position = graph.out("GeometryNodeInputPosition")
    of_water, of_ground = (
        graph.vector("MULTIPLY", graph.out("FunctionNodeTransformPoint", {0: position, 1: each.outputs[0]}), (1, 1, 0))
        for each in (flood, own)
    )
    flat = graph.out("GeometryNodeSetPosition", {"Geometry": flood.outputs["Geometry"], "Position": of_water})
    wanted = {"Mesh": flat, "Value": graph.attribute("wet"), "Sample Position": of_ground}
    wet = graph.out("GeometryNodeSampleNearestSurface", wanted)
    modifier = ground.modifiers.new(_NAME, "NODES")
    modifier.show_viewport = False
    modifier.node_group = graph.finish(graph.store(graph.source, "wet", wet, "FLOAT"))
