"""What enabling and disabling the extension do."""

import atexit
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import bpy
from bpy.props import PointerProperty

from ..core.compute import sources
from . import compiler, edits, playback
from .blender.handlers import add_handler
from .discovery import modules_in
from .objects import Cast
from .properties import declare
from .properties.common import FlotsamObject, FlotsamScene
from .properties.preferences import FlotsamPreferences
from .properties.water import spray_finders
from .read.clock import working
from .session import hide_previews, sessions
from .write import upkeep

_undo = ExitStack()


def register() -> None:
    _undo.close()
    try:
        _register()
    except BaseException:
        _undo.close()
        raise


def unregister() -> None:
    _undo.close()


def _register() -> None:
    if sources.PACKAGE.startswith("bl_ext."):
        sources.use_folder(Path(bpy.utils.extension_path_user(sources.PACKAGE)) / "kernels")
    for group in _property_groups():
        declare.complete(group)
        _register_class(group)
    for holder, group in ((bpy.types.Object, FlotsamObject), (bpy.types.Scene, FlotsamScene)):
        holder.flotsam = PointerProperty(type=group, override=declare.OVERRIDABLE)
        _undo.callback(delattr, holder, "flotsam")

    _register_class(FlotsamPreferences)
    modules = modules_in("ui")
    classes = [each for module in modules for each in getattr(module, "CLASSES", ())]
    for each in sorted(classes, key=lambda each: hasattr(each, "bl_parent_id")):  # a panel before those inside it
        _register_class(each)
    for module in modules:
        if hasattr(module, "register"):  # for overlays, menus, keymaps and commands
            module.register(_undo)

    for event, handler in (*playback.HANDLERS.items(), *upkeep.HANDLERS.items()):
        add_handler(_undo, event, handler)
    if hasattr(bpy.data, "objects"):  # Blender hides them while it enables an extension
        upkeep.after_loading()
    else:
        bpy.app.timers.register(upkeep.after_loading)
        _undo.callback(_drop_timer, upkeep.after_loading)
    declare.edit_listeners.append(edits.note_setting_changed)
    _undo.callback(declare.edit_listeners.clear)
    spray_finders.append(playback.spray_of)
    _undo.callback(spray_finders.clear)
    _undo.callback(_stop_simulating)
    if not bpy.app.binary_path:  # as a module, Blender crashes at exit over any class that is still registered
        atexit.register(unregister)
        _undo.callback(atexit.unregister, unregister)


def _drop_timer(timer: Callable[[], None]) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


def _register_class(each: type) -> None:
    bpy.utils.register_class(each)
    _undo.callback(bpy.utils.unregister_class, each)


def _property_groups() -> Iterator[type]:
    for module in modules_in("properties"):
        yield from getattr(module, "CLASSES", ())
        for root, table in ((FlotsamObject, "ON_OBJECT"), (FlotsamScene, "ON_SCENE")):
            for name, group in getattr(module, table, {}).items():
                root.__annotations__.setdefault(name, PointerProperty(type=group))  # each is completed only once
    yield from (FlotsamObject, FlotsamScene)


def _stop_simulating() -> None:
    """Without the handler a preview would freeze in mid-air, so it is taken down."""
    with working():
        for scene in getattr(bpy.data, "scenes", ()):
            if (session := sessions.get(scene.session_uid)) and session.simulation:
                hide_previews(Cast(scene))
    playback.forget_everything()
    compiler.stop()
