"""The panel that counts a cloth's crossings, and the button that selects them."""

from __future__ import annotations

import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Context, Mesh, Object, UILayout

from ...core.errors import FlotsamError
from .. import playback
from ..blender.handlers import add_handler
from ..read.mesh import mesh_edges, mesh_faces
from .base.operators import FlotsamOperator, active_owner
from .base.panels import Subpanel, draw_message

if TYPE_CHECKING:
    from ..read.crossings import Crossings

_PAUSE = 0.5  # s without a change before the open panel counts by itself
_MOST_UNASKED = 30_000  # faces: a denser cloth would stall the window, so it waits for the button

_counts: dict[int, tuple[int, int]] = {}  # within and with others, by the cloth's session_uid, until anything changes


def _count(context: Context, cloth: Object) -> Crossings:
    from ..read.crossings import find_crossings  # late: it brings in numba

    found = find_crossings(cloth, context.evaluated_depsgraph_get())
    _counts[cloth.session_uid] = found.within, found.with_others
    return found


def _active_cloth(context: Context) -> Object:
    cloth = active_owner(context, "CLOTH")
    if cloth.mode != "OBJECT":
        raise FlotsamError(f'"{cloth.name}" is being edited. Switch to Object Mode first.')
    return cloth


class FLOTSAM_OT_count_crossings(FlotsamOperator):
    """Count the pairs of triangles that pass through each other at this frame"""

    bl_idname, bl_label = "flotsam.count_crossings", "Count Crossings"
    bl_options = {"REGISTER"}

    @classmethod
    def require(cls, context: Context) -> None:
        _active_cloth(context)

    def run(self, context: Context) -> None:
        found = _count(context, _active_cloth(context))
        self.report({"INFO"}, f"Crossings: {found.within:,} with itself, {found.with_others:,} with other objects")


class FLOTSAM_OT_select_crossings(FlotsamOperator):
    """Enter Edit Mode with the vertices selected around which the cloth is crossed at this frame"""

    bl_idname, bl_label = "flotsam.select_crossings", "Select Crossings"

    @classmethod
    def require(cls, context: Context) -> None:
        cloth = _active_cloth(context)
        if cloth.library or cloth.data.library:
            raise FlotsamError(f'"{cloth.name}" is linked from another file, so it cannot be edited. Make it local.')
        if not cloth.visible_get():
            raise FlotsamError(f'"{cloth.name}" is hidden. Show it first.')

    def run(self, context: Context) -> None:
        cloth = _active_cloth(context)
        vertices = _count(context, cloth).vertices
        if not len(vertices):
            self.report({"INFO"}, f'"{cloth.name}" has no crossings at this frame')
            return
        _select_only(cloth.data, vertices)
        context.tool_settings.mesh_select_mode = (True, False, False)
        bpy.ops.object.mode_set(mode="EDIT")


def _select_only(mesh: Mesh, vertices: np.ndarray) -> None:
    chosen = np.zeros(len(mesh.vertices), bool)
    chosen[vertices] = True
    corners, starts = mesh_faces(mesh)
    mesh.vertices.foreach_set("select", chosen)
    mesh.edges.foreach_set("select", chosen[mesh_edges(mesh)].all(axis=1))
    mesh.polygons.foreach_set("select", np.logical_and.reduceat(chosen[corners], starts[:-1]))


class FLOTSAM_PT_cloth_crossings(Subpanel):
    bl_label, bl_parent_id = "Crossings", "FLOTSAM_PT_cloth"
    locks_when_baked = False

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        counted = _counts.get(obj.session_uid)
        if counted is None:
            layout.operator(FLOTSAM_OT_count_crossings.bl_idname)
            may_count = obj.mode == "OBJECT" and not context.screen.is_animation_playing
            if may_count and not bpy.app.timers.is_registered(_count_unasked):
                bpy.app.timers.register(_count_unasked, first_interval=_PAUSE)
        elif any(counted):
            draw_message(layout, f"{counted[0]:,} with itself, {counted[1]:,} with other objects", "ERROR")
        else:
            draw_message(layout, "None at this frame", "CHECKMARK")
        layout.operator(FLOTSAM_OT_select_crossings.bl_idname, icon="RESTRICT_SELECT_OFF")


def _count_unasked() -> None:
    context = bpy.context
    if bpy.app.is_job_running("RENDER"):
        return
    try:
        cloth = _active_cloth(context)
        if len(cloth.evaluated_get(context.evaluated_depsgraph_get()).data.polygons) <= _MOST_UNASKED:
            _count(context, cloth)
            playback.redraw_panels()
    except FlotsamError:
        return  # the button says why


@bpy.app.handlers.persistent
def _forget_counts(*_: object) -> None:
    _counts.clear()
    if bpy.app.timers.is_registered(_count_unasked) and threading.current_thread() is threading.main_thread():
        bpy.app.timers.unregister(_count_unasked)  # the next redraw starts the pause again


def register(undo: ExitStack) -> None:
    undo.callback(_forget_counts)
    for event in ("depsgraph_update_post", "frame_change_post", "load_post"):
        add_handler(undo, event, _forget_counts)


CLASSES = (FLOTSAM_OT_count_crossings, FLOTSAM_OT_select_crossings, FLOTSAM_PT_cloth_crossings)
