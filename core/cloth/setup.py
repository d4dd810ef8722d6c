"""What describes cloth to the solver."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..scene.trajectory import Trajectory
from .settings import ClothSettings


@dataclass(frozen=True)
class Cloth:
    name: str = field(compare=False)
    positions: np.ndarray  # (n, 3) m, at time zero
    edges: np.ndarray  # (e, 2) every edge, loose ones too
    corners: np.ndarray  # (c,) the vertices of each face in turn
    face_starts: np.ndarray  # (f + 1,) where each face begins in `corners`
    triangles: np.ndarray  # (t, 3) the faces as Blender splits and renders them
    triangle_faces: np.ndarray  # (t,)
    pin_weights: np.ndarray  # (n,) 0 is free, 1 is held
    settings: ClothSettings = ClothSettings()
    stiffness_weights: np.ndarray | None = None  # (n,) 0 to 1: how much of `settings.stiffening` applies
    tearable: np.ndarray | None = None  # (e,) bool: the edges that may tear; by default all
    carrier: int = -1  # the number of the rigid piece that the pins ride on
    uid: int = 0  # of its object
    ignore: tuple[int, ...] = ()  # the uids of what it passes through


@dataclass(frozen=True)
class ClothInputs:
    """One for each cloth, in a tuple, under `Inputs.domains["cloth"]`. Without it pins stay where they began."""

    pin_targets: np.ndarray  # (p, 3) m: where the vertices with a pin weight above 0 are animated to, in vertex order
    # Animated settings. None leaves the setting as it is.
    pin_strength: float | None = None
    pressure: float | None = None
    shrink: float | None = None
    pin_trajectory: Trajectory | None = None  # of points, if the targets jump or do not come in straight lines


@dataclass(frozen=True)
class ClothSetup:
    """The output has `positions/<number of the cloth>`: (n, 3) float32.

    A cloth that can tear also has `corners/<number>`, the (c, 3) position of each face corner, and `torn/<number>`,
    (e,) bool. A vertex on a tear has one position for each side.
    """

    cloths: tuple[Cloth, ...]
