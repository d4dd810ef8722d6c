"""Skid marks: a ribbon behind each sliding tyre, which a plain node modifier uncovers as time passes."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, NodeTree, Object

from ...core.domain import Arrays
from ..blender.materials import Shader
from ..blender.nodes import Graph
from ..stored.chunks import made_here
from .writer import Bake

_MATERIAL = "Flotsam Skid Marks"
_FAINTEST = 0.05
_WIDEST = 0.9  # of the tyre's width
_HOVER = 0.015  # tyre widths above the ground
_DARKEST = 0.85
_RUBBER = (0.008, 0.008, 0.008, 1)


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
        across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-12)
        across *= _WIDEST / 2 * widths[wheel] * np.sqrt(skid)[:, None]
        middles = points + normals * widths[wheel] * _HOVER * (1 + wheel / len(widths))  # ribbons cross
        corner = 2 * (len(darkness) + np.arange(len(points) - 1))[:, None]
        faces += (corner + np.array([0, 1, 3, 2])).tolist()
        vertices += list(np.stack([middles - across, middles + across], axis=1).reshape(-1, 3) / bake.stage.metres)
        darkness += [0.0, *skid[1:-1], 0.5 * skid[-1]]
        frames += list(bake.stage.timeline.keyed_frame(np.arange(first, last - 1) + 0.5))
    if not faces:
        return

    recorder, name = bake.recorder(chassis), f"{chassis.name} Skid Marks"
    mesh = recorder.own(bpy.data.meshes.new(name))
    mesh.from_pydata(vertices, [], faces)
    mesh.attributes.new("skid", "FLOAT", "POINT").data.foreach_set("value", np.repeat(darkness, 2).astype("f"))
    mesh.attributes.new("frame", "FLOAT", "FACE").data.foreach_set("value", np.array(frames, "f"))
    mesh.materials.append(recorder.own(bpy.data.materials.get(_MATERIAL) or made_here(_rubber())))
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
    return graph.finish(graph.without(graph.math("GREATER_THAN", graph.attribute("frame"), graph.frame()), "FACE"))


def _rubber() -> Material:
    shader = Shader(_MATERIAL)
    shader.material.roughness = 0.9
    alpha = shader.math("MULTIPLY", shader.attribute("skid"), _DARKEST)
    return shader.finish({"Base Color": _RUBBER, "Roughness": 0.9, "Alpha": alpha}, (0.03, 0.03, 0.03, 1))
