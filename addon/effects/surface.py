"""The navigation surface as an object: one face for each cell that is ever walkable, shown while it is."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.effects.walkable import Walkable
from ..fracture.material import Shader
from ..read.mesh import local_positions
from ..write.writer import Bake
from .particles import show_table
from .table import FOREVER, TimedGraph, read_column, write_columns

_ABOUT = "flotsam_navigation"
_VERSION = 1
_HOVER = 0.15  # cell sizes above the floor
_COLOUR = (0.05, 0.55, 0.9, 1.0)


def add_surface(bake: Bake, owners: list[Object], surface: Walkable) -> None:
    """It stays until the last of the owners is freed."""
    stage, recorder, count = bake.stage, bake.recorder(owners[0]), len(surface.centres)
    mesh = recorder.own(bpy.data.meshes.new("Navigation"))
    mesh.from_pydata(surface.corners().reshape(-1, 3) / stage.metres, [], np.arange(4 * count).reshape(-1, 4).tolist())
    starts, ends = (stage.start_frame + np.round(times / stage.frame_time) for times in (surface.start, surface.end))
    write_columns(mesh, "FACE", {"start": np.where(surface.start > 0, starts, -FOREVER), "end": ends})
    timing = {"metres": stage.metres, "frame_time": stage.frame_time, "start_frame": stage.start_frame}
    mesh[_ABOUT] = {"version": _VERSION, "cell_size": surface.cell_size, "step": surface.step, **timing}
    shader = Shader("Navigation")
    shader.feed({"Base Color": _COLOUR})
    shader.material.diffuse_color = _COLOUR
    mesh.materials.append(recorder.own(shader.material))

    graph = TimedGraph("Flotsam Navigation")
    obj = show_table(bake, recorder, "Navigation", mesh, tree := graph.finish(graph.present("FACE")))
    obj.hide_render, obj.location.z = True, _HOVER * surface.cell_size / stage.metres
    for owner in owners[1:]:
        for data in (obj, mesh, tree, shader.material):
            bake.recorder(owner).own(data)
    for earlier in _surfaces(bake.scene):
        mesh[_ABOUT]["serial"] = max(mesh[_ABOUT].get("serial", 0), earlier.data[_ABOUT].get("serial", 0) + 1)


def baked_surface(scene: Scene) -> Walkable | None:
    """Of the latest bake that made one."""
    obj = max(_surfaces(scene), key=lambda each: each.data[_ABOUT]["serial"], default=None)
    if obj is None or obj.data[_ABOUT]["version"] > _VERSION:
        return None
    mesh, about = obj.data, obj.data[_ABOUT]
    corners = local_positions(mesh)[read_column(mesh, ".corner_vert")].astype(float)
    firsts = np.array([face.loop_start for face in mesh.polygons])
    centres = np.add.reduceat(corners, firsts) / np.diff(np.append(firsts, len(corners)))[:, None] * about["metres"]
    start, end = (read_column(mesh, name).astype(float) for name in ("start", "end"))
    start, end = np.maximum(start, about["start_frame"]), np.where(end < FOREVER, end, np.inf)
    times = ((frames - about["start_frame"]) * about["frame_time"] for frames in (start, end))
    return Walkable(about["cell_size"], about["step"], centres, *times)


def _surfaces(scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if obj.type == "MESH" and obj.data.get(_ABOUT) and obj.data.polygons]
