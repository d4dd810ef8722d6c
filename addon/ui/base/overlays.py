"""Draws coloured lines and triangles over the viewport."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Context, SpaceView3D

_LINE_WIDTH = 1.5  # pixels


class Shape(NamedTuple):
    kind: str  # LINES or TRIS
    points: np.ndarray  # (n, 3) in Blender units: the corners of each in turn
    colours: np.ndarray  # (n, 4), or (4,) for all


def add_overlay(undo: ExitStack, shapes: Callable[[Context], Iterable[Shape]]) -> None:
    """`shapes` is asked at each redraw of a viewport that shows overlays."""

    def draw() -> None:
        if bpy.context.space_data.overlay.show_overlays:
            with suppress(ReferenceError):  # an object has just been deleted, and the next update will say so
                for shape in shapes(bpy.context):
                    if len(shape.points):
                        _draw(bpy.context, shape)

    handle = SpaceView3D.draw_handler_add(draw, (), "WINDOW", "POST_VIEW")
    undo.callback(SpaceView3D.draw_handler_remove, handle, "WINDOW")


def _draw(context: Context, shape: Shape) -> None:
    import gpu  # late: without a window there may be none
    from gpu_extras.batch import batch_for_shader

    shader = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR" if shape.kind == "LINES" else "SMOOTH_COLOR")
    colours = np.broadcast_to(shape.colours, (len(shape.points), 4))
    content: Any = {"pos": np.ascontiguousarray(shape.points, "f"), "color": np.ascontiguousarray(colours, "f")}
    batch = batch_for_shader(shader, shape.kind, content)
    if shape.kind == "LINES":
        shader.uniform_float("viewportSize", (context.region.width, context.region.height))
        shader.uniform_float("lineWidth", _LINE_WIDTH * context.preferences.system.ui_scale)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("NONE")
    batch.draw(shader)
    gpu.state.blend_set("NONE")
