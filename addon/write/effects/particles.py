"""Debris and dust as tables that plain geometry nodes play, at any frame and between frames."""

import bpy
import numpy as np
from bpy.types import Material, Mesh, NodeTree, Object

from ....core.effects.debris import Arcs
from ....core.effects.dust import BRAKING, Puffs
from ...blender.materials import Shader
from ...effects.table import point_table
from ...stored.chunks import REST
from ...stored.records import Recorder
from ..writer import Bake
from .timed_graph import TimedGraph

_TUMBLE = 0.35  # the share of a rolling chip's spin
_SPECKS, _VIEWPORT_SPECKS = 500, 20  # in a puff
_SPECK_SIZE = 0.006  # of the puff's


def add_debris(bake: Bake, source: Object, arcs: Arcs, rng: np.random.Generator) -> None:
    stage, recorder = bake.stage, bake.recorder(source)
    per_frame, chips = stage.frame_time / stage.metres, arcs.chip.max() + 1
    rolling = np.cross(arcs.velocity, rng.normal(size=(len(arcs.chip), 3))) / arcs.size[:, None]
    is_lying = ~arcs.pull.any(axis=1, keepdims=True) & ~arcs.velocity.any(axis=1, keepdims=True)
    columns = {
        "position": arcs.position / stage.metres,
        "chip": arcs.chip,
        "start": stage.start_frame + arcs.start / stage.frame_time,
        "end": stage.start_frame + arcs.end / stage.frame_time,
        "launch": arcs.velocity * per_frame,
        "pull": arcs.pull * per_frame * stage.frame_time / 2,
        "shape": (rng.uniform((0.8, 0.6, 0.3), (1.6, 1.1, 0.7), (chips, 3))[arcs.chip] * arcs.size[:, None])
        / stage.metres,
        "turn": rng.uniform(0, 2 * np.pi, (chips, 3))[arcs.chip] * np.where(is_lying, (0.03, 0.03, 1), 1),
        "spin": np.clip(_TUMBLE * rolling * stage.frame_time, -0.8, 0.8),
    }
    mesh = recorder.own(point_table(f"{source.name} Debris", columns))
    show_table(bake, recorder, f"{source.name} Debris", mesh, _debris_tree(source.flotsam.fracture.inner_material))


def add_dust(bake: Bake, source: Object, puffs: Puffs) -> None:
    stage, recorder = bake.stage, bake.recorder(source)
    columns = {
        "position": puffs.position / stage.metres,
        "puff": np.arange(len(puffs.start)),
        "start": stage.start_frame + puffs.start / stage.frame_time,
        "end": stage.start_frame + (puffs.start + puffs.life) / stage.frame_time,
        "throw": puffs.velocity * BRAKING / stage.metres,
        "drift": puffs.drift * stage.frame_time / stage.metres,
        "size": puffs.size / stage.metres,
        "floor": puffs.floor / stage.metres,
    }
    mesh, shader = recorder.own(point_table(f"{source.name} Dust", columns)), Shader(f"{source.name} Dust")
    inside = source.flotsam.fracture.inner_material
    shader.material.diffuse_color = colour = (
        *(0.5 + 0.45 * np.array(inside.diffuse_color[:3] if inside else (0.5,) * 3)),
        1,
    )
    shader.feed({"Base Color": colour, "Roughness": 1, "Specular IOR Level": 0})
    show_table(
        bake,
        recorder,
        f"{source.name} Dust",
        mesh,
        _dust_tree(recorder.own(shader.material), BRAKING / stage.frame_time),
    )


def show_table(bake: Bake, recorder: Recorder, name: str, mesh: Mesh, tree: NodeTree) -> Object:
    obj = recorder.own(bpy.data.objects.new(name, mesh))
    bake.on_success.callback(setattr, obj, "name", name)  # until then the last bake's object has it
    obj.modifiers.new("Play", "NODES").node_group = recorder.own(tree)
    bake.scene.collection.objects.link(obj)
    return obj


def _debris_tree(material: Material | None) -> NodeTree:
    graph = TimedGraph("Flotsam Debris")
    age = graph.math("SUBTRACT", graph.frame, graph.column("start"))

    def growing(start: str, rate: str) -> object:
        return graph.vector(
            "MULTIPLY_ADD", graph.column(rate, "FLOAT_VECTOR"), age, graph.column(start, "FLOAT_VECTOR")
        )

    chips = graph.out("GeometryNodeSetID", {"Geometry": graph.present("POINT"), "ID": graph.column("chip", "INT")})
    offset = graph.vector("MULTIPLY", growing("launch", "pull"), age)
    chips = graph.out("GeometryNodeSetPosition", {"Geometry": chips, "Offset": offset})

    chip = graph.out("GeometryNodeMeshUVSphere", {"Segments": 4, "Rings": 3})
    jitter = graph.out("FunctionNodeRandomValue", {"Min": (-0.3,) * 3, "Max": (0.3,) * 3}, data_type="FLOAT_VECTOR")
    chip = graph.out("GeometryNodeSetPosition", {"Geometry": chip, "Offset": jitter})
    chip = graph.store(chip, REST, graph.vector("SCALE", jitter, 0.05), "FLOAT_VECTOR")
    chip = graph.out("GeometryNodeSetMaterial", {"Geometry": chip, "Material": material})
    posed = {"Rotation": growing("turn", "spin"), "Scale": graph.column("shape", "FLOAT_VECTOR")}
    return graph.finish(graph.out("GeometryNodeInstanceOnPoints", {"Points": chips, "Instance": chip, **posed}))


def _dust_tree(material: Material, braking_frames: float) -> NodeTree:
    """Each puff is a cloud of specks too small to see singly, which needs neither volumes nor transparency."""
    graph = TimedGraph("Flotsam Dust")
    math, vector, column = graph.math, graph.vector, graph.column
    count = graph.switch(graph.out("GeometryNodeIsViewport"), _VIEWPORT_SPECKS, _SPECKS, "INT")
    copies = graph.add("GeometryNodeDuplicateElements", {"Geometry": graph.present("POINT"), "Amount": count})
    number = math("MULTIPLY_ADD", column("puff", "INT"), _SPECKS, copies.outputs["Duplicate Index"])
    specks = graph.out("GeometryNodeSetID", {"Geometry": copies.outputs[0], "ID": number})

    age = math("SUBTRACT", graph.frame, column("start"))
    spent = math("DIVIDE", age, math("SUBTRACT", column("end"), column("start")))
    thrown = math("SUBTRACT", 1, math("EXPONENT", math("DIVIDE", age, -braking_frames)))
    scatter = [
        graph.out(
            "FunctionNodeRandomValue", {"Min": (-0.5,) * 3, "Max": (0.5,) * 3, "Seed": seed}, data_type="FLOAT_VECTOR"
        )
        for seed in range(3)
    ]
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
