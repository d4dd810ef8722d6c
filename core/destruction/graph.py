"""The connectivity graph as kernels see it: pieces, the bonds between them, and what is left of those."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..events import MATERIALS
from ..fracture.structure import WORLD
from ..geometry.runs import starts_of
from ..ports.bodies import Pieces
from .setup import DestructionSetup

# A collision cracks a solid into lumps well beyond the zone that it shatters. Where the artist has made no hierarchy,
# chunks are grouped at random: (chunks in a lump, how much more readily the faces between such lumps crack).
_LUMPS = ((7, 2.0), (40, 4.0))


class Graph(NamedTuple):
    """Never changes. Places are those at time zero, so they hold in the frame of any body."""

    centre: np.ndarray  # (n, 3) m, of each piece
    mass: np.ndarray  # (n,) kg
    volume: np.ndarray  # (n,) m³
    inertia: np.ndarray  # (n, 3, 3) kg m²
    toughness: np.ndarray  # (n,) J/kg
    link_starts: np.ndarray  # (n + 1,) int32: where each piece's bonds begin in `links`
    links: np.ndarray  # int32

    ends: np.ndarray  # (b, 2) int32; the second may be WORLD
    face_centre: np.ndarray  # (b, 3) m
    normal: np.ndarray  # (b, 3)
    area: np.ndarray  # (b,) m²
    spread: np.ndarray  # (b, 3, 3) m²
    span: np.ndarray  # (b,) m: the length of material that the bond stands for
    limits: np.ndarray  # (b, 3) Pa: compression, tension, shear
    sound_health: np.ndarray  # (b,) its strength, and that much again for each level down the hierarchy
    brittleness: np.ndarray  # (b,) scales the damage from collisions; 0 for an anchor
    strength: np.ndarray  # (b,)
    seam: np.ndarray  # (b,) int32: the bonds between the same two sibling chunks take a blow as one
    seam_starts: np.ndarray  # (seams + 1,) int32: where each begins in `seam_bonds`
    seam_bonds: np.ndarray  # (b,) int32


def build_graph(setup: DestructionSetup, pieces: Pieces) -> Graph:
    bonds, centre, count = setup.bonds, pieces.centre, len(pieces.mass)
    ends = np.ascontiguousarray(bonds.chunks, np.int32)
    pinned = ends[:, 1] == WORLD
    first, second = ends[:, 0], np.where(pinned, ends[:, 0], ends[:, 1])
    normal, area = np.array(bonds.normals, float), np.maximum(bonds.areas, 1e-12, dtype=float)
    strength = np.array(bonds.strengths, float)
    anchors = bonds.anchored

    properties = np.zeros((count, 4))
    for breakable in setup.breakables:
        material = breakable.material
        properties[breakable.pieces] = material.compression, material.tension, material.shear, material.toughness
    limits = np.minimum(properties[first, :3], properties[second, :3]) * strength[:, None]

    ancestors, depth = _ancestors(setup, count)
    level = np.where(pinned, 0, (ancestors[first] != ancestors[second]).argmax(axis=1))
    siblings = np.sort([ancestors[first, level], ancestors[second, level]], axis=0).astype(np.int64)
    seam_keys = np.where(pinned, -1 - np.arange(len(ends)), (siblings[0] * count + siblings[1]) * 8 + level)
    seam = np.unique(seam_keys, return_inverse=True)[1]

    far_end = np.where(pinned[:, None], bonds.centroids, centre[second])
    square = (np.eye(3) - normal[:, :, None] * normal[:, None, :]) * (area / 12)[:, None, None]
    owners = np.concatenate([first, second[~pinned]])
    links = np.concatenate([np.arange(len(ends)), np.flatnonzero(~pinned)])
    brittleness = _brittleness(setup, centre, first, second)
    return Graph(
        centre=centre,
        mass=pieces.mass,
        volume=pieces.volume,
        inertia=pieces.inertia,
        toughness=properties[:, 3].copy(),
        link_starts=starts_of(np.bincount(owners, minlength=count)),
        links=links[np.argsort(owners, kind="stable")].astype(np.int32),
        ends=ends,
        face_centre=np.array(bonds.centroids, float),
        normal=normal,
        area=area,
        spread=bonds.spreads + 1e-4 * square,  # no face is a mere line
        span=np.maximum(np.linalg.norm(far_end - centre[first], axis=1), 0.1 * np.sqrt(area)),
        limits=np.where(anchors[:, None], np.inf, np.maximum(limits, 1e-3)),
        sound_health=strength * (1 + level),
        brittleness=np.where(anchors, 0.0, np.where(depth[first] == 1, brittleness, 1.0)),
        strength=strength,
        seam=seam.astype(np.int32),
        seam_starts=starts_of(np.bincount(seam)),
        seam_bonds=np.argsort(seam, kind="stable").astype(np.int32),
    )


def piece_materials(setup: DestructionSetup, count: int) -> np.ndarray:
    """Each piece's place in `MATERIALS`."""
    materials = np.zeros(count, np.int8) if setup.materials is None else setup.materials.astype(np.int8)
    for breakable in setup.breakables:
        materials[breakable.pieces] = MATERIALS.index(breakable.material.kind)
    return materials


def _ancestors(setup: DestructionSetup, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Names each larger chunk after its first piece. Also returns the number of levels in each piece's structure."""
    tables = [(each.pieces, each.ancestors) for each in setup.breakables if each.ancestors is not None]
    levels = 1 + max((table.shape[1] for _, table in tables), default=0)
    ancestors, depth = np.repeat(np.arange(count, dtype=np.int32)[:, None], levels, axis=1), np.ones(count, int)
    for pieces, table in tables:
        for level, chunks in enumerate(table.T):
            _, firsts, which = np.unique(chunks, return_index=True, return_inverse=True)
            ancestors[pieces, level] = pieces[firsts[which]]
            depth[pieces] += len(firsts) < len(pieces)
    return ancestors, depth


def _brittleness(setup: DestructionSetup, centre: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    brittleness = np.ones(len(first))
    for size, factor in _LUMPS:
        lump = np.zeros(len(centre), int)
        for breakable in setup.breakables:
            pieces = breakable.pieces
            seeds = np.random.default_rng(size).permutation(pieces)[: max(1, round(len(pieces) / size))]
            lump[pieces] = seeds[cKDTree(centre[seeds]).query(centre[pieces])[1]]
        brittleness[lump[first] != lump[second]] = factor
    return brittleness
