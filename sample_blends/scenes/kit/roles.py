"""Sets a shot up through the public operators and settings, as an artist's script would."""

from collections.abc import Callable, Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ....addon.blender.curves import curves_of
from .shapes import ORIGIN, Triple, points


def timeline(last: int, fps: int = 24) -> None:
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end, scene.render.fps = 1, last, fps


def select(*objects: bpy.types.Object) -> None:
    """Selects only these. The first becomes the active one."""
    layer = bpy.context.view_layer
    layer.update()
    wanted = set(objects)
    for obj in wanted.union(bpy.context.selected_objects):
        obj.select_set(obj in wanted)
    layer.objects.active = objects[0]


def configure(obj: bpy.types.Object, role: str, **settings: Any) -> bpy.types.Object:
    """Sets each setting, in the order given, on `obj.flotsam.<role>` or else on `obj.flotsam.body`."""
    own = getattr(obj.flotsam, role, None)
    for name, value in settings.items():
        setattr(own if hasattr(own, name) else obj.flotsam.body, name, value)
    return obj


def make(role: str, first: bpy.types.Object, *others: bpy.types.Object, **settings: Any) -> bpy.types.Object:
    """Clicks Make Cloth, Make Collider and so on. A vehicle's settings go to its chassis, which comes first."""
    select(first, *others)
    getattr(bpy.ops.flotsam, f"make_{role}")()
    for obj in (first,) if role in ("vehicle", "trailer") else (first, *others):
        configure(obj, role, **settings)
    return first


def add(role: str, at: Triple, **settings: Any) -> bpy.types.Object:
    """Adds an impact, an anchor, a vortex or a source."""
    getattr(bpy.ops.flotsam, f"add_{role}")(location=at)
    return configure(bpy.context.object, role, **settings)


def joint(kind: str, first: Any, second: Any, at: Triple, axis: Triple = (0, 0, 1), **settings: Any) -> Any:
    """None stands for the world."""
    empty = add("joint", at, kind=kind, first=first, second=second, **settings)
    empty.rotation_euler = Vector(axis).to_track_quat("Z", "Y").to_euler()
    return empty


def fracture(obj: bpy.types.Object, **settings: Any) -> list[bpy.types.Object]:
    """Cuts the object and returns its chunks. Takes the operator's options and the object's settings alike."""
    known = bpy.ops.flotsam.fracture.get_rna_type().properties.keys()
    select(obj)
    bpy.ops.flotsam.fracture(**{name: value for name, value in settings.items() if name in known})
    configure(obj, "fracture", **{name: value for name, value in settings.items() if name not in known})
    bpy.context.view_layer.update()
    return list(obj.flotsam.fracture.collection.objects)


def group(obj: bpy.types.Object, name: str, where: Callable[..., np.ndarray]) -> str:
    """Makes a vertex group of the vertices (n, 3), in the object's own space, that `where` picks. Returns its name."""
    made = obj.vertex_groups.new(name=name)
    made.add(np.flatnonzero(where(points(obj))).tolist(), 1.0, "REPLACE")
    return made.name


def keyframes(owner: Any, name: str, values: Mapping[int, Any], linear: bool = False) -> None:
    """Keys a property of an object or of its settings: `keyframes(ball, "location", {1: start, 48: end})`."""
    for frame in sorted(values, reverse=True):  # the earliest value is the one that stays set
        setattr(owner, name, values[frame])
        owner.keyframe_insert(name, frame=frame)
    for curve in curves_of(owner.id_data) if linear else ():
        if curve.data_path == owner.path_from_id(name):
            for key in curve.keyframe_points:
                key.interpolation = "LINEAR"


def wind(speed: float, towards: Triple = (1, 0, 0), at: Triple = ORIGIN) -> bpy.types.Object:
    """One of Blender's Wind fields; `speed` is in m/s."""
    bpy.ops.object.effector_add(type="WIND", location=at, rotation=Vector(towards).to_track_quat("Z", "Y").to_euler())
    bpy.context.object.field.strength = speed
    bpy.context.object.field.seed = 1  # Blender takes it from the clock
    return bpy.context.object
