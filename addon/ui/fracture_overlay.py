"""Draws bonds as lines between chunks, and pins as dots, while the scene is at its start."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Scene

from ...core.errors import FlotsamError
from ..blender.units import metres_in_a_unit
from ..objects import Cast
from ..playback import position_of
from ..session import session_of

_BOND_COLOUR, _PIN_COLOUR = (0.2, 0.8, 1.0, 0.7), (1.0, 0.35, 0.1, 1.0)
_handlers: list[Any] = []
_drawn: dict[str, Any] = {}  # the batches, and what they were made for


def bond_marks(scene: Scene, cast: Cast, depsgraph: Depsgraph) -> tuple[np.ndarray, np.ndarray]:
    """In Blender units: the ends of each line, (2 n, 3), and the pins, of the objects that ask for them."""
    from ..read.fracture import read_bonds  # late: it brings in numba

    metres = metres_in_a_unit(scene)
    with suppress(FlotsamError):  # playback reports it
        if found := read_bonds(cast, depsgraph, metres):
            bonds, centres, sources = found
            shown = np.array([source.flotsam.fracture.show_bonds for source in sources] + [False])
            bonds = bonds[shown[bonds.chunks].any(axis=1)]
            is_pin = bonds.chunks[:, 1] < 0
            return centres[bonds.chunks[~is_pin].ravel()] / metres, bonds.centroids[is_pin] / metres
    return np.empty((0, 3)), np.empty((0, 3))


def _draw() -> None:
    context = bpy.context
    cast = session_of(context.scene).cast(context.scene)  # a new one after each edit
    shown = [obj.session_uid for obj in cast.by_role.get("FRACTURE", ()) if obj.flotsam.fracture.show_bonds]
    if not shown or position_of(context.scene) > 0 or not context.space_data.overlay.show_overlays:
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    if _drawn.get("cast") is not cast or _drawn["shown"] != shown:
        lines, pins = bond_marks(context.scene, cast, context.view_layer.depsgraph)
        _drawn.update(cast=cast, shown=shown, batches=[])
        for kind, points, colour in (("LINES", lines, _BOND_COLOUR), ("TRIS", _diamonds(pins, lines), _PIN_COLOUR)):
            if len(points):
                _drawn["batches"].append((batch_for_shader(shader, kind, {"pos": points.tolist()}), colour))
    gpu.state.blend_set("ALPHA")
    for batch, colour in _drawn["batches"]:
        shader.uniform_float("color", colour)
        batch.draw(shader)
    gpu.state.blend_set("NONE")


def _diamonds(pins: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """The triangles of a small octahedron at each pin. Not every graphics backend draws large points."""
    radius = 0.12 * np.median(np.linalg.norm(lines[::2] - lines[1::2], axis=1)) if len(lines) else 0.05
    faces = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1)[:, :, None] * np.eye(3)
    return (pins[:, None] + radius * faces.reshape(-1, 3)).reshape(-1, 3)


def register() -> None:
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    _drawn.clear()
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
