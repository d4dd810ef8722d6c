"""Converts between a bake's frames and its simulated seconds, under a time scale."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class Tempo(NamedTuple):
    """Straight between its knots. Before and after them a frame takes `frame_time`."""

    frames: list[float]  # rising animation frames
    seconds: list[float]  # from time zero; they stay level in a pause
    frame_time: float  # s

    @classmethod
    def steady(cls, start_frame: float, frame_time: float) -> Tempo:
        return cls([start_frame], [0.0], frame_time)

    def seconds_at(self, frames: Any) -> Any:
        within = np.clip(frames, self.frames[0], self.frames[-1])
        return np.interp(within, self.frames, self.seconds) + (frames - within) * self.frame_time

    def frame_at(self, seconds: Any) -> Any:
        """The first frame at which that time is reached."""
        knots, frames = np.array(self.seconds), np.array(self.frames)
        within = np.clip(seconds, knots[0], knots[-1])
        after = np.searchsorted(knots, within)
        before = np.maximum(after - 1, 0)
        left = (knots[after] - within) / np.maximum(knots[after] - knots[before], 1e-300)
        return frames[after] - left * (frames[after] - frames[before]) + (seconds - within) / self.frame_time
