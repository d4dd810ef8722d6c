"""Takes all groups through one frame: each from its records if they hold, and by simulating otherwise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compute.side_by_side import side_by_side
from ..domain import Frame, Inputs, Span
from .cache import Cache
from .frames import Partition, Step
from .group import Group, Record, chained
from .grouping import first_groups, meetings
from .influences import Influences
from .setup import Setup
from .subset import Roster, Subset


class Replay(NamedTuple):
    """Groups that must be simulated again from their snapshots before the next frame can be."""

    starts: dict[Group, int]  # the frame from which each goes on
    wanted: int  # the frame whose inputs are needed next
    before: Inputs | None = None


class Regroup(NamedTuple):
    """Objects that turn out to meet, and that can only be simulated together from time zero."""

    joined: list[frozenset[int]]


class _Run(NamedTuple):
    """A group in this frame, and what it comes from: nothing at time zero, itself, or the groups that have met."""

    group: Group
    parents: tuple[Group, ...]
    pasts: tuple[bytes, ...]  # the history of each


class Scheduler:
    def __init__(self, setup: Setup, cache: Cache, groups: Iterable[Group] = ()) -> None:
        self.setup, self._cache, self._roster = setup, cache, Roster(setup)
        self.groups = {group.subset.uids: group for group in groups}  # all that have records, of any frame
        self.before = self._first = Inputs()  # those of the last confirmed frame, and of time zero
        self.frames_simulated = 0  # summed over the groups
        self._influences: Influences | None = None  # made at the first frame: a shot may yet be refused
        self._posed_for: Setup | None = None
        self._joined: list[frozenset[int]] = []

    def revise(self, setup: Setup) -> None:
        """Keeps the groups whose own setup is as it was."""
        self.setup, self._roster, self._joined = setup, Roster(setup), []
        subsets = {uids: Subset(self._roster, uids) for uids in self.groups}
        self.groups = {uids: each for uids, each in self.groups.items() if each.subset.digest == subsets[uids].digest}
        for uids, group in self.groups.items():
            group.revise(subsets[uids], self._cache)

    def regroup(self, regroup: Regroup) -> None:
        self._joined += regroup.joined

    def take(self, inputs: Inputs, steps: Sequence[Step]) -> Step | Replay | Regroup:
        """The frame after these. It may run in the background, so it leaves the steps alone."""
        index, last = len(steps), steps[-1] if steps else None
        if last:
            partition = last.partition
            runs = [
                _Run(group, (group,), (past.history,))
                for group, past in zip(partition.groups, last.records, strict=True)
            ]
        else:
            partition, self._first, self.before = self._begin(), inputs, inputs
            runs = [_Run(group, (), ()) for group in partition.groups]
        span = self._span(last, self.before, inputs)
        self.influences.enter(span, self._first, last is None)
        known: dict[Group, Record] = {}
        while True:
            if replay := self._find_records([run for run in runs if run.group not in known], span, index, known):
                return replay
            met = meetings([known[run.group].reach for run in runs], [run.group.has_solids for run in runs])
            if not met:
                break
            unions = [[runs[number] for number in numbers] for numbers in met]
            if joined := [_uids_of(each) for each in unions if not last or _cannot_unite(each)]:
                return Regroup(joined)
            gone = {number for numbers in met for number in numbers}
            runs = [run for number, run in enumerate(runs) if number not in gone] + [
                self._united(each) for each in unions
            ]
            partition = Partition([run.group for run in runs])
        time = span.time + span.duration if last else 0.0
        return Step(partition, [known[run.group] for run in runs], time, inputs.gravity, inputs.fields)

    def catch_up(self, replay: Replay, inputs: Inputs, steps: Sequence[Step]) -> Replay | None:
        """One frame of a replay. Returns what is left of it."""
        index = replay.wanted
        if behind := [group for group, start in replay.starts.items() if start < index]:
            assert replay.before
            span = self._span(steps[index - 1], replay.before, inputs)
            self.influences.pose(span)
            self._step(behind, span, index)
            for group in behind:
                group.world_history = group.records[index].history
        for group, start in replay.starts.items():
            if start == index and not group.is_at(index):
                self._resume(group, (group,), index, inputs)
        return replay._replace(wanted=index + 1, before=inputs) if index + 1 < len(steps) else None

    def survey(self, inputs_at: Callable[[int], Inputs], steps: Sequence[Step]) -> Iterator[tuple[int, set[int]]]:
        """Each frame after these of which some records hold, with the uids that those are of."""
        if not steps:
            return
        index, before, last = len(steps), self.before, steps[-1]
        holding = {record.history for record in last.records}
        while groups := [
            group
            for group in self.groups.values()
            if index in group.records and holding.issuperset(group.records[index].pasts)
        ]:
            span = self._span(last, before, inputs := inputs_at(index))
            self.influences.enter(span, self._first, False)
            causes = self._causes(groups, [group.records[index].reach for group in groups], inputs)
            groups = [group for group, cause in zip(groups, causes, strict=True) if group.records[index].cause == cause]
            holding = {group.records[index].history for group in groups}
            yield index, {uid for group in groups for uid in group.subset.uids}
            index, before, last = index + 1, inputs, last._replace(time=span.time + span.duration)

    @property
    def influences(self) -> Influences:
        assert self._influences
        return self._influences

    def _begin(self) -> Partition:
        if self._posed_for is not self.setup:
            earlier, self._posed_for = self._influences, None
            self._influences, self._posed_for = Influences(self.setup, earlier), self.setup
            if earlier and earlier.colliders is not self.influences.colliders:
                for group in self.groups.values():
                    group.release_world(self._cache)
        known = [uids for uids, group in self.groups.items() if 0 in group.records]
        firsts = first_groups(self.setup, known + self._joined)
        first_of = {uid: uids for uids in firsts for uid in uids}
        for uids in [uids for uids in self.groups if not all(each <= uids for each in {first_of[uid] for uid in uids})]:
            del self.groups[uids]
        return Partition([self._group(uids) for uids in firsts])

    def _group(self, uids: frozenset[int]) -> Group:
        if uids not in self.groups:
            self.groups[uids] = Group(Subset(self._roster, uids))
        return self.groups[uids]

    def _united(self, runs: list[_Run]) -> _Run:
        parents = sorted(
            (pair for run in runs for pair in zip(run.parents, run.pasts, strict=True)), key=lambda pair: pair[1]
        )
        return _Run(self._group(_uids_of(runs)), *zip(*parents, strict=True))  # type: ignore[arg-type]

    def _span(self, last: Step | None, before: Inputs, after: Inputs) -> Span:
        duration = self.setup.frame_time if after.duration is None or last is None else after.duration
        return Span(last.time if last else 0.0, duration, 0.0, 1.0, before, after)

    def _causes(self, groups: Sequence[Group], reaches: Sequence[np.ndarray], inputs: Inputs) -> list[bytes]:
        outer = self.influences.on(reaches, [group.subset.anchors for group in groups]) if groups else []
        return [chained(group.own_cause(inputs), each) for group, each in zip(groups, outer, strict=True)]

    def _find_records(self, runs: list[_Run], span: Span, index: int, known: dict[Group, Record]) -> Replay | None:
        """Adds each run's record of this frame to `known`, unless some must first catch up."""
        kept = [run.group for run in runs if (record := run.group.records.get(index)) and record.pasts == run.pasts]
        for group in self._with_same_cause(kept, index, span.after):
            known[group] = group.records[index]
        going_on = (run.group for run in runs if run.group not in known and len(run.parents) == 1)
        asleep = [group for group in going_on if group.records[index - 1].is_asleep]
        for group in self._with_same_cause(asleep, index - 1, span.after):
            known[group] = group.sleep_through(index)
        if not (runs := [run for run in runs if run.group not in known]):
            return None
        starts = {parent: parent.last_state(index - 1) for run in runs for parent in run.parents}
        if starts := {parent: start for parent, start in starts.items() if start < index - 1}:
            return Replay(starts, min(starts.values()))
        groups = [run.group for run in runs]
        if index:
            self._advance(runs, span, index)
        for group in () if index else groups:
            group.start(span.after, self.influences.colliders)
            self.frames_simulated += 1
        reaches = [group.reach() for group in groups]
        for run, reach, cause in zip(runs, reaches, self._causes(groups, reaches, span.after), strict=True):
            known[run.group] = run.group.record(index, run.pasts, cause, reach, self._cache)
        return None

    def _with_same_cause(self, groups: list[Group], index: int, inputs: Inputs) -> list[Group]:
        """Those on which the same acts now as did in their record of that frame."""
        causes = self._causes(groups, [group.records[index].reach for group in groups], inputs)
        return [group for group, cause in zip(groups, causes, strict=True) if cause == group.records[index].cause]

    def _advance(self, runs: list[_Run], span: Span, index: int) -> None:
        resumed = [run for run in runs if len(run.parents) > 1 or not run.group.is_at(index - 1)]
        for run in resumed:
            self._resume(run.group, run.parents, index - 1, span.before)
        if resumed:
            self.influences.pose(span)
        self._step([run.group for run in runs], span, index)

    def _resume(self, group: Group, parents: Sequence[Group], index: int, inputs: Inputs) -> None:
        """Gives it a new world, in the states that these had at that frame."""
        state: Frame = {}
        for parent in parents:
            parent.release_world(self._cache)
            snapshot = parent.records[index].snapshot
            assert snapshot
            for part, arrays in self._cache.get(snapshot).items():
                state.setdefault(part, {}).update(arrays)
        group.resume(self._first, self.influences.colliders, state, index, inputs)
        group.seconds = sum(parent.seconds for parent in parents)

    def _step(self, groups: Sequence[Group], span: Span, index: int) -> None:
        self.frames_simulated += len(groups)
        side_by_side([partial(group.step, span, index) for group in groups], [group.seconds for group in groups])


def _uids_of(runs: Iterable[_Run]) -> frozenset[int]:
    return frozenset().union(*(run.group.subset.uids for run in runs))


def _cannot_unite(runs: Iterable[_Run]) -> bool:
    """Cloths and ponds keep their states apart, but the solids of a group have one between them."""
    return sum(run.group.has_solids for run in runs) > 1
