"""The frame handler: simulates up to the frame that Blender has reached, and previews it."""

import math
import sys
import threading
import time
import traceback
from contextlib import suppress

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ..core.errors import FlotsamError
from ..core.world.cache import DamagedCacheError
from . import compiler, edits
from .objects import SPRAY_MARK, is_baked
from .read.clock import Clock, is_working, view_layer_of, working
from .read.timeline import last_index, position_of
from .session import Session, hide_previews, session_of, sessions, solver_lock
from .stored.preview_modifier import match_materials

PATIENCE = 0.1  # s of simulating between two redraws, when an artist is waiting

_edits_were_pending = False
_evaluation_began = 0.0  # s, by the performance counter
_waiting_scene: int | None = None  # the session_uid of the scene that is catching up in the background


def refresh(scene: Scene, depsgraph: Depsgraph | None = None, may_wait: bool = False) -> None:
    """Brings the preview to the scene's frame. With `may_wait`, long work goes on in the background."""
    global _waiting_scene
    session, view_layer = session_of(scene), view_layer_of(scene)
    in_viewport = depsgraph is not None and depsgraph == view_layer.depsgraph
    if session.shot is None and not session.needs_reading:
        return
    with solver_lock, working():
        is_done = True
        for attempt in range(2):
            try:
                is_done = _simulate(session, scene, in_viewport, may_wait)
                position = position_of(scene)
                if is_done and position >= session.frames_ready() - 1:
                    session.look_ahead(last_index(scene))
                session.show(position, depsgraph or view_layer.depsgraph)
                break
            except (ReferenceError, DamagedCacheError) as error:  # data has gone unnoticed; start over once
                session.invalidate()
                if attempt:
                    _report(session, error)
            except Exception as error:
                _report(session, error)
                break
        if not in_viewport and session.is_previewing:
            view_layer.update()  # or these writes would pass for the artist's edits
    _waiting_scene = None if is_done else scene.session_uid
    if not is_done and not bpy.app.timers.is_registered(_catch_up_in_background):
        bpy.app.timers.register(_catch_up_in_background, first_interval=0.01)


def _simulate(session: Session, scene: Scene, is_evaluated: bool, may_wait: bool) -> bool:
    """Returns whether it has finished or failed. False means that time ran out."""
    if session.needs_reading and may_wait and not compiler.is_ready(session.cast(scene).live_roles()):
        return False
    deadline = time.monotonic() + PATIENCE if may_wait else math.inf
    last = max(0, math.ceil(position_of(scene)))
    with Clock(scene, is_evaluated) as clock:
        try:
            if session.needs_reading:
                edits.scene_settings_changed(session, scene)
                session.read(scene, clock)
            for _ in session.catch_up(clock, last, last_index(scene)) if session.shot else ():
                if time.monotonic() > deadline and session.frames_ready() <= last:
                    return False
            deadline = time.monotonic() + PATIENCE
            for _ in session.survey(clock) if may_wait else ():
                if time.monotonic() > deadline:
                    break
        except FlotsamError as error:
            _report(session, error)
    return True


def _report(session: Session, error: Exception) -> None:
    """A handler cannot raise to anyone, so the panel and the console show it."""
    is_expected = isinstance(error, FlotsamError)
    message = str(error) if is_expected else f"Flotsam failed: {error!r}. The console has the details."
    if message != session.error:
        print(f"Flotsam: {message}", file=sys.stderr)
        if not is_expected:
            traceback.print_exception(error)
    session.error = message


def spray_of(water: Object) -> Object | None:
    if is_baked(water):
        made = (change.data for change in water.flotsam.bake_record.changes)
        return next((each for each in made if isinstance(each, Object) and SPRAY_MARK in each), None)
    for scene in water.users_scene[:1]:
        refresh(scene)
        if spray := getattr(session_of(scene).writers.get("water"), "sprays", {}).get(water):
            with working():
                obj = spray.table.made()
                view_layer_of(scene).update()
            return obj
    return None


def is_waiting() -> bool:
    return _waiting_scene is not None


def stop_waiting() -> None:
    global _waiting_scene
    _waiting_scene = None


def _catch_up_in_background() -> float | None:
    scene = next((scene for scene in bpy.data.scenes if scene.session_uid == _waiting_scene), None)
    if scene is None:
        stop_waiting()
    elif not (is_working() or bpy.app.is_job_running("RENDER") or _is_locked()):
        refresh(scene, may_wait=True)
    redraw_panels()
    return None if not is_waiting() else 0.01 if compiler.seconds_compiling() is None else 0.25


def watch_compiler() -> None:
    """Keeps the panel's status ticking while the solvers compile."""
    if not bpy.app.timers.is_registered(_tick_status):
        bpy.app.timers.register(_tick_status)


def _tick_status() -> float | None:
    redraw_panels()
    return None if compiler.seconds_compiling() is None else 0.5


def _is_locked() -> bool:
    return bpy.context.window_manager.is_interface_locked


def redraw_panels() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type == "UI":
                    region.tag_redraw()


def _artist_is_scrubbing(depsgraph: Depsgraph, has_python_caller: bool) -> bool:
    """Only then may a frame be late. A script, a render or an export must get the right one."""
    if bpy.app.background or has_python_caller or threading.current_thread() is not threading.main_thread():
        return False
    running = [op.bl_idname for window in bpy.context.window_manager.windows for op in window.modal_operators if op]
    is_busy = any(name.startswith("RENDER_OT") for name in running) or _is_locked()
    return not is_busy and depsgraph == view_layer_of(depsgraph.scene).depsgraph


@persistent
def _before_frame(scene: Scene, _: object = None) -> None:
    global _edits_were_pending, _evaluation_began
    if not is_working():
        _evaluation_began = time.perf_counter()
        _edits_were_pending = edits.has_pending_edits(view_layer_of(scene).depsgraph)
        session = sessions.get(scene.original.session_uid)
        if (
            session
            and session.shot
            and session.shot.stage.preview_suspenders
            and position_of(scene) >= session.frames_ready()
        ):
            with working(), suppress(ReferenceError):  # this spares a second evaluation, to read the bare animation
                session.shot.stage.suspend_previews(session.frames_ready())


@persistent
def _after_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    if is_working():
        return
    scene = scene.original
    session = session_of(scene)
    session.evaluation_seconds = time.perf_counter() - _evaluation_began
    in_viewport = depsgraph == view_layer_of(scene).depsgraph
    edited = _edits_were_pending and (not in_viewport or edits.inputs_were_edited(session, scene, depsgraph))
    if edits.scene_settings_changed(session, scene) or edited:
        session.invalidate()
    refresh(scene, depsgraph, _artist_is_scrubbing(depsgraph, sys._getframe().f_back is not None))


@persistent
def _after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    if is_working():
        return
    scene = scene.original
    session = session_of(scene)
    if not (edits.scene_settings_changed(session, scene) | edits.inputs_were_edited(session, scene, depsgraph)):
        return
    session.invalidate()
    stop_waiting()  # going to other frames now would discard a pose that the artist has not keyed yet
    # A stale preview is still worth seeing in mid-shot, but at the start it would only cover up the edit.
    if session.is_previewing and session.simulation and position_of(scene) <= 0:
        with working():
            hide_previews(session.cast(scene))
        session.is_previewing = False
    for pond in session.cast(scene).live("WATER") if session.is_previewing else ():
        match_materials(pond)


@persistent
def _before_undo(*_: object) -> None:
    stop_waiting()
    for session in sessions.values():
        session.invalidate()
        session.is_previewing = True


@persistent
def forget_everything(*_: object) -> None:
    stop_waiting()
    while sessions:
        sessions.popitem()[1].close()


HANDLERS = {
    "frame_change_pre": _before_frame,
    "frame_change_post": _after_frame,
    "depsgraph_update_post": _after_edit,
    "undo_pre": _before_undo,
    "redo_pre": _before_undo,
    "undo_post": _before_undo,
    "redo_post": _before_undo,
    "load_pre": forget_everything,
    "load_post": forget_everything,
}
