"""Objects that are simulated together, and all that is remembered of them."""

from __future__ import annotations

import hashlib
import re
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..domain import Frame, Inputs, Span
from ..fingerprint import fingerprint
from ..scene.colliders import Colliders
from .cache import Cache, Entry
from .subset import Subset
from .world import World

# The least and most frames between snapshots. Between the two, snapshots take this fraction of the frames' memory.
_SNAPSHOT_FRAMES, _MOST_SNAPSHOT_FRAMES, _SNAPSHOT_WEIGHT = 6, 48, 0.5


class Record(NamedTuple):
    """One frame of one group."""

    history: bytes  # a hash of the next two: records with the same one hold the same bits
    pasts: tuple[bytes, ...]  # the histories that it follows from: none at time zero, and several where groups meet
    cause: bytes  # a hash of what acted in this frame
    reach: np.ndarray  # (n, 2, 3) boxes, outside which nothing counts as a cause
    output: Entry
    snapshot: Entry | None
    warnings: tuple[str, ...]
    is_asleep: bool


def chained(*parts: bytes) -> bytes:
    return hashlib.blake2b(b"".join(parts), digest_size=16).digest()


class Group:
    def __init__(self, subset: Subset) -> None:
        self.subset = subset
        self.records: dict[int, Record] = {}  # by index; they hold only as far as their histories follow on
        self.world: World | None = None
        self.world_history = b""  # that of the record whose state the world has
        self.seconds = 0.0  # that the last step took
        self._own: tuple[Any, dict[str, Any], bytes] | None = None  # the last inputs' domains, its part, and the hash

    @property
    def has_solids(self) -> bool:
        return "rigid" in self.subset.setup.domains

    def revise(self, subset: Subset, cache: Cache) -> None:
        """Takes the same objects from a new reading of the scene. Only their names may differ."""
        names = {
            f'"{old}"': f'"{new}"' for old, new in zip(self.subset.names(), subset.names(), strict=True) if old != new
        }
        if (
            names
            or _impacts(subset) != _impacts(self.subset)
            or subset.setup.first_frame != self.subset.setup.first_frame
        ):
            self.release_world(cache)
        for index, record in self.records.items() if names else ():
            renamed = (re.sub(r'"[^"]*"', lambda name: names.get(name[0], name[0]), each) for each in record.warnings)
            self.records[index] = record._replace(warnings=tuple(renamed))
        self.subset, self._own = subset, None

    def own_cause(self, inputs: Inputs) -> bytes:
        """What is not animated comes as the same object in each frame, and is hashed once."""
        known = self._own
        if known and known[0] is inputs.domains:
            return known[2]
        own = self.subset.own_inputs(inputs)
        self._own = inputs.domains, own, known[2] if known and _are_the_same(own, known[1]) else fingerprint(own)
        return self._own[2]

    def start(self, first: Inputs, colliders: Colliders) -> None:
        self.world = None
        self.world = World(self.subset.setup, self.subset.inputs(first), colliders)

    def resume(self, first: Inputs, colliders: Colliders, state: Frame, index: int, inputs: Inputs) -> None:
        """Makes its world anew, in the state of that frame. It leaves the colliders out of place."""
        self.world = None
        world = World(self.subset.setup, self.subset.inputs(first), colliders, is_resumed=True)
        world.load(state, index, self.subset.inputs(inputs))
        self.world, self.world_history = world, self.records[index].history if index in self.records else b""

    def reach(self) -> np.ndarray:
        assert self.world
        return self.world.reach()

    def step(self, span: Span, index: int) -> None:
        """The colliders must have been posed for the span. Other groups may step at the same time."""
        world, self.world, began = self.world, None, time.perf_counter()
        assert world
        after = self.subset.inputs(span.after)
        before = after if span.before is span.after else self.subset.inputs(span.before)
        world.take(replace(span, before=before, after=after), index)
        self.world, self.world_history = world, b""  # a world that fails in mid-step is dropped
        self.seconds = time.perf_counter() - began

    def record(self, index: int, pasts: tuple[bytes, ...], cause: bytes, reach: np.ndarray, cache: Cache) -> Record:
        """Notes what its world has just reached."""
        world = self.world
        assert world
        output, is_asleep = cache.put(world.frame), world.is_asleep()
        wants_snapshot = len(pasts) != 1 or is_asleep or self._is_snapshot_due(index, output)
        snapshot = cache.put(world.save()) if wants_snapshot else None
        self.world_history = history = chained(*pasts, cause)
        return self._keep(
            index, Record(history, pasts, cause, reach, output, snapshot, tuple(world.warnings()), is_asleep)
        )

    def sleep_through(self, index: int) -> Record:
        last, self.seconds = self.records[index - 1], 0.0
        history = chained(last.history, last.cause)
        if self.world_history == last.history:
            self.world_history = history
        return self._keep(index, Record(history, (last.history,), *last[2:]))

    def _keep(self, index: int, record: Record) -> Record:
        """What followed from the record that it replaces is dropped."""
        later = index + 1
        while self.records.pop(later, None):
            later += 1
        self.records[index] = record
        return record

    def is_at(self, index: int) -> bool:
        return self.world is not None and self.world_history == self.records[index].history

    def last_state(self, index: int) -> int:
        """The latest frame, up to this one, from which it can go on."""
        while not (self.is_at(index) or self.records[index].snapshot):
            index -= 1
        return index

    def take_snapshot(self, cache: Cache) -> None:
        """Of its world as it stands."""
        for index in sorted(self.records, reverse=True) if self.world else ():
            if self.world and self.is_at(index):
                if not self.records[index].snapshot:
                    self.records[index] = self.records[index]._replace(snapshot=cache.put(self.world.save()))
                return

    def release_world(self, cache: Cache) -> None:
        """Takes a snapshot first, so no state is lost."""
        self.take_snapshot(cache)
        self.world = None

    def _is_snapshot_due(self, index: int, output: Entry) -> bool:
        for frames in range(1, _MOST_SNAPSHOT_FRAMES):
            if snapshot := self.records[index - frames].snapshot:
                return frames >= _SNAPSHOT_FRAMES and _SNAPSHOT_WEIGHT * frames * output.size >= snapshot.size
        return True


def _impacts(subset: Subset) -> list[object]:
    return [(each, each.name) for each in getattr(subset.setup.domains.get("destruction"), "impacts", ())]


def _are_the_same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    if first.keys() != second.keys() or first.keys() & {"rigid", "destruction"}:
        return False
    return all(a is b for name, members in first.items() for a, b in zip(members, second[name], strict=True))
