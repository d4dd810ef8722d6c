"""Which frames are simulated, where their keys go, and how much time passes between them.

An *index* counts simulated frames from time zero. Each is a frame of the timeline, which is what renders. Keyframes
lie on *animation frames*, which differ from those under Time Stretching.
"""

import math
from typing import Any, NamedTuple

from bpy.types import Scene

_WHOLE = 1e-4  # of a frame: rounding errors below this do not make a subframe


class Timeline(NamedTuple):
    start_frame: int  # the animation frame of time zero
    stretch: float  # animation frames in a frame of the timeline
    origin: int  # the timeline's frame of index 0: the last that is not after time zero

    def keyed_frame(self, index: Any) -> Any:
        """The animation frame at which a bake plays that index."""
        return (self.origin + index) * self.stretch

    def index_at(self, animation_frame: float) -> float:
        return _snapped(animation_frame / self.stretch - self.origin)

    def read_frame(self, index: float) -> float:
        """The timeline's frame at which the scene is read. Time zero may lie between two, and then a step is short."""
        late = _snapped(self.start_frame / self.stretch - self.origin)
        return self.origin + index + late * max(1 - index, 0)


def timeline_of(scene: Scene) -> Timeline:
    start, stretch = scene.flotsam.start_frame, scene.render.frame_map_old / scene.render.frame_map_new
    return Timeline(start, stretch, math.floor(_snapped(start / stretch)))


def position_of(scene: Scene) -> float:
    """The scene's present, as an index."""
    return _snapped(scene.frame_current + scene.frame_subframe - timeline_of(scene).origin)


def last_index(scene: Scene) -> int:
    return scene.frame_end - timeline_of(scene).origin


def _snapped(frame: float) -> float:
    return round(frame) if abs(frame - round(frame)) < _WHOLE else frame
