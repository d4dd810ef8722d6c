"""The modifier that shows a simulated surface. Its place in the stack says which modifiers come before the solver.

It takes its positions from a carrier: a mesh object that is in no scene. So the artist's mesh is never written, and
linked duplicates move separately.
"""

import json
from collections.abc import Mapping

import bpy
from bpy.types import Modifier, Object

from ..blender.datablocks import delete_unused
from ..blender.materials import copy_materials
from ..blender.nodes import Graph
from .records import added_modifiers

SOURCE_POSITION, SOURCE_INDEX = "flotsam_source", "flotsam_source_index"
_MARK, _VERSION = "flotsam_preview", 1  # on the tree: the version and the arguments that it was built with
_CARRIER, _SHOWING = "Carrier", "Showing"


def find_preview(obj: Object) -> Modifier | None:
    return next((m for m in obj.modifiers if m.type == "NODES" and m.node_group and _MARK in m.node_group), None)


def attach_preview(obj: Object, attributes: Mapping[str, str] | None = None, keeps_source: bool = False) -> None:
    """Gives the object a preview of its own, unless it has one: a duplicate starts out sharing the original's.

    `attributes` are further values per vertex, such as foam, each FLOAT or FLOAT_VECTOR. With `keeps_source` the
    positions that the modifiers above gave are stored too, for pins to follow.
    """
    modifier = find_preview(obj)
    recipe = json.dumps([_VERSION, attributes or {}, keeps_source])
    parts = _parts(modifier) if modifier else []
    if len(parts) == 3 and parts[0][_MARK] == recipe and all(part.users == 1 for part in parts):
        return
    if modifier is None:
        modifier = obj.modifiers.new("Flotsam", "NODES")
        modifier.show_in_editmode = modifier.show_expanded = False
    modifier.node_group = _build_tree(bool(attributes), keeps_source)
    modifier.node_group[_MARK] = recipe
    delete_unused(parts)


def detach_preview(obj: Object) -> None:
    if modifier := find_preview(obj):
        parts = _parts(modifier)
        obj.modifiers.remove(modifier)
        delete_unused(parts)


def attribute_types(modifier: Modifier) -> dict[str, str]:
    return dict(json.loads(modifier.node_group[_MARK])[1])


def _parts(modifier: Modifier) -> list[bpy.types.ID]:
    carrier = carrier_object(modifier)
    return [modifier.node_group, *((carrier, carrier.data) if carrier else ())]


def carrier_object(modifier: Modifier) -> Object | None:
    node = modifier.node_group.nodes.get(_CARRIER)
    return node.inputs["Object"].default_value if node else None


def is_showing(modifier: Modifier) -> bool:
    switch = modifier.node_group.nodes.get(_SHOWING)
    return bool(switch and switch.inputs[0].default_value)


def set_showing(modifier: Modifier, showing: bool) -> None:
    switch = modifier.node_group.nodes.get(_SHOWING)
    if switch and switch.inputs[0].default_value != showing:
        switch.inputs[0].default_value = showing
    # Blender would evaluate Make Water's subdivision at every frame, for the carrier to take its place.
    for subdivision in added_modifiers(modifier.id_data, "role_record"):
        if subdivision.show_viewport == showing:
            subdivision.show_viewport = not showing


def use_world_space(modifier: Modifier, world: bool) -> None:
    """Whether the carrier holds world positions, or positions in the object's own space."""
    modifier.node_group.nodes[_CARRIER].transform_space = "RELATIVE" if world else "ORIGINAL"


def match_materials(obj: Object) -> None:
    """A carrier that is shown in place of the source should not wait for the next frame to change its look."""
    carrier = carrier_object(modifier) if (modifier := find_preview(obj)) else None
    if carrier and carrier.data.polygons and list(carrier.data.materials) != list(obj.data.materials):
        copy_materials(obj.data, carrier.data)


def _build_tree(has_attributes: bool, keeps_source: bool) -> bpy.types.NodeTree:
    graph = Graph(".Flotsam Preview")
    carrier = bpy.data.objects.new(".Flotsam Preview", bpy.data.meshes.new(".Flotsam Preview"))
    source = graph.source
    shown = simulated = graph.add("GeometryNodeObjectInfo", {"Object": carrier}, name=_CARRIER).outputs["Geometry"]
    index, position = graph.out("GeometryNodeInputIndex"), graph.out("GeometryNodeInputPosition")
    if keeps_source:
        source = graph.store(graph.store(source, SOURCE_POSITION, position, "FLOAT_VECTOR"), SOURCE_INDEX, index, "INT")
    if not has_attributes:  # with them, showing the carrier itself is several times quicker than copying each
        sampled = graph.sample(simulated, position, index, "FLOAT_VECTOR")
        moved = graph.out("GeometryNodeSetPosition", {"Geometry": source, "Position": sampled})
        # A render may subdivide the source further, and tearing adds vertices.
        counts = [graph.out("GeometryNodeAttributeDomainSize", {0: each}) for each in (graph.source, simulated)]
        shown = graph.switch(graph.math("COMPARE", *counts, 0.5), moved, simulated)
    return graph.finish(graph.switch(False, shown, source, name=_SHOWING))
