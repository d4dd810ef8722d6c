"""The water race."""

import bpy
import numpy as np

from ...sample_blends.scenes import kit
from .track import Lap, play, shown

_FRAMES = 100


def with_flotsam(size: float) -> Lap:
    pond, ball = _scene(size)
    kit.make("collider", ball)
    return _plough(kit.make("water", pond))


def with_dynamic_paint(size: float) -> Lap:
    pond, ball = _scene(size)
    _paint_as("BRUSH", ball)
    _paint_as("CANVAS", pond).canvas_settings.canvas_surfaces[0].surface_type = "WAVE"
    return _plough(pond)


def _scene(size: float) -> tuple[bpy.types.Object, bpy.types.Object]:
    ball = kit.ball("Ball", 0.5, detail=2)
    kit.keyframes(ball, "location", {1: (-8, 0, 0), _FRAMES + 1: (8, 0, 0)}, linear=True)
    return kit.grid("Pond", round(256 * size**0.5), 20.0), ball


def _paint_as(part: str, obj: bpy.types.Object) -> bpy.types.Modifier:
    modifier = obj.modifiers.new("Dynamic Paint", "DYNAMIC_PAINT")
    modifier.ui_type = part
    kit.select(obj)
    bpy.ops.dpaint.type_toggle(type=part)  # type: ignore[arg-type]
    return modifier


def _plough(pond: bpy.types.Object) -> Lap:
    ms, height = play(_FRAMES), float(np.abs(shown(pond)[:, 2]).max())
    return Lap(ms, f"highest wave {height:.2f} m", 0.01 < height < 2)
