"""A bake that repeats over the scene's range.

The simulation runs on past the end, with the animation starting over. The loop begins with those extra frames, and
fades from them into the simulation's own first frames, so its seam is as smooth as any other frame.
"""

from typing import NamedTuple

from bpy.types import Scene

from .timeline import last_index, timeline_of


class Loop(NamedTuple):
    first: int  # the index of the range's first frame
    period: int  # frames

    @property
    def fade(self) -> int:
        """Frames."""
        return (self.period + 1) // 2

    def wrapped(self, index: float) -> float:
        return index - self.period if index >= self.first + self.period else index

    def later_weight(self, index: int) -> float:
        """How much of the frame one period later is shown at this one."""
        done = (index - self.first) / self.fade
        return 1 - done * done * (3 - 2 * done) if 0 <= done < 1 else 0.0


def loop_of(scene: Scene) -> Loop | None:
    first = max(scene.frame_start - timeline_of(scene).origin, 0)
    period = last_index(scene) + 1 - first
    return Loop(first, period) if scene.flotsam.loop and period > 1 else None
