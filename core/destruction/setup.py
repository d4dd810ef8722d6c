"""What describes structures to the solver. Pieces go by their numbers in the rigid domain."""

from __future__ import annotations

from collections.abc import Mapping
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
    uid: int = 0
    strength: float = 1.0  # scales what its bonds bear
    scatter: float = 0.0  # at random, a bond is stronger than its material by up to this fraction
    seed: int = 0
    grain: tuple[float, float, float] = (0.0, 0.0, 1.0)  # unit
    speed_limit: float = 0.0  # m/s; 0 is none
    # What each chunk's pins go with, or -1: a piece of the same body; or a row of `Direction.anchors`. Other pins go
    # with the collider that they stand on.
    carriers: np.ndarray | None = None  # (n,)
    anchors: np.ndarray | None = None  # (n,)


@dataclass(frozen=True)
class Impact:
    """A blast that the artist has placed, or a region that weakens what it passes through."""

    name: str = field(compare=False)
    time: float  # s from time zero
    centre: tuple[float, float, float]  # m
    damage: float = 2.0  # 1 breaks a sound bond
    radius_min: float = 0.5  # m: full damage within it
    radius_max: float = 1.0  # m: none from here on
    falloff: float = 1.0  # the exponent between the two
    push: float = 5.0  # m/s, outward
    weakens: bool = False  # if so it acts from its time on, without damage or push
    remaining: float = 0.0  # the fraction of the strength that it then leaves


@dataclass(frozen=True)
class Direction:
    """What is animated of one breakable, at one frame. Chunks go by their places in its `pieces`."""

    strength: float = 1.0
    released: tuple[int, ...] = ()  # their anchors have let go
    removed: tuple[int, ...] = ()
    anchors: np.ndarray = field(default_factory=lambda: np.empty((0, 4, 4)))  # each one's motion since time zero

    def is_like(self, other: Direction) -> bool:
        is_same = (self.strength, self.released, self.removed) == (other.strength, other.released, other.removed)
        return is_same and np.array_equal(self.anchors, other.anchors)


@dataclass(frozen=True)
class DestructionInputs:
    """Under `Inputs.domains["destruction"]`."""

    centres: np.ndarray | None = None  # (impacts, 3), if any is animated
    directions: Mapping[int, Direction] = field(default_factory=dict)  # by a breakable's uid


@dataclass(frozen=True)
class DestructionSetup:
    """Goes with every rigid setup, since plain bodies make events too.

    The output has the frame's events (see `events.py`) and, for each bond, `health` and `stress` as uint8: 255 is
    a sound bond, and one at its limit. `bars` is true for a broken bond whose steel still holds.
    """

    breakables: tuple[Breakable, ...] = ()
    bonds: Bonds = field(default_factory=lambda: join_bonds([]))  # an anchor's pins yield to impacts alone
    impacts: tuple[Impact, ...] = ()
    materials: np.ndarray | None = None  # (pieces,) places in `events.MATERIALS`, for pieces outside any structure


def bond_strengths(bonds: Bonds, of_pieces: np.ndarray) -> np.ndarray:
    """Between two objects the weaker one counts. An anchor also holds chunks that have no strength."""
    scale = of_pieces[np.where(bonds.chunks >= 0, bonds.chunks, bonds.chunks[:, :1])].min(axis=1)
    return np.asarray(bonds.strengths * np.where(bonds.anchored & (scale == 0), 1, scale))
