"""The navigation surface as an object: one face for each cell that is ever walkable, shown while it is."""

import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene

from ...core.effects.walkable import Walkable
from ..read.mesh import local_positions
from ..read.stage import Stage
from .table import FOREVER, read_column, write_columns

_ABOUT = "flotsam_navigation"
_VERSION = 1


def surface_mesh(stage: Stage, surface: Walkable) -> Mesh:
    """Each face has the frames "start" and "end", between which it is walkable."""
    mesh, quads = bpy.data.meshes.new("Navigation"), np.arange(4 * len(surface.centres)).reshape(-1, 4)
    mesh.from_pydata(surface.corners().reshape(-1, 3) / stage.metres, [], quads.tolist())
    starts, ends = (stage.start_frame + np.round(times / stage.frame_time) for times in (surface.start, surface.end))
    write_columns(mesh, "FACE", {"start": np.where(surface.start > 0, starts, -FOREVER), "end": ends})
    mesh[_ABOUT] = {
        "version": _VERSION,
        "serial": 1 + max((earlier.data[_ABOUT]["serial"] for earlier in _surfaces(stage.scene)), default=0),
        "cell_size": surface.cell_size,
        "step": surface.step,
        "metres": stage.metres,
        "frame_time": stage.frame_time,
        "start_frame": stage.start_frame,
    }
    return mesh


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
