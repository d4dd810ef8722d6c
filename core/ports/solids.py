"""Rigid bodies, as cloth, water and the air meet them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np

from .bodies import Bodies, Loads, Pieces

if TYPE_CHECKING:
    from ..domain import Span


class Solid(Protocol):
    """A piece as it was modelled, in its own frame."""

    @property
    def name(self) -> str: ...
    @property
    def uid(self) -> int: ...
    @property
    def ignore(self) -> tuple[int, ...]: ...
    @property
    def gravity_scale(self) -> float: ...
    @property
    def air_drag(self) -> float: ...
    @property
    def vertices(self) -> np.ndarray: ...
    @property
    def triangles(self) -> np.ndarray: ...


class Solids(Protocol):
    """In each tick the solids move first, after calling `before_tick`. Water and cloth then step against them."""

    bodies: Bodies
    pieces: Pieces
    loads: Loads
    gravity: np.ndarray  # (3,) m/s²
    solids: Sequence[Solid]  # one for each piece
    first_bodies: np.ndarray  # (pieces,) the body of each at time zero
    is_concave: np.ndarray  # (pieces,) bool
    wheels: Mapping[int, Sequence[np.ndarray]]  # by a chassis's piece: points on each wheel's rims, in the rest frame
    before_tick: list[Callable[[Span], None]]  # these add to `loads`

    def wake(self, bodies: np.ndarray | int) -> None: ...
