"""What the world asks of a domain, and what it hands to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from .scene.fields import ForceFields, force_fields
from .scene.ticks import ticks_in
from .scene.trajectory import Trajectory

if TYPE_CHECKING:
    from .ports.solids import Solids
    from .scene.colliders import Colliders

Arrays: TypeAlias = dict[str, np.ndarray]  # numbers only: this is what goes into caches and checkpoints
Frame: TypeAlias = dict[str, Arrays]  # each domain's output

# Domains start and step in this order.
DOMAINS = ("rigid", "destruction", "vehicle", "water", "cloth")


@dataclass(frozen=True)
class Inputs:
    """All that the artist can animate, at one frame."""

    gravity: np.ndarray = field(default_factory=lambda: np.array([0.0, 0.0, -9.81]))  # m/s²
    fields: ForceFields = field(default_factory=force_fields)
    colliders: tuple[Trajectory, ...] = ()  # of each collider that moves, in the setup's order
    domains: Mapping[str, Any] = field(default_factory=dict)  # each domain's own: pins, vortices, pedals
    duration: float | None = None  # s simulated since the frame before, if not the setup's `frame_time`


@dataclass(frozen=True)
class Span:
    """A frame, or a part of one."""

    time: float  # s from time zero to its beginning
    duration: float  # s
    first: float  # the fraction of the frame, 0 to 1, at which it begins
    last: float  # and at which it ends
    before: Inputs  # at the frame's beginning
    after: Inputs  # at the frame's end

    def split(self) -> list[Span]:
        """Into ticks."""
        return self.parts(ticks_in(self.duration))

    def parts(self, count: int) -> list[Span]:
        fractions = [self.first + (self.last - self.first) * part / count for part in range(count)] + [self.last]
        duration = self.duration / count
        return [
            Span(self.time + part * duration, duration, fractions[part], fractions[part + 1], self.before, self.after)
            for part in range(count)
        ]

    def since(self, first: float) -> Span:
        """From an earlier fraction of the same frame to this span's end."""
        earlier = self.duration * (self.first - first) / (self.last - self.first)
        return replace(self, time=self.time - earlier, duration=self.duration + earlier, first=first)


@dataclass(frozen=True)
class Surroundings:
    """What a domain starts in."""

    frame_time: float  # s, at a time scale of 1. Frames may be shorter or longer
    inputs: Inputs  # at time zero
    colliders: Colliders  # the world moves them before each frame
    domains: Mapping[str, Any]  # those started earlier: vehicles and destruction build on "rigid"
    media: list[Any] = field(default_factory=list)  # water adds each pond, for the domains that start later

    @property
    def solids(self) -> Solids | None:
        return self.domains.get("rigid")


class Domain(Protocol):
    """`core/<name>/domain.py` has it as `<Name>Domain(setup, surroundings)`.

    Within a domain, what never touches does not change a bit of each other's motion. So the same object moves alike
    in any group that holds all that it touches.
    """

    def step(self, span: Span) -> None:
        """Advances over the span, in as many substeps as that takes. Raises `DivergedError` if it cannot."""

    def output(self) -> Arrays:
        """Copies of what is shown of the present. Called once at time zero, and once after each frame."""

    def warnings(self) -> list[str]:
        """What the artist should know of the run so far, each naming its object."""

    def reach(self) -> np.ndarray:
        """(n, 2, 3) boxes, in m. Nothing outside them had a part in the last frame, or at time zero in the start."""

    def is_asleep(self) -> bool:
        """Whether a frame can be left out, with the same bits, if no input changes and nothing moves in its reach."""

    def save(self) -> Arrays:
        """Copies of all that changes. A fresh start that loads them goes on with the same bits."""

    def load(self, state: Arrays) -> None: ...
