"""Simulated time: the integral of the scene's Time Scale."""

import math
from typing import TYPE_CHECKING

from bpy.types import Scene

from ...core.errors import FlotsamError
from ..blender.curves import curves_of
from .timeline import timeline_of

if TYPE_CHECKING:
    from .clock import Clock

_PATH = "flotsam.time_scale"
MOST_TIME_SCALE = 100.0
# Gauss-Legendre points in each half of a frame. None lies on a frame, where a constant key jumps.
_POINTS = [(half + (1 + side / math.sqrt(3)) / 2) / 2 for half in (0, 1) for side in (-1, 1)]
_ROUNDING = 1e-4  # by which a curve that eases to 0 may dip below it


class TimeScale:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._timeline = scene, timeline_of(scene)
        self.frame_time = self._timeline.stretch * scene.render.fps_base / scene.render.fps  # s an index, unscaled
        animation = scene.animation_data
        self._curve = next((each for each in curves_of(scene) if each.data_path == _PATH and not each.mute), None)
        is_blended = bool(animation and (animation.nla_tracks or (self._curve and animation.action_influence < 1)))
        self._is_evaluated = is_blended or bool(animation and animation.drivers.find(_PATH))
        self._steady = scene.flotsam.time_scale

    def duration(self, clock: "Clock", index: int) -> float:
        """The seconds simulated on the way to that index. It may leave the clock between the two frames."""
        first, last = (self._timeline.read_frame(each) for each in (index - 1, index))
        if self._is_evaluated:
            scales = [clock.at(index - 0.5).scene_eval.flotsam.time_scale]
        elif self._curve:
            scales = [self._curve.evaluate((first + (last - first) * t) * self._timeline.stretch) for t in _POINTS]
        else:
            scales = [self._steady]
        if not min(scales) > -_ROUNDING:
            raise FlotsamError(
                f'The Time Scale of "{self._scene.name}" is negative before frame {round(last)}, and physics cannot '
                "run backwards. Keep it at 0 or more; to play in reverse, bake and reverse the keys."
            )
        return self.frame_time * (last - first) * min(max(sum(scales) / len(scales), 0.0), MOST_TIME_SCALE)

    def seconds_at(self, clock: "Clock", position: float) -> float:
        """From time zero to an index. It leaves the clock at time zero."""
        whole, seconds = math.floor(position), 0.0
        for index in range(1, whole + 1):
            seconds += self.duration(clock, index)
        if position > max(whole, 0):
            seconds += (position - whole) * self.duration(clock, whole + 1)
        clock.at(0)
        return seconds
