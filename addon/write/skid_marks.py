"""Skid marks: a ribbon behind each sliding tyre, which a plain node modifier uncovers as time passes."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object

from ...core.domain import Arrays
from ..blender.nodes import Graph
from .writer import Bake

_MATERIAL = "Flotsam Skid Marks"
_FAINTEST = 0.05
_HOVER = 0.015  # tyre widths above the ground
_DARKEST = 0.85


def add_skid_marks(bake: Bake, chassis: Object, track: Arrays, widths: Sequence[float]) -> None:
    """`track` has `contact`, `normal` and `skid`, by frame and wheel."""
    ribbons = [
        (wheel, first, last) for wheel, skid in enumerate(track["skid"].T) for first, last in _runs(skid > _FAINTEST)
    ]
    vertices: list[np.ndarray] = []
    faces, darkness, frames = [], [], []
    for wheel, first, last in ribbons:
        points, normals, skid = (track[name][first:last, wheel] for name in ("contact", "normal", "skid"))
        across = np.cross(np.gradient(points, axis=0), normals)
        across *= (
            0.45
            * widths[wheel]
            * np.sqrt(skid)[:, None]
            / np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-12)
        )
        middles = points + normals * widths[wheel] * _HOVER * (1 + wheel / len(widths))  # ribbons cross
        corner = 2 * (len(darkness) + np.arange(len(points) - 1))[:, None]
        faces += (corner + np.array([0, 1, 3, 2])).tolist()
        vertices += list(np.stack([middles - across, middles + across], axis=1).reshape(-1, 3) / bake.stage.metres)
        darkness += [0.0, *skid[1:-1], 0.5 * skid[-1]]
        frames += list(bake.stage.start_frame + np.arange(first, last - 1) + 0.5)
    if not faces:
        return

    recorder, name = bake.recorder(chassis), f"{chassis.name} Skid Marks"
    mesh = recorder.own(bpy.data.meshes.new(name))
    mesh.from_pydata(vertices, [], faces)
    mesh.attributes.new("skid", "FLOAT", "POINT").data.foreach_set("value", np.repeat(darkness, 2).astype("f"))
    mesh.attributes.new("frame", "FLOAT", "FACE").data.foreach_set("value", np.array(frames, "f"))
    mesh.materials.append(recorder.own(bpy.data.materials.get(_MATERIAL) or _rubber()))
    marks = recorder.own(bpy.data.objects.new(name, mesh))
    marks.visible_shadow = False
    marks.modifiers.new("Appear", "NODES").node_group = recorder.own(_appearing())
    bake.scene.collection.objects.link(marks)


def _runs(marked: np.ndarray) -> list[tuple[int, int]]:
    """The first frame and the end of each unbroken stretch of two frames or more."""
    edges = np.flatnonzero(np.diff(np.r_[0, marked, 0])).reshape(-1, 2)
    return [(first, end) for first, end in edges.tolist() if end - first > 1]


def _appearing() -> NodeTree:
    graph = Graph("Flotsam Skid Marks")
    laid = graph.out("GeometryNodeInputNamedAttribute", {"Name": "frame"}, data_type="FLOAT")
    is_to_come = graph.math("GREATER_THAN", laid, graph.add("GeometryNodeInputSceneTime").outputs["Frame"])
    inputs = {"Geometry": graph.source, "Selection": is_to_come}
    return graph.finish(graph.out("GeometryNodeDeleteGeometry", {**inputs}, domain="FACE"))


def _rubber() -> Material:
    material = bpy.data.materials.new(_MATERIAL)
    material.diffuse_color, material.roughness = (0.03, 0.03, 0.03, 1.0), 0.9
    if material.node_tree is None:  # before Blender 5.0, nodes must be asked for
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = (0.008, 0.008, 0.008, 1.0)
    shader.inputs["Roughness"].default_value = 0.9
    skid, scaled = nodes.new("ShaderNodeAttribute"), nodes.new("ShaderNodeMath")
    skid.attribute_name, skid.location = "skid", (-500, 200)
    scaled.operation, scaled.inputs[1].default_value, scaled.location = "MULTIPLY", _DARKEST, (-300, 200)
    links.new(skid.outputs[2], scaled.inputs[0])
    links.new(scaled.outputs[0], shader.inputs["Alpha"])
    return material
