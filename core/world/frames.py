"""The frames of the whole shot, put together from those of its groups as they are asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from ..domain import Arrays
from ..events import Events, frame_events, join_events
from ..scene.fields import ForceFields
from ..vehicle.setup import WHEEL_OUTPUTS
from .cache import Cache
from .group import Group, Record

WholeFrame: TypeAlias = Mapping[str, Mapping[str, np.ndarray]]  # by domain, as each setup describes its output

_ROWS = {
    "joint_broken": "joints",
    "health": "bonds",
    "stress": "bonds",
    "bars": "bonds",
    **dict.fromkeys(WHEEL_OUTPUTS, "wheels"),
}


class Partition:
    """The groups that the shot consists of, for as long as none of them meet."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self.groups = tuple(groups)

    @cached_property
    def domains(self) -> dict[str, list[int]]:
        """The numbers of the groups that have each domain."""
        found: dict[str, list[int]] = {}
        for number, group in enumerate(self.groups):
            for name in group.subset.setup.domains:
                found.setdefault(name, []).append(number)
        return found

    @cached_property
    def surfaces(self) -> dict[tuple[str, str], tuple[int, int]]:
        """By the domain and number of each cloth or pond: its group, and its number there."""
        return {
            (domain, str(whole)): (number, own)
            for number, group in enumerate(self.groups)
            for domain in ("water", "cloth")
            for own, whole in enumerate(group.subset.rows[domain].tolist())
        }


class Step(NamedTuple):
    """One frame of every group."""

    partition: Partition
    records: Sequence[Record]
    time: float  # s from time zero
    gravity: np.ndarray  # m/s². It and the fields are kept for debris and dust
    fields: ForceFields


class Frames:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.steps: list[Step] = []

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int) -> WholeFrame:
        if not 0 <= index < len(self.steps):
            raise IndexError(index)
        return _Frame(self.steps[index], self.cache)

    def times(self) -> np.ndarray:
        """Of each frame, in s from time zero."""
        return np.array([step.time for step in self.steps])


class _Frame(WholeFrame):
    def __init__(self, step: Step, cache: Cache) -> None:
        self._step, self._cache = step, cache
        self._made: dict[str, Mapping[str, np.ndarray]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._step.partition.domains)

    def __len__(self) -> int:
        return len(self._step.partition.domains)

    def __getitem__(self, domain: str) -> Mapping[str, np.ndarray]:
        if domain not in self._made:
            numbers = self._step.partition.domains[domain]
            if len(numbers) == 1:
                self._made[domain] = self.part(domain, numbers[0])
            elif domain in ("water", "cloth"):
                self._made[domain] = _Surfaces(self, self._step.partition, domain)
            else:
                self._made[domain] = self._scattered(domain, numbers)
            if domain == "destruction":
                self._made[domain] = {**self._made[domain], **_in_order(frame_events(self._made)).to_arrays()}
        return self._made[domain]

    def part(self, domain: str, number: int) -> Arrays:
        return self._cache.get(self._step.records[number].output)[domain]

    def _scattered(self, domain: str, numbers: list[int]) -> Arrays:
        parts = [(self._step.partition.groups[number].subset.rows, self.part(domain, number)) for number in numbers]
        whole = self._events(parts).to_arrays() if domain == "destruction" else {}
        for name in {name for _, arrays in parts for name in arrays} - whole.keys():
            found = [(rows[_ROWS.get(name, domain)], arrays[name]) for rows, arrays in parts if name in arrays]
            places, values = (np.concatenate(each) for each in zip(*found, strict=True))
            whole[name] = np.empty_like(values)
            whole[name][places] = values
        return whole

    @staticmethod
    def _events(parts: list[tuple[dict[str, np.ndarray], Arrays]]) -> Events:
        renumbered = []
        for rows, arrays in parts:
            events = frame_events({"destruction": arrays})
            pieces = np.where(events.pieces < 0, events.pieces, rows["rigid"][events.pieces])
            renumbered.append(events._replace(pieces=pieces.astype(np.int32)))
        return join_events(renumbered)


class _Surfaces(Mapping[str, np.ndarray]):
    """Arrays named `<what>/<number>`. A group that sleeps gives the very same ones in each frame."""

    def __init__(self, frame: _Frame, partition: Partition, domain: str) -> None:
        self._frame, self._partition, self._domain = frame, partition, domain

    def __getitem__(self, name: str) -> np.ndarray:
        what, _, whole = name.rpartition("/")
        number, own = self._partition.surfaces[self._domain, whole]
        return self._frame.part(self._domain, number)[f"{what}/{own}"]

    def __iter__(self) -> Iterator[str]:
        for number in self._partition.domains[self._domain]:
            rows = self._partition.groups[number].subset.rows[self._domain]
            for what, _, own in (name.rpartition("/") for name in self._frame.part(self._domain, number)):
                yield f"{what}/{rows[int(own)]}"

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _in_order(events: Events) -> Events:
    """An order that does not depend on how the solids are grouped."""
    return events.where(np.lexsort((events.pieces[:, 1], events.pieces[:, 0], events.kind, events.time)))
