"""The operators that serve every domain."""

import time
from contextlib import ExitStack
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object

from ...core.errors import FlotsamError
from .. import baking, compiler, playback
from ..objects import Cast, is_baked, owner_of, role_of
from ..read.clock import working
from ..roles.role import check_editable, take_role
from ..session import hide_previews, session_of
from ..write.pose_preview import hide_poses
from .base.operators import (
    FlotsamOperator,
    LongOperator,
    MakeRole,
    Steps,
    known_cast,
    require_object_mode,
    selection,
)

_SCOPES = (
    ("ALL", "All", "Everything simulated in the scene", 0),
    ("SELECTED", "Selected", "The selected objects. Other baked objects act as colliders", 1),
)


def _in_scope(context: Context, scope: str) -> list[Object] | None:
    return selection(context) if scope == "SELECTED" else None


class FLOTSAM_OT_make_collider(MakeRole):
    """Make the selected meshes push on everything simulated, as they follow their own animation"""

    bl_idname, bl_label = "flotsam.make_collider", "Make Collider"
    role = "COLLIDER"


class FLOTSAM_OT_remove(FlotsamOperator):
    """Take the selected objects out of the simulation, free their bakes, and restore them"""

    bl_idname, bl_label = "flotsam.remove", "Remove"

    @classmethod
    def require(cls, context: Context) -> None:
        chosen = selection(context)
        with_role = next((obj for obj in chosen if role_of(obj) != "NONE"), None)
        if with_role is None:
            raise FlotsamError(f'"{chosen[0].name}" has no Flotsam role. Select an object that has one.')
        check_editable(with_role)

    def run(self, context: Context) -> None:
        with working():
            cast = Cast(context.scene)
            hide_previews(cast)
            hide_poses(cast.by_role["WHEEL"])  # also those whose car has been deleted
            take_role(context.scene, selection(context))
        baking.settle(context.scene)


class FLOTSAM_OT_bake(LongOperator):
    """Simulate to the scene's last frame, and store the motion so that it plays and renders without Flotsam"""

    bl_idname, bl_label = "flotsam.bake", "Bake"
    bl_options = {"UNDO"}
    scope: EnumProperty(name="Scope", items=_SCOPES, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        if not bpy.app.background and not known_cast(context).simulated():
            raise FlotsamError(
                "There is nothing to simulate. Make a mesh into cloth, water, a solid or a vehicle first."
            )
        if context.mode != "POSE":  # where Make Bone Chain leaves the artist
            require_object_mode(context)

    def steps(self, context: Context, is_interactive: bool) -> Steps:
        job = baking.BakeJob(context.scene, _in_scope(context, self.scope))
        roles = {role for role, objects in Cast(context.scene).by_role.items() if objects}
        while is_interactive and not compiler.is_ready(roles):
            time.sleep(0.02)
            yield 0.0, "Compiling the solvers, once only"
        yield from job.steps()
        for warning in job.report.warnings:
            self.report({"WARNING"}, warning)
        if is_interactive:
            seconds = job.report.seconds_simulating + job.report.seconds_writing
            self.report({"INFO"}, f"Baked {job.report.frames} frames in {seconds:.1f} s")


class FLOTSAM_OT_free_bake(FlotsamOperator):
    """Discard the bake, restore your own mesh and animation, and simulate live again"""

    bl_idname, bl_label = "flotsam.free_bake", "Free Bake"
    bl_options = {"UNDO"}
    scope: EnumProperty(name="Scope", items=_SCOPES, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        if not bpy.app.background and not any(map(is_baked, known_cast(context).simulated())):
            raise FlotsamError("Nothing is baked.")

    def run(self, context: Context) -> None:
        if not baking.free_bakes(context.scene, _in_scope(context, self.scope)):
            self.report({"INFO"}, "There was no bake to free")


class FLOTSAM_OT_update(FlotsamOperator):
    """Simulate up to the current frame with the latest edits"""

    bl_idname, bl_label = "flotsam.update", "Update"
    bl_options = {"INTERNAL"}

    def run(self, context: Context) -> None:
        session_of(context.scene).invalidate()
        playback.refresh(context.scene, may_wait=not bpy.app.background)


class FLOTSAM_OT_stop(bpy.types.Operator):
    """Stop simulating towards the current frame"""

    bl_idname, bl_label = "flotsam.stop", "Stop"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return playback.is_waiting()

    def execute(self, context: Context) -> set[Any]:
        playback.stop_waiting()
        playback.redraw_panels()
        return {"FINISHED", "PASS_THROUGH"}  # the same Esc also stops playback


class FLOTSAM_OT_select(FlotsamOperator):
    """Select this object"""

    bl_idname, bl_label = "flotsam.select", "Select"
    bl_options = {"INTERNAL", "UNDO"}
    uid: IntProperty()

    def run(self, context: Context) -> None:
        """A hidden source is selected through its chunks."""
        group = [obj for obj in context.view_layer.objects if owner_of(obj).session_uid == self.uid]
        visible = sorted((obj for obj in group if obj.visible_get()), key=lambda obj: obj.session_uid != self.uid)
        if not visible or context.mode != "OBJECT":
            raise FlotsamError("It cannot be selected now. Unhide it, and switch to Object Mode.")
        for obj in context.selected_objects:
            obj.select_set(False)
        visible[0].select_set(True)
        context.view_layer.objects.active = visible[0]


def register(undo: ExitStack) -> None:
    if keyconfig := bpy.context.window_manager.keyconfigs.addon:
        shortcuts = keyconfig.keymaps.new(name="Frames").keymap_items
        undo.callback(shortcuts.remove, shortcuts.new(FLOTSAM_OT_stop.bl_idname, "ESC", "PRESS"))


CLASSES = (
    FLOTSAM_OT_make_collider,
    FLOTSAM_OT_remove,
    FLOTSAM_OT_bake,
    FLOTSAM_OT_free_bake,
    FLOTSAM_OT_update,
    FLOTSAM_OT_stop,
    FLOTSAM_OT_select,
)
