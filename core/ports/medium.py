"""What things move through: the air, or a pond."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np


class Samples(NamedTuple):
    """One row for each point."""

    depth: np.ndarray  # (n,) m below the surface; negative above it
    cover: np.ndarray  # (n,) 1 where the medium lies over or under the point, falling to 0 at its border
    velocity: np.ndarray  # (n, 3) m/s


class Medium(Protocol):
    density: float  # kg/m³

    def sample(self, points: np.ndarray) -> Samples:
        """At (n, 3) points in world space. It changes nothing."""

    def push(self, points: np.ndarray, impulses: np.ndarray) -> None:
        """Takes (n, 3) impulses in N s."""


class Identified(Protocol):
    @property
    def uid(self) -> int: ...
    @property
    def ignore(self) -> tuple[int, ...]: ...


def meet(first: Identified, second: Identified) -> bool:
    """Whether neither ignores the other."""
    return first.uid not in second.ignore and second.uid not in first.ignore


class Liquid(Medium, Identified, Protocol):
    """A pond, in `Surroundings.media`. While nothing is in it, it lags behind by up to a frame."""

    resolution: float  # m: the smallest detail of its surface

    def box(self) -> np.ndarray:
        """(2, 3) m, from its bed to well above its crests."""

    def catch_up(self) -> None:
        """Brings it to the end of the present tick. That changes its bits, so only what touches it may ask."""
