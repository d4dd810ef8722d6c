"""A world with a memory: it is fed each frame's inputs in order, and simulates only what it has not seen."""

from concurrent.futures import Future
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ..compute.background import in_background
from ..compute.sources import source_hash
from ..compute.threads import thread_count
from ..domain import Frame, Inputs
from ..errors import FlotsamError
from ..fingerprint import fingerprint
from .cache import DEFAULT_CAP, DamagedCacheError, FrameCache
from .checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from .setup import Setup
from .world import World


class _HeadStart(NamedTuple):
    """The step after the last cached frame, begun before its inputs were fed."""

    step: Future[Frame]
    inputs: Inputs
    mark: bytes  # their fingerprint
    warnings: list[str]  # from before it, since a world cannot be asked in mid-step


class Simulation:
    """Use it as `while simulation.confirmed < wanted: simulation.feed(inputs_at(simulation.confirmed))`.

    `frames[:confirmed]` are known to follow from the inputs. After an edit, `doubt` has all inputs fed again: frames
    whose inputs are unchanged cost nothing, and the first difference starts the world again.
    """

    def __init__(self, setup: Setup, cap: int = DEFAULT_CAP, folder: Path | None = None) -> None:
        """With a folder, it takes up the checkpoint that it finds there, and can write one."""
        self.setup = setup
        self.frames = FrameCache(cap, folder / "frames.bin" if folder else None)
        self.confirmed = 0
        self.world: World | None = None
        self.frames_resumed = 0
        self._fingerprints: list[bytes] = []  # of each cached frame's inputs
        self._first_inputs = Inputs()
        self._last_fed: tuple[Inputs, bytes] | None = None
        self._failure: tuple[int, bytes, str] | None = None  # so that the same failure is not simulated again
        self._head_start: _HeadStart | None = None
        self._checkpoint_path = folder / "checkpoint.npz" if folder else None
        self._resumable = self._take_up_checkpoint()

    @cached_property
    def identity(self) -> bytes:
        """Of the setup. Frames that outlive the process also depend on the solvers' code."""
        solvers = (
            [source_hash(file) for file in sorted(Path(__file__).parent.parent.rglob("*.py"))]
            if self._checkpoint_path
            else []
        )
        return fingerprint((self.setup, solvers))

    def doubt(self) -> None:
        self.confirmed = 0

    def forget(self) -> None:
        self.frames.truncate(0)
        self._fingerprints.clear()
        self.confirmed = self.frames_resumed = 0
        self.world = self._resumable = self._failure = self._head_start = None

    def feed(self, inputs: Inputs) -> None:
        """Takes the inputs of frame number `confirmed`. That count then grows by one, or falls back to zero."""
        index, previous = self.confirmed, self._last_fed
        mark = self._mark_of(inputs)
        if index == 0:
            self._first_inputs = inputs
        if index < len(self.frames) and self._fingerprints[index] == mark:
            self._last_fed, self.confirmed = (inputs, mark), index + 1
            return
        if self._failure and self._failure[:2] == (index, mark):
            raise FlotsamError(self._failure[2])
        has_gone_astray = index < len(self.frames) or (self._head_start and self._head_start.mark != mark)
        if has_gone_astray or not (self.world or self._resumable):
            self.forget()
            if index:
                return
        try:
            self.frames.append(self._simulate(inputs, previous[0] if previous else inputs))
        except BaseException as error:
            self.world = None  # left in mid-step
            self._failure = (index, mark, str(error)) if isinstance(error, FlotsamError) else None
            raise
        self._fingerprints.append(mark)
        self._last_fed, self.confirmed = (inputs, mark), index + 1

    def look_ahead(self, inputs: Inputs) -> bool:
        """Starts on frame number `confirmed` in the background, if it is new and there is a core for it.

        Give the inputs that will be fed: any others would start the world again.
        """
        is_new = self.confirmed == len(self.frames) and not self._head_start
        if self.world and is_new and thread_count() > 1:
            mark, warnings = self._mark_of(inputs), self.world.warnings()
            self._head_start = _HeadStart(in_background(partial(self.world.step, inputs)), inputs, mark, warnings)
        return self._head_start is not None

    def warnings(self) -> list[str]:
        if self._head_start:
            return self._head_start.warnings
        return self.world.warnings() if self.world else self._resumable.warnings if self._resumable else []

    def write_checkpoint(self) -> None:
        if self.world and self._checkpoint_path and not self._head_start:
            self.frames.flush()
            saved = Checkpoint(
                self.identity, self._fingerprints, self.frames.on_disk, self.world.save(), self.warnings()
            )
            write_checkpoint(self._checkpoint_path, saved)

    def _mark_of(self, inputs: Inputs) -> bytes:
        if self._head_start and self._head_start.inputs is inputs:
            return self._head_start.mark
        return self._last_fed[1] if self._last_fed and self._last_fed[0] is inputs else fingerprint(inputs)

    def _simulate(self, inputs: Inputs, before: Inputs) -> Frame:
        if self._head_start:
            step, self._head_start = self._head_start.step, None
            return step.result()
        if self.confirmed == 0:
            self.world = World(self.setup, inputs)
            return self.world.frame
        if self.world is None:
            assert self._resumable is not None
            self.world = World(self.setup, self._first_inputs)
            self.world.load(self._resumable.state, self.confirmed - 1, before)
            self._resumable = None
        return self.world.step(inputs)

    def _take_up_checkpoint(self) -> Checkpoint | None:
        found = read_checkpoint(self._checkpoint_path, self.identity) if self._checkpoint_path else None
        if found:
            try:
                self.frames.adopt(found.on_disk)
            except DamagedCacheError:
                self.frames.truncate(0)
                return None
            self._fingerprints, self.frames_resumed = list(found.inputs), len(found.inputs)
        return found
