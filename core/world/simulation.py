"""All of a shot's groups, with a memory: it is fed each frame's inputs, and simulates only what it has not seen."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..compute.background import finish, in_background, quick_turns
from ..compute.threads import thread_count
from ..domain import Inputs
from ..errors import FlotsamError
from ..fingerprint import fingerprint
from .cache import DEFAULT_CAP, Cache, DamagedCacheError
from .checkpoint import read_checkpoint, write_checkpoint
from .frames import Frames, Step
from .group import Group
from .scheduler import Regroup, Replay, Scheduler
from .setup import Setup
from .subset import Roster, Subset


class _HeadStart(NamedTuple):
    """The frame after the last confirmed one, begun before its inputs were fed."""

    outcome: Future[Step | Replay | Regroup]
    inputs: Inputs


class Simulation:
    """Use it as `while simulation.confirmed <= last: simulation.feed(inputs_at(simulation.wanted))`.

    `frames` holds the `confirmed` frames that are known to follow from the inputs. After an edit, `revise` has all
    inputs fed again. A group then keeps its frames for as long as nothing in its reach differs, and goes on from its
    last snapshot before the first difference.
    """

    def __init__(self, setup: Setup, cap: int = DEFAULT_CAP, folder: Path | None = None) -> None:
        """With a folder, it takes up the checkpoint that it finds there, and can write one."""
        self.cache = Cache(cap, folder / "frames.bin" if folder else None)
        self.frames = Frames(self.cache)
        self.folder = folder
        self.frames_resumed = 0  # taken from the checkpoint
        self._checkpoint_path = folder / "checkpoint.json.gz" if folder else None
        self._replay: Replay | None = None
        self._head_start: _HeadStart | None = None
        self._failure: tuple[int, bytes, str] | None = None  # so that the same failure is not simulated again
        self._valid_to: dict[int, int] = {}  # by uid: the last frame that `survey` has found to hold
        self.scheduler = Scheduler(setup, self.cache, self._saved_groups(setup))
        self._is_resuming = bool(self.scheduler.groups)

    @property
    def setup(self) -> Setup:
        return self.scheduler.setup

    @property
    def confirmed(self) -> int:
        return len(self.frames)

    @property
    def wanted(self) -> int:
        """The frame to feed next. It is an earlier one while a group catches up from a snapshot."""
        return self._replay.wanted if self._replay else self.confirmed

    def revise(self, setup: Setup) -> None:
        """Takes a new reading of the scene."""
        self._restart()
        self.scheduler.revise(setup)

    def forget(self) -> None:
        self._restart()
        self.scheduler = Scheduler(self.setup, self.cache)
        self.frames_resumed = 0

    def close(self) -> None:
        self._restart()
        self.scheduler.groups.clear()
        self.cache.close()

    def feed(self, inputs: Inputs) -> None:
        """Takes the inputs of frame number `wanted`. `confirmed` grows by one, stays, or falls back to zero."""
        index = self.wanted
        if self._failure and self._failure[0] == index and self._failure[1] == fingerprint(inputs):
            raise FlotsamError(self._failure[2])
        try:
            if self._replay:
                replay, self._replay = self._replay, None
                self._replay = self.scheduler.catch_up(replay, inputs, self.frames.steps)
            else:
                self._accept(self._outcome(inputs), inputs)
        except DamagedCacheError:
            self.forget()
        except FlotsamError as error:
            self._failure = index, fingerprint(inputs), str(error)
            raise

    def look_ahead(self, inputs: Inputs) -> bool:
        """Starts on frame number `confirmed` in the background, if it is new and there is a core for it."""
        steps = self.frames.steps
        is_new = steps and any(len(steps) not in group.records for group in steps[-1].partition.groups)
        if is_new and not (self._replay or self._head_start or self._failure) and thread_count() > 1:
            self._head_start = _HeadStart(in_background(partial(self.scheduler.take, inputs, steps)), inputs)
        return self._head_start is not None

    def beside_head_start(self) -> AbstractContextManager[None]:
        """For the caller's own Python, which would hold the head start up."""
        return quick_turns() if self._head_start else nullcontext()

    def survey(self, inputs_at: Callable[[int], Inputs]) -> Iterator[None]:
        """Finds how far beyond `confirmed` each group's frames still hold, without simulating. Yields at each frame."""
        self._drop_head_start()
        for index, uids in self.scheduler.survey(inputs_at, self.frames.steps):
            self._valid_to |= dict.fromkeys(uids, index)
            yield

    def valid_to(self, uid: int) -> int:
        """The last frame of that object that holds, unless something that is yet to be simulated comes to meet it."""
        return max(self._valid_to.get(uid, -1), self.confirmed - 1)

    def seconds_a_frame(self) -> dict[int, float]:
        """By uid, of the last step. The objects of a group are solved together, so each has an equal part."""
        groups = self.frames.steps[-1].partition.groups if self.confirmed else ()
        return {uid: group.seconds / len(group.subset.uids) for group in groups for uid in group.subset.uids}

    def last_seconds(self) -> float:
        """That the last step took."""
        return sum(group.seconds for group in self.frames.steps[-1].partition.groups) if self.confirmed else 0.0

    def warnings(self) -> list[str]:
        records = self.frames.steps[-1].records if self.confirmed else ()
        return list(dict.fromkeys(warning for record in records for warning in record.warnings))

    def write_checkpoint(self) -> None:
        if self._checkpoint_path and not self._head_start:
            for group in self.frames.steps[-1].partition.groups if self.confirmed else ():
                group.take_snapshot(self.cache)
            write_checkpoint(self._checkpoint_path, self.scheduler.groups.values(), self.cache)

    def _outcome(self, inputs: Inputs) -> Step | Replay | Regroup:
        head_start = self._head_start
        self._drop_head_start()
        if head_start and head_start.inputs is inputs:
            return head_start.outcome.result()
        return self.scheduler.take(inputs, self.frames.steps)

    def _accept(self, outcome: Step | Replay | Regroup, inputs: Inputs) -> None:
        if isinstance(outcome, Replay):
            self._replay = outcome
        elif isinstance(outcome, Regroup):
            self._restart()
            self.scheduler.regroup(outcome)
        else:
            self.frames.steps.append(outcome)
            self.scheduler.before = inputs
            self._is_resuming &= not self.scheduler.frames_simulated
            self.frames_resumed += self._is_resuming

    def _drop_head_start(self) -> None:
        if self._head_start:
            finish(self._head_start.outcome)
        self._head_start = None

    def _restart(self) -> None:
        self._drop_head_start()
        self.frames.steps, self._valid_to = [], {}
        self._replay = self._failure = None
        self._is_resuming = False

    def _saved_groups(self, setup: Setup) -> list[Group]:
        groups, roster = [], Roster(setup)
        for saved in read_checkpoint(self._checkpoint_path, self.cache) if self._checkpoint_path else ():
            group = Group(Subset(roster, saved.uids))
            if group.subset.digest == saved.digest:
                group.records = saved.records
                groups.append(group)
        return groups
