"""Hooks into Blender's events."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

import bpy


def add_handler(undo: ExitStack, event: str, handler: Callable[..., None]) -> None:
    """First in line: other add-ons' handlers then see the simulated frame, and their writes are not taken for edits."""
    handlers = getattr(bpy.app.handlers, event)
    handlers.insert(0, handler)

    @undo.callback
    def remove() -> None:
        with suppress(ValueError):  # scripts often clear the whole list
            handlers.remove(handler)


def others_watch_frames(package: str) -> bool:
    """Whether code outside that package handles frame changes."""
    handlers = (*bpy.app.handlers.frame_change_pre, *bpy.app.handlers.frame_change_post)
    return not all(str(getattr(each, "__module__", "")).startswith(f"{package}.") for each in handlers)
