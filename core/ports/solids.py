"""Rigid bodies, as cloth, water and the air meet them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from .bodies import Bodies, Loads, Pieces

if TYPE_CHECKING:
    from ..domain import Span
    from .boats import Boat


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
    def flooding_time(self) -> float: ...
    @property
    def boat(self) -> Boat | None: ...
    @property
    def vertices(self) -> np.ndarray: ...
    @property
    def triangles(self) -> np.ndarray: ...


class Wheels(NamedTuple):
    """A car's, in the rest frame of its chassis."""

    rims: np.ndarray  # (w, 2 x sides, 3): a ring at each side of the tread, anticlockwise from beyond the second
    hubs: np.ndarray  # (w, 3)
    axles: np.ndarray  # (w, 3) unit, to the left
    up: np.ndarray  # (3,)
    pose: np.ndarray  # (w, 3), kept up to date: lift in m, steering and spin in rad

    def points(self, pose: np.ndarray) -> np.ndarray:
        """(n, 3): the rims in that pose."""
        steering, rolling = Rotation.from_rotvec(self.up * pose[:, 1:2]), Rotation.from_rotvec(self.axles * pose[:, 2:])
        rotation, hubs = (steering * rolling).as_matrix(), self.hubs[:, None]
        points = (self.rims - hubs) @ rotation.swapaxes(1, 2) + hubs + self.up * pose[:, :1, None]
        return np.asarray(points).reshape(-1, 3)

    def triangles(self) -> np.ndarray:
        """(t, 3) of `points`, anticlockwise from outside."""
        count, size = self.rims.shape[:2]
        here = np.arange(sides := size // 2)
        beside, fan = (here + 1) % sides, here[1:-1]
        tread = [np.c_[here, beside, beside + sides], np.c_[here, beside + sides, here + sides]]
        faces = np.concatenate([*tread, np.c_[0 * fan, fan + 1, fan], np.c_[0 * fan, fan, fan + 1] + sides])
        return np.concatenate([faces + size * wheel for wheel in range(count)])


class Solids(Protocol):
    """In each tick the solids move first, after calling `before_tick`. Water and cloth then step against them."""

    bodies: Bodies
    pieces: Pieces
    loads: Loads
    gravity: np.ndarray  # (3,) m/s²
    solids: Sequence[Solid]  # one for each piece
    first_bodies: np.ndarray  # (pieces,) the body of each at time zero
    is_concave: np.ndarray  # (pieces,) bool
    wheels: Mapping[int, Wheels]  # by a chassis's piece
    before_tick: list[Callable[[Span], None]]  # these add to `loads`
    # Call these with the (k,) bodies, (k, 3) points and (k, 3) impulses of all pushes, whether they move a body or not.
    on_push: list[Callable[[np.ndarray, np.ndarray, np.ndarray], None]]
    is_gone: np.ndarray  # (pieces,) bool: taken out of the shot

    def wake(self, bodies: np.ndarray | int) -> None: ...
