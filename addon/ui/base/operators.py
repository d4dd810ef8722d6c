"""What Flotsam's operators have in common."""

import time
from collections.abc import Generator
from typing import Any, ClassVar

import bpy
from bpy.props import FloatVectorProperty
from bpy.types import Context, Event, Object

from ....core.errors import FlotsamError
from ... import compiler, playback
from ...objects import ROLE_LABELS, Cast, owner_of, role_of
from ...roles.role import all_roles, check_free_for, give_role, new_empty
from ...session import session_of
from ...stored.notices import take_notices

Steps = Generator[tuple[float, str], None, None]  # yields the share done, and a label
MOST_CHECKED_AT_REDRAW = 20  # of the selected objects


class FlotsamOperator(bpy.types.Operator):
    """Subclasses have `run`, and raise `FlotsamError` when they cannot do the job."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def require(cls, context: Context) -> None:
        """Raises if it plainly cannot run. Called at every redraw, so it must be quick."""

    def run(self, context: Context) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Greys the button and says why. Without a window the same words come as the operator's error."""
        try:
            if not bpy.app.background:
                cls.require(context)
        except FlotsamError as error:
            cls.poll_message_set(str(error).replace("%", "%%"))
            return False
        return True

    def execute(self, context: Context) -> set[Any]:
        try:
            context.view_layer.update()
            self.require(context)
            self.run(context)
        except FlotsamError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            self.report_notices()
        return {"FINISHED"}

    def report_notices(self) -> None:
        for notice in take_notices():
            self.report({"WARNING"}, notice)


class LongOperator(FlotsamOperator):
    """Subclasses have `steps`. A click runs them with a progress bar and Esc to cancel; a script runs them through."""

    progress: ClassVar[tuple[float, str] | None] = None  # of the one that is running

    def steps(self, context: Context, is_interactive: bool) -> Steps:
        """Must undo its work when it is closed early."""
        raise NotImplementedError

    def run(self, context: Context) -> None:
        for _ in self.steps(context, False):
            pass

    def invoke(self, context: Context, event: Event) -> set[Any]:
        if bpy.app.background or context.window is None:
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._steps = self.steps(bpy.context, True)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        LongOperator.progress = 0.0, "Starting"
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[Any]:
        """Swallows all input but navigation, since an edit or an undo would pull the data from under the job."""
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, f"{self.bl_label} was cancelled. Nothing has changed.")
            return {"CANCELLED"}
        if event.type in ("MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE") and not (event.ctrl or event.alt):
            return {"PASS_THROUGH"}
        return self._work(context) if event.type == "TIMER" else {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        LongOperator.progress = None
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        self._steps.close()
        playback.redraw_panels()

    def _work(self, context: Context) -> set[Any]:
        deadline = time.monotonic() + playback.PATIENCE
        try:
            share, label = LongOperator.progress = next(self._steps)
            while time.monotonic() < deadline:
                share, label = LongOperator.progress = next(self._steps)
        except StopIteration:
            self.cancel(context)
            self.report_notices()
            return {"FINISHED"}
        except Exception as error:
            self.cancel(context)
            if not isinstance(error, FlotsamError):
                raise
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        context.workspace.status_text_set(f"{label} ({share:.0%}). Esc cancels")
        playback.redraw_panels()
        return {"RUNNING_MODAL"}


def selection(context: Context) -> list[Object]:
    """The selected objects, the active one first."""
    chosen, active = list(context.selected_objects), context.active_object
    if active and active.mode != "OBJECT" and active not in chosen:
        chosen.append(active)
    if not chosen:
        raise FlotsamError("Nothing is selected. Select a mesh first.")
    return sorted(chosen, key=lambda obj: obj != active)


def active_owner(context: Context, role: str) -> Object:
    """The active object, or its owner, if that has the role."""
    active = context.view_layer.objects.active
    if active is None:
        raise FlotsamError(f"No object is active. Click on one that has the role {ROLE_LABELS[role]}.")
    if role_of(owner_of(active)) != role:
        raise FlotsamError(f'"{active.name}" does not have the role {ROLE_LABELS[role]}. Click on one that has.')
    return owner_of(active)


def require_object_mode(context: Context) -> None:
    if context.mode != "OBJECT":
        raise FlotsamError(f'"{context.active_object.name}" is being edited. Switch to Object Mode first.')


def known_cast(context: Context) -> Cast:
    """As of the last edit, which makes it quick enough for a redraw."""
    return session_of(context.scene).cast(context.scene)


def compile_ahead(context: Context) -> None:
    """Starts on the solvers while the artist is still setting up."""
    if not (bpy.app.background or compiler.is_ready(known_cast(context).live_roles())):
        playback.watch_compiler()


class MakeRole(FlotsamOperator):
    """Gives the selected objects the role `role`."""

    role: ClassVar[str]

    @classmethod
    def require(cls, context: Context) -> None:
        for obj in selection(context)[:MOST_CHECKED_AT_REDRAW]:  # `run` checks them all
            check_free_for(obj, cls.role)
            all_roles()[cls.role].check(obj)

    def run(self, context: Context) -> None:
        give_role(context.scene, selection(context), self.role)
        compile_ahead(context)


class AddEmpty:
    """Mixed into a `FlotsamOperator` that adds an empty with the role `role`, drawn as `shape`."""

    role = ""
    shape = "PLAIN_AXES"
    location: FloatVectorProperty(
        name="Location", description="By default the 3D cursor's", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )

    def set_up(self, context: Context, empty: Object) -> None:
        """Gives the new empty its first settings."""

    @classmethod
    def require(cls, context: Context) -> None:
        require_object_mode(context)
        if context.collection.library:
            raise FlotsamError(f'The collection "{context.collection.name}" is linked. Make another one active.')

    def run(self: Any, context: Context) -> None:
        if not self.properties.is_property_set("location"):
            self.location = context.scene.cursor.location
        with new_empty(context, self.role, self.location, self.shape) as empty:
            self.set_up(context, empty)
