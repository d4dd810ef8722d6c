"""All that stays fixed during a shot. Imports no solver."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..scene.collider import Collider

# The field in which each domain's setup lists the objects that have a uid.
MEMBERS = {"rigid": "pieces", "water": "ponds", "cloth": "cloths"}


@dataclass(frozen=True)
class Setup:
    """Objects are listed in the order of their uids, which are stored with them: so renaming one changes nothing.

    Each domain's setup is a frozen dataclass of numbers, text, arrays and tuples, so that it can be hashed.
    """

    domains: Mapping[str, Any]  # by the names in DOMAINS
    colliders: tuple[Collider, ...] = ()
    frame_time: float = 1 / 24  # s, unless a frame's inputs give another duration
    first_frame: int = field(default=1, compare=False)  # the number of the frame at time zero, for messages

    def __post_init__(self) -> None:
        """What comes without a uid gets a negative one, and each pond gets its scenery."""
        spare, domains = itertools.count(-1, -1), dict(self.domains)
        members = [each for name, key in MEMBERS.items() if name in domains for each in getattr(domains[name], key)]
        taken = {each.uid for each in (*members, *self.colliders)}
        if 0 in taken:
            unused = (uid for uid in spare if uid not in taken)
            for name in [name for name in MEMBERS if name in domains]:
                domains[name] = replace(
                    domains[name], **{MEMBERS[name]: _with_uids(getattr(domains[name], MEMBERS[name]), unused)}
                )
            object.__setattr__(self, "domains", domains)
            object.__setattr__(self, "colliders", _with_uids(self.colliders, unused))
        if self.colliders and (water := self.domains.get("water")):
            ponds = tuple(pond.among(self.colliders) for pond in water.ponds)
            object.__setattr__(self, "domains", {**self.domains, "water": replace(water, ponds=ponds)})

    def all_colliders(self) -> list[Collider]:
        """With the bed of each pond."""
        return [*self.colliders, *(self.domains["water"].colliders() if "water" in self.domains else ())]


def _with_uids(members: tuple[Any, ...], unused: Iterator[int]) -> tuple[Any, ...]:
    return tuple(each if each.uid else replace(each, uid=next(unused)) for each in members)
