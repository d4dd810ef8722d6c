"""Ways to look at a fracture. None of them changes the simulation."""

import colorsys
from typing import Any

import bpy
from bpy.types import Context, NodeTree, Object

from ..blender.datablocks import delete_unused
from ..blender.nodes import Graph
from ..stored.chunks import LINEAGE, REST, chunks_of, is_packed, made_here

_EXPLODE = "Flotsam Explode"
_GOLDEN = 0.6180339887  # steps round the hue circle that never come close to an earlier one


def refresh(source: Object) -> None:
    settings = source.flotsam.fracture
    if source.flotsam.role != "FRACTURE":
        return
    if source.show_in_front != settings.show_source:
        source.show_in_front = settings.show_source
        source.display_type = "TEXTURED" if settings.show_source else "BOUNDS"
    _explode(source, settings.explode)


def _explode(source: Object, amount: float) -> None:
    """By a modifier, which leaves the chunks' transforms to the simulation."""
    chunks = chunks_of(source)
    modifiers = [chunk.modifiers.get(_EXPLODE) for chunk in chunks]
    trees = {modifier.node_group for modifier in modifiers if modifier and modifier.node_group}
    if not amount:
        for chunk, modifier in zip(chunks, modifiers, strict=True):
            if modifier:
                chunk.modifiers.remove(modifier)
        delete_unused(trees)
        return
    tree = trees.pop() if trees else _explode_tree(chunks)
    tree.nodes["Amount"].inputs["Scale"].default_value = amount
    for chunk, modifier in zip(chunks, modifiers, strict=True):
        if modifier is None:
            chunk.modifiers.new(_EXPLODE, "NODES").node_group = tree


def _explode_tree(chunks: list[Object]) -> NodeTree:
    """A chunk's origin lies at its rest position minus its own position, for any of its vertices."""
    meshes = [chunk.data for chunk in chunks if chunk.data.vertices and REST in chunk.data.attributes]
    origins = [mesh.attributes[REST].data[0].vector - mesh.vertices[0].co for mesh in meshes]
    middle = [(min(along) + max(along)) / 2 for along in zip(*origins, strict=True)] or [0, 0, 0]
    graph = Graph(f".{_EXPLODE}")
    rest = graph.attribute(REST, "FLOAT_VECTOR")
    if chunks and is_packed(chunks[0]):
        group = {"Group ID": graph.attribute(LINEAGE[0], "INT")}
        total = graph.add("GeometryNodeAccumulateField", {"Value": rest, **group}, data_type="FLOAT_VECTOR")
        count = graph.add("GeometryNodeAccumulateField", {"Value": 1.0, **group})
        origin = graph.vector("DIVIDE", total.outputs["Total"], count.outputs["Total"])
        middle = list(chunks[0].data.texspace_location)
    else:
        origin = graph.vector("SUBTRACT", rest, graph.out("GeometryNodeInputPosition"))
    offset = graph.vector("SCALE", graph.vector("SUBTRACT", origin, middle), name="Amount")
    return made_here(graph.finish(graph.out("GeometryNodeSetPosition", {"Geometry": graph.source, "Offset": offset})))


def colour(source: Object) -> None:
    level = source.flotsam.fracture.colour_level
    for chunk in chunks_of(source):
        lineage = [number for number in chunk.flotsam.chunk.lineage if number >= 0] or [0]
        number = lineage[max(len(lineage) - max(level, 1), 0)]
        tint = colorsys.hsv_to_rgb(number * _GOLDEN % 1, 0.85 - 0.2 * (number % 3), 0.9)
        chunk.color = (*tint, 1) if level else source.color


def show_colours(context: Context, by_object: bool) -> None:
    for view in _views(context):
        if by_object or view.shading.color_type == "OBJECT":
            view.shading.color_type = "OBJECT" if by_object else "MATERIAL"


def hide_parent_lines(context: Context) -> None:
    """Blender would draw a dashed line from every flying chunk to its source."""
    for view in _views(context):
        view.overlay.show_relationship_lines = False


def _views(context: Context) -> list[Any]:
    areas = context.screen.areas if context.screen and not bpy.app.background else ()
    return [area.spaces.active for area in areas if area.type == "VIEW_3D"]


def assign_inner_material(source: Object) -> None:
    settings = source.flotsam.fracture
    material = settings.image_material or settings.inner_material
    for chunk in chunks_of(source) if source.flotsam.role == "FRACTURE" else ():
        slots = chunk.data.materials
        if settings.inner_slot < len(slots) and slots[settings.inner_slot] != material:
            slots[settings.inner_slot] = material
