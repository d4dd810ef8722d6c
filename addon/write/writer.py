"""What a domain's writer is given, and what it does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.effects.tempo import Tempo
from ..read.clock import Clock
from ..read.motion import may_move
from ..read.stage import Stage
from ..stored.records import Recorder

if TYPE_CHECKING:
    from ...core.world.frames import Frames, WholeFrame
    from ...core.world.setup import Setup

Blend = Callable[[np.ndarray, np.ndarray, float], np.ndarray]  # of two frames, by the second's weight


@dataclass(frozen=True)
class Moment:
    """The time to show: a fraction of the way from one simulated frame to the next."""

    frames: Frames  # from time zero on, for what needs the past
    index: int
    fraction: float  # 0 on a whole frame, and then `after` is `before`
    before: WholeFrame
    after: WholeFrame
    depsgraph: Depsgraph  # at this time; a render's, during a render

    def blend(self, domain: str, name: str) -> np.ndarray:
        """An output of a domain, interpolated in a straight line as a bake would play it. Do not write to it."""
        first, second = self.before[domain][name], self.after[domain][name]
        return first + (second - first) * self.fraction if self.fraction and second is not first else first


@dataclass
class Bake:
    """A bake that is being written. If it fails or is cancelled, all that went through `recorder` is undone."""

    stage: Stage
    setup: Setup
    clock: Clock
    frames: Frames
    count: int  # of frames to write; frame i plays at `stage.timeline.keyed_frame(i)`
    owners: set[Object]  # the objects in its scope
    on_failure: ExitStack  # `.callback(...)` for changes that no object's record can hold
    on_success: ExitStack
    touched: list[Object] = field(default_factory=list)

    @property
    def scene(self) -> Scene:
        return self.stage.scene

    @cached_property
    def tempo(self) -> Tempo:
        """With a knot on each of its frames."""
        frames = self.stage.timeline.keyed_frame(np.arange(self.count))
        return Tempo(frames.tolist(), self.frames.times()[: self.count].tolist(), self.stage.frame_time)

    def looped(self, index: int, domain: str, name: str, blend: Blend | None = None) -> np.ndarray:
        """An output of a surface, as it is baked. By default a loop fades in straight lines."""
        own, loop = self.frames[index][domain][name], self.clock.loop
        if loop and (weight := loop.later_weight(index)):
            later = self.frames[index + loop.period][domain][name]
            return blend(own, later, weight) if blend else own + (later - own) * weight
        return own

    def recorder(self, obj: Object) -> Recorder:
        """For an owner in the scope, or one of its chunks or wheels."""
        self.touched.append(obj)
        return Recorder(obj)

    def track(self, objects: Sequence[Object], matrices: np.ndarray) -> Iterator[float]:
        """Fills (count, objects, 4, 4) with world matrices in metres, as animation and the bake so far give them."""
        self.clock.at(0)
        depsgraph = self.clock.refreshed()
        matrices[:] = [self.stage.matrix(obj, depsgraph) for obj in objects]
        moving = [(slot, obj) for slot, obj in enumerate(objects) if may_move(obj)]
        for index in range(1, self.count) if moving else ():
            depsgraph = self.clock.at(index)
            for slot, obj in moving:
                matrices[index, slot] = self.stage.matrix(obj, depsgraph)
            yield index / self.count


class Writer(Protocol):
    """Made at time zero with the previews hidden. An edit or an undo replaces it, so `hide` is not its job."""

    def show(self, moment: Moment) -> None: ...

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        """The size of a bake of that many frames. Raises `FlotsamError` past a limit. Called before simulating."""

    def bake(self, bake: Bake) -> Iterator[float]:
        """Writes those of its objects that are in the scope. Yields its progress, 0 to 1, every few milliseconds."""
