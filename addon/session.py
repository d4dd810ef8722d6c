"""One scene's simulation, from reading it to showing a frame. Playback and baking share it."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from bpy.types import Depsgraph, Scene

from ..core.compute.sources import PACKAGE
from ..core.domain import Inputs
from ..core.errors import FlotsamError
from ..core.world.cache import DamagedCacheError
from .blender.handlers import others_watch_frames
from .discovery import modules_by_part
from .objects import Cast
from .properties.preferences import wanted_threads
from .read.clock import Clock
from .write.live_objects import remove_live_objects
from .write.writer import Moment, Writer

if TYPE_CHECKING:
    from ..core.world.simulation import Simulation
    from .read.shot import Shot

MOST_FRAMES = 100_000  # after time zero

# Renders and exports change frames from threads of their own.
solver_lock = threading.RLock()
sessions: dict[int, Session] = {}  # by the scene's session_uid, which survives undo and renaming


def session_of(scene: Scene) -> Session:
    return sessions.get(scene.session_uid) or sessions.setdefault(scene.session_uid, Session())


def hide_previews(cast: Cast) -> None:
    """Shows every live object as the artist left it."""
    remove_live_objects(cast.scene)
    if cast.live():
        for module in reversed(modules_by_part("write").values()):
            module.hide(cast)


@lru_cache(maxsize=1)
def _apply_thread_count(threads: int) -> None:
    """Cached, so it acts only when the preference changes, and does not override a script's own count."""
    from ..core.compute.threads import set_thread_count  # late: it brings in numba

    set_thread_count(threads)


class Session:
    def __init__(self) -> None:
        self.shot: Shot | None = None
        self.writers: dict[str, Writer] = {}
        self.simulation: Simulation | None = None
        self.needs_reading = True
        self.is_previewing = True  # a file can be saved in the middle of a shot
        self.error = ""
        self.evaluation_seconds = math.inf  # that Blender itself took over the last frame change
        self.signature: object = None  # of the scene's own settings and its list of objects, when last looked at
        self._cast: Cast | None = None
        self._is_surveyed = False
        self._read_ahead: dict[int, Inputs] = {}  # by index

    def cast(self, scene: Scene) -> Cast:
        self._cast = self._cast or Cast(scene)
        return self._cast

    def invalidate(self) -> None:
        """Drops all references to Blender data.

        The frames are kept: the next reading tells which of them still hold.
        """
        self.shot, self.writers, self._cast, self._read_ahead = None, {}, None, {}
        self.needs_reading = True

    def close(self) -> None:
        self.invalidate()
        if self.simulation:
            self.simulation.close()
        self.simulation = None

    def read(self, scene: Scene, clock: Clock, checkpoints: Path | None = None) -> None:
        """Reads the scene afresh. Afterwards `shot` is None if there is nothing to simulate."""
        self.invalidate()
        self.needs_reading, self.error, self._is_surveyed = False, "", False
        cast = self.cast(scene)
        if not cast.live():
            remove_live_objects(scene)
            return
        from ..core.world.simulation import Simulation  # late: these bring in numba
        from .read.shot import Shot

        _apply_thread_count(wanted_threads())
        if not scene.flotsam.has_start:  # its objects were appended from another file
            scene.flotsam.start_frame = scene.frame_start
        hide_previews(cast)
        self.is_previewing = False
        shot = Shot(scene, clock, cast)
        readings, modules = shot.stage.readings, modules_by_part("write")
        self.writers = {part: modules[part].writer(shot.stage, readings[part]) for part in readings if part in modules}
        if self.simulation and not (checkpoints or self.simulation.folder):
            self.simulation.revise(shot.setup)
        else:
            if self.simulation:
                self.simulation.close()
            self.simulation = Simulation(shot.setup, folder=checkpoints)
        self.simulation.cache.cap, self.shot = scene.flotsam.cache_memory * 2**20, shot

    def frames_ready(self) -> int:
        return self.simulation.confirmed if self.simulation and self.shot else 0

    def catch_up(self, clock: Clock, last: int, end: int = 0) -> Iterator[None]:
        """Simulates up to that many frames after time zero, and yields after each. Playback may go on until `end`."""
        shot, simulation = self.shot, self.simulation
        assert shot and simulation
        if last > MOST_FRAMES:
            raise FlotsamError(f"Flotsam simulates up to {MOST_FRAMES:,} frames. Move its Start Frame closer.")
        while simulation.confirmed <= last:
            index = simulation.wanted
            inputs = self._read_ahead.pop(index, None) or shot.inputs(clock, index)
            goes_on = shot.is_animated and (index < last or (2 < index < end and self._gains_by_reading_ahead()))
            # Blender evaluates the next frame's rigs while the solver takes this one.
            if goes_on and simulation.look_ahead(inputs):
                with suppress(FlotsamError):  # it is raised again in that frame's turn
                    self._read_ahead = {index + 1: shot.inputs(clock, index + 1)}
                    if index == last:
                        clock.go_home()
            simulation.feed(inputs)
            yield

    def _gains_by_reading_ahead(self) -> bool:
        """Going to the next frame and back takes two evaluations. Others' state may not survive it."""
        assert self.shot and self.simulation
        is_worth_it = self.simulation.last_seconds() > 2 * self.evaluation_seconds
        return is_worth_it and self.shot.may_be_rewound and not others_watch_frames(PACKAGE)

    def look_ahead(self, last: int) -> None:
        """Simulates one more frame, up to `last`, while the last is shown, evaluated and drawn."""
        if not (self.shot and self.simulation and 2 < self.simulation.confirmed <= last):
            return
        inputs = self._read_ahead.get(self.simulation.confirmed) if self.shot.is_animated else self.shot.steady_inputs
        if inputs:
            self.simulation.look_ahead(inputs)

    def survey(self, clock: Clock) -> Iterator[None]:
        """Finds which of the frames after the confirmed ones still hold, for the panel. Once after each reading."""
        if self.shot and self.simulation and not self._is_surveyed:
            self._is_surveyed = True
            with suppress(FlotsamError):  # it is raised again in that frame's turn
                yield from self.simulation.survey(partial(self.shot.inputs, clock))

    def show(self, position: float, depsgraph: Depsgraph) -> None:
        """Previews the time `position`, in frames after time zero, or the nearest that has been simulated."""
        if not (self.simulation and self.frames_ready()):
            return
        position = min(max(position, 0), self.frames_ready() - 1)
        index, frames = math.floor(position), self.simulation.frames
        before = frames[index]
        after = frames[index + 1] if position > index else before
        self.is_previewing = True
        try:
            with self.simulation.beside_head_start():
                for writer in self.writers.values():
                    writer.show(Moment(frames, index, position - index, before, after, depsgraph))
        except DamagedCacheError:
            self.simulation.forget()
            raise

    def warnings(self) -> list[str]:
        return [*self.shot.stage.warnings, *self.simulation.warnings()] if self.shot and self.simulation else []
