"""What describes cloth to the solver."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ..geometry.edges import edge_keys, ends_of_keys, half_edges
from ..scene.trajectory import Trajectory
from ..soft.settings import SoftSettings
from .settings import ClothSettings

HELD = 0.999  # from this weight on a pin is exact


@dataclass(frozen=True)
class Paint:
    """(n,) weights from 0 to 1, or None where nothing is painted."""

    stiffness: np.ndarray | None = None  # how much of `stiffening` applies
    bending: np.ndarray | None = None  # of `bending_factor`
    mass: np.ndarray | None = None  # of `mass_factor`
    friction: np.ndarray | None = None  # of `painted_friction`
    shrink: np.ndarray | None = None  # of `shrink`; by default all
    distance: np.ndarray | None = None  # of `max_distance`; by default all
    no_contact: np.ndarray | None = None  # faces with over a half at every corner touch nothing

    def layers(self) -> dict[str, np.ndarray]:
        return {name: weights for name, weights in vars(self).items() if weights is not None}


@dataclass(frozen=True)
class Filling:
    """The lattice of a soft body. Its cloth has the vertices of its skin first, and then the nodes."""

    hexahedra: np.ndarray  # (c, 8) nodes, with z changing fastest
    moments: np.ndarray  # (c, 2, 3): the mean and the variance of the material's coordinates, which go from -1 to 1
    stiffness: np.ndarray  # (c,) m³: the material in each, times what is painted on it
    homes: np.ndarray  # (s, 8) the nodes around each vertex of the skin
    weights: np.ndarray  # (s, 8)
    mass: np.ndarray  # (n,) kg
    part: np.ndarray  # (n,) which connected part each vertex is of
    cell: float  # m
    rate: float  # substeps a second that keep it stable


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
    paint: Paint = Paint()
    tearable: np.ndarray | None = None  # (e,) bool: the edges that may tear; by default all
    carriers: np.ndarray | None = None  # (n, k) the numbers of the rigid pieces that each pin rides on, or -1
    shares: np.ndarray | None = None  # (n, k) of each in a pin's motion, the largest first; only needed if k > 1
    leaders: tuple[int, ...] = ()  # the uids of pieces whose bodies move it, and which it cannot move
    uid: int = 0  # of its object
    ignore: tuple[int, ...] = ()  # the uids of what it passes through
    is_inflated: bool = False  # whether its pressure has keys
    # (n,) each vertex's row in `ClothInputs.pin_targets`, or -1. By default those with a pin weight, in order.
    guides: np.ndarray | None = None
    # (k, p, 3) m: `pin_targets` on the way from the rig's rest pose. If given, `positions` are in that rest pose.
    approach: np.ndarray | None = None
    has_animated_pins: bool = False  # whether the inputs have pin weights
    rest: np.ndarray | None = None  # (n, 3) m: the shape in which it is unstrained, if that is not `positions`
    pattern: np.ndarray | None = None  # (t, 3, 2) m: each triangle in its flat panel, whose Y is the warp
    folds: np.ndarray | None = None  # (k, 2) the edges that keep `fold_angle`
    soft: SoftSettings | None = None  # if it is a soft body
    axes: np.ndarray | None = None  # (3, 3) unit rows, along which its lattice lies
    # These two are made by `soft/building.py`.
    filling: Filling | None = None
    pin_mix: tuple[np.ndarray, np.ndarray] | None = None  # (p, 3) rows of the inputs' targets, and their weights

    @property
    def cut(self) -> np.ndarray:
        return np.asarray(self.positions if self.rest is None else self.rest, float)

    def guide_rows(self) -> np.ndarray:
        is_pinned = self.pin_weights > 0
        return np.where(is_pinned, np.cumsum(is_pinned) - 1, -1) if self.guides is None else self.guides

    def pin_carriers(self) -> tuple[np.ndarray, np.ndarray]:
        """With their shares, for each vertex that has a guide, in order."""
        is_guided = self.guide_rows() >= 0
        pieces = np.full((is_guided.sum(), 1), -1) if self.carriers is None else self.carriers[is_guided]
        return pieces, np.ones(pieces.shape) if self.shares is None else self.shares[is_guided]

    def all_paint(self) -> np.ndarray:
        """(n, k): every weight that varies over it, and whether each vertex is held."""
        return np.stack([self.pin_weights >= HELD, self.pin_weights, *self.paint.layers().values()], 1, dtype=float)

    def of_vertices(self, kept: np.ndarray, merged_into: np.ndarray) -> Cloth:
        """With only these vertices. `merged_into` has the new number of each that lives on in one, else -1.

        Its faces are still to be replaced.
        """
        # A pin is not lost to a seam: the vertex that it was sewn to takes it over.
        pinned, weights = kept.copy(), self.pin_weights
        stronger = np.flatnonzero((merged_into >= 0) & (weights > weights[kept[merged_into]]))
        stronger = stronger[np.argsort(weights[stronger], kind="stable")]
        pinned[merged_into[stronger]] = stronger
        return replace(
            self,
            positions=self.positions[kept],
            pin_weights=weights[pinned],
            guides=self.guide_rows()[pinned],
            carriers=None if self.carriers is None else self.carriers[pinned],
            shares=None if self.shares is None else self.shares[pinned],
            paint=Paint(**{name: weights[kept] for name, weights in self.paint.layers().items()}),
            rest=None if self.rest is None else self.rest[kept],
        )

    def with_triangles(self, triangles: np.ndarray, faces: np.ndarray, loose: np.ndarray) -> Cloth:
        """Two triangles of the same face are a quad."""
        edges = np.stack(ends_of_keys(np.unique(edge_keys(*half_edges(triangles).T))), axis=1)
        return replace(
            self,
            edges=np.concatenate([edges, loose]),
            corners=triangles.ravel(),
            face_starts=np.arange(0, triangles.size + 1, 3),
            triangles=triangles,
            triangle_faces=np.unique(faces, return_inverse=True)[1],
        )


@dataclass(frozen=True)
class ClothInputs:
    """One for each cloth, in a tuple, under `Inputs.domains["cloth"]`. Without it pins stay where they began."""

    pin_targets: np.ndarray  # (p, 3) m: where the vertices are animated to: see `Cloth.guides`
    # Animated settings. None leaves the setting as it is.
    pin_strength: float | None = None
    pressure: float | None = None
    shrink: float | None = None
    pin_trajectory: Trajectory | None = None  # of points, if the targets jump or do not come in straight lines
    pin_weights: np.ndarray | None = None  # (p,)
    material: tuple[float, ...] | None = None  # the settings that `KEYED_MATERIAL` names


@dataclass(frozen=True)
class ClothSetup:
    """The output has `positions/<number of the cloth>`: (n, 3) float32, and `tailoring/<number>`: a `Tailoring`.

    In a frame that needs keys between itself and the last, it has `subframes/<number>`, the (k,) fractions of the way
    at which they lie, and `between/<number>`, their (k, n, 3) positions.

    A cloth that can tear also has `corners/<number>`, the (c, 3) position of each face corner, and `torn/<number>`,
    (e,) bool. A vertex on a tear has one position for each side.
    """

    cloths: tuple[Cloth, ...]
