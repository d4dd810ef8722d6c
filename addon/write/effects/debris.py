"""Debris, as a table of the arcs that chips fly between their bounces."""

import numpy as np
from bpy.types import Material, NodeTree, Object

from ....core.effects.debris import Arcs
from ...blender.nodes import Graph
from ...effects.table import point_table
from ...stored.chunks import REST
from ..writer import Bake
from .tables import present_rows, random_vector, show_table

_TUMBLE = 0.35  # the share of a rolling chip's spin


def add_debris(bake: Bake, source: Object, arcs: Arcs, rng: np.random.Generator) -> None:
    stage, recorder = bake.stage, bake.recorder(source)
    per_frame, chips = stage.frame_time / stage.metres, arcs.chip.max() + 1
    rolling = np.cross(arcs.velocity, rng.normal(size=(len(arcs.chip), 3))) / arcs.size[:, None]
    is_lying = ~arcs.pull.any(axis=1, keepdims=True) & ~arcs.velocity.any(axis=1, keepdims=True)
    proportions = rng.uniform((0.8, 0.6, 0.3), (1.6, 1.1, 0.7), (chips, 3))
    columns = {
        "position": arcs.position / stage.metres,
        "chip": arcs.chip,
        "start": stage.start_frame + arcs.start / stage.frame_time,
        "end": stage.start_frame + arcs.end / stage.frame_time,
        "launch": arcs.velocity * per_frame,
        "pull": arcs.pull * per_frame * stage.frame_time / 2,
        "shape": proportions[arcs.chip] * arcs.size[:, None] / stage.metres,
        "turn": rng.uniform(0, 2 * np.pi, (chips, 3))[arcs.chip] * np.where(is_lying, (0.03, 0.03, 1), 1),
        "spin": np.clip(_TUMBLE * rolling * stage.frame_time, -0.8, 0.8),
    }
    mesh = recorder.own(point_table(f"{source.name} Debris", columns))
    show_table(bake, recorder, f"{source.name} Debris", mesh, _debris_tree(source.flotsam.fracture.inner_material))


def _debris_tree(material: Material | None) -> NodeTree:
    graph = Graph("Flotsam Debris")
    age = graph.math("SUBTRACT", graph.frame(), graph.attribute("start"))

    def growing(start: str, rate: str) -> object:
        return graph.vector(
            "MULTIPLY_ADD", graph.attribute(rate, "FLOAT_VECTOR"), age, graph.attribute(start, "FLOAT_VECTOR")
        )

    chips = graph.out(
        "GeometryNodeSetID", {"Geometry": present_rows(graph, "POINT"), "ID": graph.attribute("chip", "INT")}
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
