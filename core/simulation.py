"""A world with a memory: it is fed each frame's inputs in order, and simulates only what it has not seen."""

from functools import cached_property
from pathlib import Path

from .cache import DEFAULT_CAP, DamagedCacheError, FrameCache
from .checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from .compute.sources import source_hash
from .domain import Inputs
from .errors import FlotsamError
from .fingerprint import fingerprint
from .world import Setup, World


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
        self._checkpoint_path = folder / "checkpoint.npz" if folder else None
        self._resumable = self._take_up_checkpoint()

    @cached_property
    def identity(self) -> bytes:
        """Of the setup. Frames that outlive the process also depend on the solvers' code."""
        solvers = (
            [source_hash(file) for file in sorted(Path(__file__).parent.rglob("*.py"))] if self._checkpoint_path else []
        )
        return fingerprint((self.setup, solvers))

    def doubt(self) -> None:
        self.confirmed = 0

    def forget(self) -> None:
        self.frames.truncate(0)
        self._fingerprints.clear()
        self.confirmed = self.frames_resumed = 0
        self.world = self._resumable = self._failure = None

    def feed(self, inputs: Inputs) -> None:
        """Takes the inputs of frame number `confirmed`. That count then grows by one, or falls back to zero."""
        index, previous = self.confirmed, self._last_fed
        mark = previous[1] if previous and previous[0] is inputs else fingerprint(inputs)
        if index == 0:
            self._first_inputs = inputs
        if index < len(self.frames) and self._fingerprints[index] == mark:
            self._last_fed, self.confirmed = (inputs, mark), index + 1
            return
        if self._failure and self._failure[:2] == (index, mark):
            raise FlotsamError(self._failure[2])
        if index < len(self.frames) or not (self.world or self._resumable):
            self.forget()
            if index:
                return
        try:
            self.frames.append(self._simulate(inputs, previous[0] if previous else inputs).frame)
        except BaseException as error:
            self.world = None  # left in mid-step
            self._failure = (index, mark, str(error)) if isinstance(error, FlotsamError) else None
            raise
        self._fingerprints.append(mark)
        self._last_fed, self.confirmed = (inputs, mark), index + 1

    def warnings(self) -> list[str]:
        return self.world.warnings() if self.world else self._resumable.warnings if self._resumable else []

    def write_checkpoint(self) -> None:
        if self.world and self._checkpoint_path:
            self.frames.flush()
            saved = Checkpoint(
                self.identity, self._fingerprints, self.frames.on_disk, self.world.save(), self.warnings()
            )
            write_checkpoint(self._checkpoint_path, saved)

    def _simulate(self, inputs: Inputs, before: Inputs) -> World:
        if self.confirmed == 0:
            self.world = World(self.setup, inputs)
            return self.world
        if self.world is None:
            assert self._resumable is not None
            self.world = World(self.setup, self._first_inputs)
            self.world.load(self._resumable.state, self.confirmed - 1, before)
            self._resumable = None
        self.world.step(inputs)
        return self.world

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
