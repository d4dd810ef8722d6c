"""Dust, as a table of the legs that puffs drift, and the nodes that make one volume of them."""

import bpy
import numpy as np
from bpy.types import Material, NodeSocket, NodeTree

from ....core.effects.dust import BRAKING, Puffs
from ...blender.materials import Shader
from ...blender.nodes import Graph
from ...stored.chunks import MADE_HERE, made_here
from ..writer import Bake
from .buildings import Building
from .tables import own_jointly, present_rows, random_vector, seconds_now, show_table, timed_table

_LOBES, _VIEWPORT_LOBES = 5, 2  # in a puff
_LOBE_SIZE = 0.8  # of the puff's
_CHURN = 2.5  # rad by which the lobes roll about their puff in its life
# In widths of a broken face:
_VOXEL, _VIEWPORT_VOXEL = 0.6, 0.9
_SIGHT = 2.0  # the depth of dense dust that dims light to 1 / e
_WISP = 2.0
_POWDER = np.array([0.7, 0.64, 0.55])  # albedo that anything has when it is ground fine


def add_dust(bake: Bake, building: Building, puffs: Puffs, width: float) -> None:
    """`width` is that of a usual broken face, in m."""
    name, metres, graph = building.name("Dust"), bake.stage.metres, Graph("Flotsam Dust")
    material = _earlier_material(name) or new_dust_material(building, "Dust", width, metres)
    mesh, now = timed_table(bake, name, dust_columns(puffs, metres)), seconds_now(graph, bake)
    tree = dust_tree(graph, present_rows(graph, "POINT", now), now, material, width / metres)
    own_jointly(bake, building.sources, [material, mesh, tree, show_table(bake, name, mesh, tree)])


def dust_columns(puffs: Puffs, metres: float) -> dict[str, np.ndarray]:
    lengths = {"position": puffs.position, "throw": puffs.velocity * BRAKING, "drift": puffs.drift}
    lengths |= {"size": puffs.size, "floor": puffs.floor}
    others = {name: getattr(puffs, name) for name in ("puff", "start", "end", "born", "life")}
    return {name: each / metres for name, each in lengths.items()} | others


def _earlier_material(name: str) -> Material | None:
    """The last bake's, with whatever the artist has made of it."""
    earlier = bpy.data.materials.get((name, None))
    if not (earlier and MADE_HERE in earlier and earlier.node_tree):
        return None
    return earlier if any(link.to_socket.name == "Volume" for link in earlier.node_tree.links) else None


def new_dust_material(building: Building, effect: str, width: float, metres: float) -> Material:
    """It is paler than what it comes from."""
    inside, shader, width = building.materials[0], Shader(building.name(effect)), width / metres
    colour = *(_POWDER + 0.3 * np.array(inside.diffuse_color[:3] if inside else (0.5,) * 3)), 1
    place = shader.add("ShaderNodeNewGeometry").outputs["Position"]
    noise = shader.out(
        "ShaderNodeTexNoise", {"Vector": place, "Scale": 1 / (_WISP * width), "Detail": 3.0, "Roughness": 0.6}
    )
    # The noise eats into the thin rim of each lobe, and leaves its core.
    eaten = shader.math("MULTIPLY_ADD", noise, -2.4, 0.9)
    density = shader.math(
        "MAXIMUM", shader.math("ADD", shader.attribute("density"), shader.math("MINIMUM", eaten, 0)), 0
    )
    inputs = {
        "Color": colour,
        "Density": shader.math("MULTIPLY", density, 1 / (_SIGHT * width)),
        "Density Attribute": "",
    }
    return made_here(shader.finish_volume(inputs | {"Anisotropy": 0.2}, colour))


def dust_tree(graph: Graph, puffs: NodeSocket, now: NodeSocket, material: Material, width: float) -> NodeTree:
    """Each puff is a cluster of soft balls that swell, roll about each other, and part as they thin."""
    math, vector, column = graph.math, graph.vector, graph.attribute
    in_viewport = graph.out("GeometryNodeIsViewport")
    count = graph.switch(in_viewport, _VIEWPORT_LOBES, _LOBES, "INT")
    copies = graph.add("GeometryNodeDuplicateElements", {"Geometry": puffs, "Amount": count})
    number = math("MULTIPLY_ADD", column("puff", "INT"), _LOBES, copies.outputs["Duplicate Index"])
    lobes = graph.out("GeometryNodeSetID", {"Geometry": copies.outputs[0], "ID": number})

    age = math("SUBTRACT", now, column("born"))
    spent = math("DIVIDE", age, column("life"))
    size = math("MULTIPLY", column("size"), math("POWER", spent, 1 / 3))
    thrown = math("SUBTRACT", 1, math("EXPONENT", math("DIVIDE", age, -BRAKING)))
    roll = {"Vector": random_vector(graph, 0.7), "Axis": random_vector(graph, 1.0, 1)}
    offset = graph.out("ShaderNodeVectorRotate", roll | {"Angle": math("MULTIPLY", math("SQRT", spent), _CHURN)})
    place = graph.out("GeometryNodeInputPosition")
    for way, far in ((column("throw", "FLOAT_VECTOR"), thrown), (column("drift", "FLOAT_VECTOR"), age), (offset, size)):
        place = vector("MULTIPLY_ADD", way, far, place)
    x, y, z = graph.add("ShaderNodeSeparateXYZ", {0: place}).outputs
    z = math("ADD", column("floor"), math("ABSOLUTE", math("SUBTRACT", z, column("floor"))))  # it rolls along the floor
    radius = math("MULTIPLY", math("MULTIPLY", size, _LOBE_SIZE), math("SUBTRACT", 1, math("POWER", spent, 2)))
    place = graph.out("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})
    cloud = graph.out("GeometryNodeMeshToPoints", {"Mesh": lobes, "Position": place, "Radius": radius})
    voxel = graph.switch(in_viewport, _VIEWPORT_VOXEL * width, _VOXEL * width, "FLOAT")
    volume = graph.points_to_volume(cloud, voxel)
    return graph.finish(graph.out("GeometryNodeSetMaterial", {"Geometry": volume, "Material": material}))
