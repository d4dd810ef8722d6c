"""Keeps a long shape-key bake quick to play."""

from contextlib import ExitStack

from bpy.app.handlers import persistent
from bpy.types import Scene

from ..blender.handlers import add_handler
from ..blender.idle_curves import mute_idle_curves, unmute_curves


@persistent
def _before_frame_change(scene: Scene, *_: object) -> None:
    mute_idle_curves(scene)


@persistent
def _after_frame_change(*_: object) -> None:
    unmute_curves()


def register(undo: ExitStack) -> None:
    add_handler(undo, "frame_change_pre", _before_frame_change)
    add_handler(undo, "frame_change_post", _after_frame_change)
