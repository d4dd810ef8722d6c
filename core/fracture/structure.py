"""What a fracture hands to the simulation: chunks, their hierarchy and their bonds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

WORLD = -1  # in place of a bond's second chunk


@dataclass(frozen=True)
class Bonds:
    """One row for each pair of chunks that touch, and one for each chunk that is pinned to the world."""

    chunks: np.ndarray  # (b, 2) int32; the second may be WORLD
    areas: np.ndarray  # (b,) m²
    centroids: np.ndarray  # (b, 3)
    normals: np.ndarray  # (b, 3) unit, out of the first chunk
    spreads: np.ndarray  # (b, 3, 3) m²: the shared faces' second moment of area about the centroid, over their area
    strengths: np.ndarray  # (b,) a factor on the material's strength
    anchored: np.ndarray  # (b,) bool: a pin from an anchor box, which holds the whole chunk and has no real face

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, rows: np.ndarray) -> Bonds:
        return Bonds(*(getattr(self, field.name)[rows] for field in fields(self)))


def join_bonds(parts: Sequence[Bonds]) -> Bonds:
    numbers = [np.empty((0, *shape)) for shape in ((), (3,), (3,), (3, 3), ())]
    none = Bonds(
        np.empty((0, 2), np.int32), numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], np.empty(0, bool)
    )
    return Bonds(*(np.concatenate([getattr(part, field.name) for part in (none, *parts)]) for field in fields(Bonds)))


@dataclass(frozen=True)
class Structure:
    """The leaf chunks of one or more fractured objects, in world space."""

    owners: np.ndarray  # (n,) int32: the object that each chunk was cut from; ascending
    # (n, levels) int32: the chunk's ancestor at each level, coarsest first. The last column is the chunk itself.
    # Within a column no two objects share a number. An object with fewer levels repeats its leaves.
    ancestors: np.ndarray
    volumes: np.ndarray  # (n,) m³
    centres: np.ndarray  # (n, 3) of mass
    inertias: np.ndarray  # (n, 3, 3) about the centre, for a density of 1 kg/m³
    hull_points: np.ndarray  # (p, 3): hull h is the convex hull of hull_points[hull_starts[h] : hull_starts[h + 1]]
    hull_starts: np.ndarray  # (hulls + 1,) int32
    hull_chunks: np.ndarray  # (hulls,) int32, ascending: every chunk has one hull or a few
    bonds: Bonds
    in_anchors: np.ndarray  # (anchors, n) bool

    def hulls(self) -> list[list[np.ndarray]]:
        """The points of each hull of each chunk."""
        by_chunk: list[list[np.ndarray]] = [[] for _ in self.volumes]
        for chunk, points in zip(self.hull_chunks, np.split(self.hull_points, self.hull_starts[1:-1]), strict=False):
            by_chunk[chunk].append(points)
        return by_chunk
