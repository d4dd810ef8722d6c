"""The bars of reinforced objects, as rods between the chunks that they hold."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, NodeSocket, NodeTree

from ....core.destruction.settings import SOLID_STEEL
from ....core.effects.bars import Bars, Rods, place_bars, rods_of
from ....core.geometry.surface import unit
from ...blender.materials import Shader
from ...blender.nodes import Graph
from ...effects.table import point_table
from ...read.rigid import RigidReading
from ...read.stage import Stage
from ...stored.chunks import MADE_HERE, made_here
from ..pose_table import MOST_POSES, PoseNodes, index_now, pose_table
from ..writer import Bake
from .buildings import Building
from .tables import own_jointly, present_rows, show_table

_RUST = (0.11, 0.05, 0.03, 1.0)


def bars_of(stage: Stage, building: Building) -> Bars | None:
    chunks = stage.reading(RigidReading).chunks
    assert chunks
    fractions = np.array(
        [each.flotsam.destruction.reinforcement * (each in building.sources) for each in chunks.sources]
    )
    fractions[fractions > SOLID_STEEL] = 0
    if not (fractions.any() and stage.scene.flotsam.effects.use_bars):
        return None
    axes = unit(np.array([stage.matrix(each)[:3, :3].T for each in chunks.sources]).reshape(-1, 3)).reshape(-1, 3, 3)
    return place_bars(chunks.structure, fractions, axes, np.random.default_rng([building.uid, 2]))


def add_bars(bake: Bake, building: Building, bars: Bars) -> None:
    cracked, parted = np.full((2, len(bars.bond)), np.inf)
    for index in range(bake.count - 1, -1, -1):
        output = bake.frames[index]["destruction"]
        is_cracked = output["health"][bars.bond] == 0
        cracked[is_cracked], parted[is_cracked & ~output["bars"][bars.bond]] = index - 0.5, index - 0.5
    rods, name = rods_of(bars, cracked, parted), building.name("Bars")
    pieces, rows = np.unique(rods.pieces, return_inverse=True)
    if not 0 < len(pieces) * bake.count <= MOST_POSES:
        return
    table, rows = pose_table(bake, f".{name} Poses", pieces), rows.reshape(-1, 2)
    mesh = point_table(name, rod_columns(rods, bake.stage.metres) | {"first": rows[:, 0], "second": rows[:, 1]})
    graph, material = Graph("Flotsam Bars"), bar_material(name)
    poses = PoseNodes(graph, bake, table)
    ends = [
        poses.moved(graph.attribute(point, "FLOAT_VECTOR"), graph.attribute(piece, "INT"))
        for point, piece in (("position", "first"), ("tip", "second"))
    ]
    tree = rod_tree(graph, present_rows(graph, "POINT", index_now(graph, bake)), ends, material)
    own_jointly(bake, building.sources, [table, table.data, material, mesh, tree, show_table(bake, name, mesh, tree)])


def rod_columns(rods: Rods, metres: float) -> dict[str, np.ndarray]:
    lengths = {"position": rods.points[:, 0], "tip": rods.points[:, 1], "radius": rods.radius}
    return {name: each / metres for name, each in lengths.items()} | {"start": rods.start, "end": rods.end}


def bar_material(name: str) -> Material:
    """The last bake's, with whatever the artist has made of it."""
    if (earlier := bpy.data.materials.get((name, None))) and MADE_HERE in earlier:
        return earlier
    return made_here(Shader(name).finish({"Base Color": _RUST, "Metallic": 0.5, "Roughness": 0.6}, _RUST))


def rod_tree(graph: Graph, rows: NodeSocket, ends: Sequence[NodeSocket], material: Material) -> NodeTree:
    root, tip = ends
    way = graph.vector("SUBTRACT", tip, root)
    rows = graph.store(rows, "way", way, "FLOAT_VECTOR")
    way, radius = graph.attribute("way", "FLOAT_VECTOR"), graph.attribute("radius")
    rows = graph.out(
        "GeometryNodeSetPosition", {"Geometry": rows, "Position": graph.vector("MULTIPLY_ADD", way, (0.5,) * 3, root)}
    )
    rod = graph.out("GeometryNodeMeshCylinder", {"Vertices": 6, "Radius": 1.0, "Depth": 1.0})
    rod = graph.out("GeometryNodeSetMaterial", {"Geometry": rod, "Material": material})
    size = graph.out("ShaderNodeCombineXYZ", {0: radius, 1: radius, 2: graph.vector("LENGTH", way)})
    posed = {"Rotation": graph.out("FunctionNodeAlignRotationToVector", {"Vector": way}), "Scale": size}
    return graph.finish(graph.out("GeometryNodeInstanceOnPoints", {"Points": rows, "Instance": rod, **posed}))
