"""Dust, as a table of the legs that puffs drift."""

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object

from ....core.effects.dust import BRAKING, Puffs
from ...blender.materials import Shader
from ...blender.nodes import Graph
from ...stored.chunks import MADE_HERE, made_here
from ..writer import Bake
from .tables import present_rows, random_vector, seconds_now, show_table, timed_table

_SPECKS, _VIEWPORT_SPECKS = 500, 20  # in a puff
_SPECK_SIZE = 0.006  # of the puff's


def add_dust(bake: Bake, source: Object, puffs: Puffs) -> None:
    stage, recorder = bake.stage, bake.recorder(source)
    columns = {
        "position": puffs.position / stage.metres,
        "puff": puffs.puff,
        "start": puffs.start,
        "end": puffs.end,
        "born": puffs.born,
        "life": puffs.life,
        "throw": puffs.velocity * BRAKING / stage.metres,
        "drift": puffs.drift / stage.metres,
        "size": puffs.size / stage.metres,
        "floor": puffs.floor / stage.metres,
    }
    name = f"{source.name} Dust"
    material = recorder.own(_dust_material(name, source.flotsam.fracture.inner_material))
    mesh = recorder.own(timed_table(bake, name, columns))
    show_table(bake, recorder, name, mesh, _dust_tree(bake, material))


def _dust_material(name: str, inside: Material | None) -> Material:
    """The last bake's, with whatever the artist has made of it. A new one is paler than what it comes from."""
    if (earlier := bpy.data.materials.get((name, None))) and MADE_HERE in earlier:
        return earlier
    colour = *(0.5 + 0.45 * np.array(inside.diffuse_color[:3] if inside else (0.5,) * 3)), 1
    return made_here(Shader(name).finish({"Base Color": colour, "Roughness": 1, "Specular IOR Level": 0}, colour))


def _dust_tree(bake: Bake, material: Material) -> NodeTree:
    """Each puff is a cloud of specks too small to see singly, which needs neither volumes nor transparency."""
    graph = Graph("Flotsam Dust")
    math, vector, column = graph.math, graph.vector, graph.attribute
    now = seconds_now(graph, bake)
    count = graph.switch(graph.out("GeometryNodeIsViewport"), _VIEWPORT_SPECKS, _SPECKS, "INT")
    copies = graph.add(
        "GeometryNodeDuplicateElements", {"Geometry": present_rows(graph, "POINT", now), "Amount": count}
    )
    number = math("MULTIPLY_ADD", column("puff", "INT"), _SPECKS, copies.outputs["Duplicate Index"])
    specks = graph.out("GeometryNodeSetID", {"Geometry": copies.outputs[0], "ID": number})

    age = math("SUBTRACT", now, column("born"))
    spent = math("DIVIDE", age, column("life"))
    thrown = math("SUBTRACT", 1, math("EXPONENT", math("DIVIDE", age, -BRAKING)))
    scatter = [random_vector(graph, 0.5, seed) for seed in range(3)]
    bell = vector("ADD", vector("ADD", scatter[0], scatter[1]), scatter[2])
    place = graph.out("GeometryNodeInputPosition")
    for way, far in (
        (column("throw", "FLOAT_VECTOR"), thrown),
        (column("drift", "FLOAT_VECTOR"), age),
        (bell, math("MULTIPLY", column("size"), math("SQRT", spent))),
    ):
        place = vector("MULTIPLY_ADD", way, far, place)
    x, y, z = graph.add("ShaderNodeSeparateXYZ", {0: place}).outputs
    z = math("ADD", column("floor"), math("ABSOLUTE", math("SUBTRACT", z, column("floor"))))  # it rolls along the floor
    radius = math("MULTIPLY", math("MULTIPLY", column("size"), _SPECK_SIZE), math("SUBTRACT", 1, spent))
    place = graph.out("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})
    cloud = graph.out("GeometryNodeMeshToPoints", {"Mesh": specks, "Position": place, "Radius": radius})
    return graph.finish(graph.out("GeometryNodeSetMaterial", {"Geometry": cloud, "Material": material}))
