"""Takes the scene to other frames, to read what is animated there, and brings it back."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Depsgraph, Scene, ViewLayer

from .loop import Loop
from .timeline import timeline_of

_depth = 0


def is_working() -> bool:
    """Whether the frame change or update that Blender is announcing is one of Flotsam's own."""
    return _depth > 0


@contextmanager
def working() -> Iterator[None]:
    global _depth
    _depth += 1
    try:
        yield
    finally:
        _depth -= 1


def view_layer_of(scene: Scene) -> ViewLayer:
    context = bpy.context
    return context.view_layer if getattr(context, "scene", None) == scene else scene.view_layers[0]


class Clock:
    """Inputs always come from the viewport's evaluation, also during a render, so that both give the same motion."""

    def __init__(self, scene: Scene, is_evaluated: bool = False) -> None:
        """`is_evaluated` promises that the viewport's depsgraph is up to date at the scene's current frame."""
        self.scene, self.view_layer = scene, view_layer_of(scene)
        self.loop: Loop | None = None  # with one, the animation starts over after the scene's last frame
        self._home = scene.frame_current, scene.frame_subframe
        self._at = self._home if is_evaluated else None

    def __enter__(self) -> "Clock":
        self._working = working()
        self._working.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.go_home()
        finally:
            self._working.__exit__(None, None, None)

    def go_home(self) -> None:
        if self._at not in (None, self._home):
            self._at = self._home
            self.scene.frame_set(self._home[0], subframe=self._home[1])

    def at(self, index: float) -> Depsgraph:
        """The scene, that many frames after time zero."""
        whole, part = divmod(timeline_of(self.scene).read_frame(self.loop.wrapped(index) if self.loop else index), 1)
        if self._at != (whole, part):
            self._at = int(whole), part
            self.scene.frame_set(int(whole), subframe=part)
        return self.view_layer.depsgraph

    def refreshed(self) -> Depsgraph:
        """The scene at the same frame, with what has been changed since."""
        self.view_layer.update()
        return self.view_layer.depsgraph
