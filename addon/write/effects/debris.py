"""Debris, as a table of the arcs that chips fly between their bounces."""

import numpy as np
from bpy.types import Material, NodeSocket, NodeTree

from ....core.effects.debris import Arcs
from ...blender.nodes import Graph
from ...stored.chunks import REST
from ..writer import Bake
from .buildings import Building
from .tables import own_jointly, present_rows, random_vector, seconds_now, show_table, timed_table

_TUMBLE = 0.35  # as a fraction of the angular velocity that rolling would give
_MOST_SPIN = 20.0  # rad/s about each axis; more would strobe at 24 fps


def add_debris(bake: Bake, building: Building, arcs: Arcs, rng: np.random.Generator) -> None:
    name, graph = building.name("Debris"), Graph("Flotsam Debris")
    mesh, now = (
        timed_table(bake, name, debris_columns(building, arcs, bake.stage.metres, rng)),
        seconds_now(graph, bake),
    )
    tree = debris_tree(graph, present_rows(graph, "POINT", now), now, building.materials)
    own_jointly(bake, building.sources, [mesh, tree, show_table(bake, name, mesh, tree)])


def debris_columns(building: Building, arcs: Arcs, metres: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
    chips = arcs.chip.max(initial=0) + 1
    rolling = np.cross(arcs.velocity, rng.normal(size=(len(arcs.chip), 3))) / arcs.size[:, None]
    is_lying = ~arcs.pull.any(axis=1, keepdims=True) & ~arcs.velocity.any(axis=1, keepdims=True)
    proportions = rng.uniform((0.8, 0.6, 0.3), (1.6, 1.1, 0.7), (chips, 3))
    return {
        "position": arcs.position / metres,
        "chip": arcs.chip,
        "kind": building.material_of[arcs.piece],
        "start": arcs.start,
        "end": arcs.end,
        "launch": arcs.velocity / metres,
        "pull": arcs.pull / metres / 2,
        "shape": proportions[arcs.chip] * arcs.size[:, None] / metres,
        "turn": rng.uniform(0, 2 * np.pi, (chips, 3))[arcs.chip] * np.where(is_lying, (0.03, 0.03, 1), 1),
        "spin": np.clip(_TUMBLE * rolling, -_MOST_SPIN, _MOST_SPIN),
    }


def debris_tree(graph: Graph, rows: NodeSocket, now: NodeSocket, materials: list[Material | None]) -> NodeTree:
    age = graph.math("SUBTRACT", now, graph.attribute("start"))

    def growing(start: str, rate: str) -> object:
        return graph.vector(
            "MULTIPLY_ADD", graph.attribute(rate, "FLOAT_VECTOR"), age, graph.attribute(start, "FLOAT_VECTOR")
        )

    chips = graph.out("GeometryNodeSetID", {"Geometry": rows, "ID": graph.attribute("chip", "INT")})
    offset = graph.vector("MULTIPLY", growing("launch", "pull"), age)
    chips = graph.out("GeometryNodeSetPosition", {"Geometry": chips, "Offset": offset})

    chip = graph.out("GeometryNodeMeshUVSphere", {"Segments": 4, "Rings": 3})
    jitter = random_vector(graph, 0.3)
    chip = graph.out("GeometryNodeSetPosition", {"Geometry": chip, "Offset": jitter})
    chip = graph.store(chip, REST, graph.vector("SCALE", jitter, 0.05), "FLOAT_VECTOR")
    kinds = graph.add("GeometryNodeGeometryToInstance")
    for material in reversed(materials):  # the last link is the first instance
        graph.connect(kinds, {0: graph.out("GeometryNodeSetMaterial", {"Geometry": chip, "Material": material})})
    posed = {"Rotation": growing("turn", "spin"), "Scale": graph.attribute("shape", "FLOAT_VECTOR")}
    posed |= {"Pick Instance": True, "Instance Index": graph.attribute("kind", "INT")}
    return graph.finish(
        graph.out("GeometryNodeInstanceOnPoints", {"Points": chips, "Instance": kinds.outputs[0], **posed})
    )
