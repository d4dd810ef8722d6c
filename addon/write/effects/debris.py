"""Debris, as a table of the arcs that chips fly between their bounces."""

import numpy as np
from bpy.types import Material, NodeTree, Object

from ....core.effects.debris import Arcs
from ...blender.nodes import Graph
from ...stored.chunks import REST
from ..writer import Bake
from .tables import present_rows, random_vector, seconds_now, show_table, timed_table

_TUMBLE = 0.35  # the share of a rolling chip's spin
_MOST_SPIN = 20.0  # rad/s about each axis; more would strobe at 24 fps


def add_debris(bake: Bake, source: Object, arcs: Arcs, rng: np.random.Generator) -> None:
    stage, recorder = bake.stage, bake.recorder(source)
    chips = arcs.chip.max() + 1
    rolling = np.cross(arcs.velocity, rng.normal(size=(len(arcs.chip), 3))) / arcs.size[:, None]
    is_lying = ~arcs.pull.any(axis=1, keepdims=True) & ~arcs.velocity.any(axis=1, keepdims=True)
    proportions = rng.uniform((0.8, 0.6, 0.3), (1.6, 1.1, 0.7), (chips, 3))
    columns = {
        "position": arcs.position / stage.metres,
        "chip": arcs.chip,
        "start": arcs.start,
        "end": arcs.end,
        "launch": arcs.velocity / stage.metres,
        "pull": arcs.pull / stage.metres / 2,
        "shape": proportions[arcs.chip] * arcs.size[:, None] / stage.metres,
        "turn": rng.uniform(0, 2 * np.pi, (chips, 3))[arcs.chip] * np.where(is_lying, (0.03, 0.03, 1), 1),
        "spin": np.clip(_TUMBLE * rolling, -_MOST_SPIN, _MOST_SPIN),
    }
    mesh = recorder.own(timed_table(bake, f"{source.name} Debris", columns))
    show_table(
        bake, recorder, f"{source.name} Debris", mesh, _debris_tree(bake, source.flotsam.fracture.inner_material)
    )


def _debris_tree(bake: Bake, material: Material | None) -> NodeTree:
    graph = Graph("Flotsam Debris")
    now = seconds_now(graph, bake)
    age = graph.math("SUBTRACT", now, graph.attribute("start"))

    def growing(start: str, rate: str) -> object:
        return graph.vector(
            "MULTIPLY_ADD", graph.attribute(rate, "FLOAT_VECTOR"), age, graph.attribute(start, "FLOAT_VECTOR")
        )

    chips = graph.out(
        "GeometryNodeSetID", {"Geometry": present_rows(graph, "POINT", now), "ID": graph.attribute("chip", "INT")}
    )
    offset = graph.vector("MULTIPLY", growing("launch", "pull"), age)
    chips = graph.out("GeometryNodeSetPosition", {"Geometry": chips, "Offset": offset})

    chip = graph.out("GeometryNodeMeshUVSphere", {"Segments": 4, "Rings": 3})
    jitter = random_vector(graph, 0.3)
    chip = graph.out("GeometryNodeSetPosition", {"Geometry": chip, "Offset": jitter})
    chip = graph.store(chip, REST, graph.vector("SCALE", jitter, 0.05), "FLOAT_VECTOR")
    chip = graph.out("GeometryNodeSetMaterial", {"Geometry": chip, "Material": material})
    posed = {"Rotation": growing("turn", "spin"), "Scale": graph.attribute("shape", "FLOAT_VECTOR")}
    return graph.finish(graph.out("GeometryNodeInstanceOnPoints", {"Points": chips, "Instance": chip, **posed}))
