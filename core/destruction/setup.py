"""What describes structures to the solver. Pieces go by their numbers in the rigid domain."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..fracture.structure import Bonds, join_bonds
from .settings import Material


@dataclass(frozen=True)
class Breakable:
    """The chunks of one fractured object."""

    name: str = field(compare=False)
    pieces: np.ndarray  # (n,)
    material: Material = Material()
    ancestors: np.ndarray | None = None  # (n, levels - 1): the larger chunks that each is part of, largest first


@dataclass(frozen=True)
class Impact:
    """A blast that the artist has placed."""

    name: str = field(compare=False)
    time: float  # s from time zero
    centre: tuple[float, float, float]  # m
    damage: float = 2.0  # 1 breaks a sound bond
    radius_min: float = 0.5  # m: full damage within it
    radius_max: float = 1.0  # m: none from here on
    falloff: float = 1.0  # the exponent between the two
    push: float = 5.0  # m/s, outward


@dataclass(frozen=True)
class DestructionSetup:
    """Goes with every rigid setup, since plain bodies make events too.

    `Inputs.domains["destruction"]` may hold the centres of the impacts, (k, 3), for those that are animated.
    The output has the frame's events (see `events.py`) and, for each bond, `health` and `stress` as uint8: 255 is
    a sound bond, and one at its limit.
    """

    breakables: tuple[Breakable, ...] = ()
    bonds: Bonds = field(default_factory=lambda: join_bonds([]))  # an anchor's pins yield to impacts alone
    impacts: tuple[Impact, ...] = ()
    materials: np.ndarray | None = None  # (pieces,) places in `events.MATERIALS`, for pieces outside any structure
