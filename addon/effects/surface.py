"""The navigation surface as an object: one face for each cell that is ever walkable, shown while it is."""

import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene

from ...core.effects.tempo import Tempo
from ...core.effects.walkable import Walkable
from ..read.mesh import local_positions
from ..read.stage import Stage
from .table import FOREVER, read_column, write_columns

_ABOUT = "flotsam_navigation"
_VERSION = 2
_LATE = 0.01  # of a frame, so that rounding cannot put a change on the next one


def surface_mesh(stage: Stage, tempo: Tempo, surface: Walkable) -> Mesh:
    """Each face has the frames "start" and "end", between which it is walkable."""
    mesh, quads = bpy.data.meshes.new("Navigation"), np.arange(4 * len(surface.centres)).reshape(-1, 4)
    mesh.from_pydata(surface.corners().reshape(-1, 3) / stage.metres, [], quads.tolist())
    starts, ends = (tempo.frame_at(times) for times in (surface.start, surface.end))
    write_columns(mesh, "FACE", {"start": np.where(surface.start > 0, starts, -FOREVER), "end": ends})
    mesh[_ABOUT] = {
        "version": _VERSION,
        "serial": 1 + max((earlier.data[_ABOUT]["serial"] for earlier in _surfaces(stage.scene)), default=0),
        "cell_size": surface.cell_size,
        "step": surface.step,
        "metres": stage.metres,
        "tempo": tempo._asdict(),
    }
    return mesh


def baked_surface(scene: Scene) -> Walkable | None:
    """Of the latest bake that made one."""
    mesh = _latest(scene)
    if mesh is None:
        return None
    about, tempo = mesh[_ABOUT], _tempo_of(mesh)
    corners = local_positions(mesh)[read_column(mesh, ".corner_vert")].astype(float)
    firsts = np.array([face.loop_start for face in mesh.polygons])
    centres = np.add.reduceat(corners, firsts) / np.diff(np.append(firsts, len(corners)))[:, None] * about["metres"]
    start, end = (read_column(mesh, name).astype(float) for name in ("start", "end"))
    start, end = np.maximum(start, tempo.frames[0]), np.where(end < FOREVER, end, np.inf)
    return Walkable(about["cell_size"], about["step"], centres, tempo.seconds_at(start), tempo.seconds_at(end))


def surface_seconds(scene: Scene, frame: float) -> float:
    """The time of `baked_surface` at that animation frame."""
    return max(float(_tempo_of(_latest(scene)).seconds_at(frame + _LATE)), 0.0)


def _tempo_of(mesh: Mesh) -> Tempo:
    about = mesh[_ABOUT].to_dict()
    return Tempo(**about["tempo"]) if about["version"] > 1 else Tempo.steady(about["start_frame"], about["frame_time"])


def _latest(scene: Scene) -> Mesh | None:
    obj = max(_surfaces(scene), key=lambda each: each.data[_ABOUT]["serial"], default=None)
    return None if obj is None or obj.data[_ABOUT]["version"] > _VERSION else obj.data


def _surfaces(scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if obj.type == "MESH" and obj.data.get(_ABOUT) and obj.data.polygons]
