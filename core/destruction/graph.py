"""The connectivity graph as kernels see it: pieces, and the bonds between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..events import MATERIALS
from ..fracture.structure import WORLD
from ..geometry.runs import starts_of
from ..ports.bodies import Pieces
from .settings import SOLID_STEEL
from .setup import Breakable, DestructionSetup

_SHEAR_OF_STEEL = 3**-0.5  # of its yield strength, by von Mises


class Graph(NamedTuple):
    """Never changes. Places are those at time zero, so they hold in the frame of any body."""

    centre: np.ndarray  # (n, 3) m, of each piece
    mass: np.ndarray  # (n,) kg
    volume: np.ndarray  # (n,) m³
    inertia: np.ndarray  # (n, 3, 3) kg m²
    toughness: np.ndarray  # (n,) J/kg; 0 outside a structure
    modulus: np.ndarray  # (n,) Pa
    crushing: np.ndarray  # (n,) Pa
    link_starts: np.ndarray  # (n + 1,) int32: where each piece's bonds begin in `links`
    links: np.ndarray  # int32

    ends: np.ndarray  # (b, 2) int32; the second may be WORLD
    face_centre: np.ndarray  # (b, 3) m
    normal: np.ndarray  # (b, 3)
    area: np.ndarray  # (b,) m²
    second_moment: np.ndarray  # (b, 3, 3) m²: of its area, over that area
    span: np.ndarray  # (b,) m: the length of material that the bond stands for
    stiffness: np.ndarray  # (b,) Pa/m
    # At a strength of 1:
    limits: np.ndarray  # (b, 3) Pa: compression, tension, shear. They are infinite for an anchor
    steel: np.ndarray  # (b,) Pa: the force that its bars bear, over its area
    energy: np.ndarray  # (b,) J: the work of breaking it
    depth: np.ndarray  # (b,) 1 between the largest chunks, and 1 more for each level down the hierarchy
    is_ductile: np.ndarray  # (b,) bool: solid steel
    seam: np.ndarray  # (b,) int32: the bonds between the same two sibling chunks take a blow as one
    seam_starts: np.ndarray  # (seams + 1,) int32: where each begins in `seam_bonds`
    seam_bonds: np.ndarray  # (b,) int32


def by_piece(setup: DestructionSetup, count: int, value: Callable[[Breakable], Any], other: Any = 0.0) -> np.ndarray:
    """`other` is for the pieces outside any structure."""
    values = np.full((count, *np.shape(other)), other)
    for breakable in setup.breakables:
        values[breakable.pieces] = value(breakable)
    return values


def build_graph(setup: DestructionSetup, pieces: Pieces) -> Graph:
    bonds, centre, count = setup.bonds, pieces.centre, len(pieces.mass)
    ends = np.ascontiguousarray(bonds.chunks, np.int32)
    pinned = ends[:, 1] == WORLD
    first, second = ends[:, 0], np.where(pinned, ends[:, 0], ends[:, 1])
    normal, area = np.array(bonds.normals, float), np.maximum(bonds.areas, 1e-12, dtype=float)
    far_end = np.where(pinned[:, None], bonds.centroids, centre[second])
    span = np.maximum(np.linalg.norm(far_end - centre[first], axis=1), 0.1 * np.sqrt(area))

    def of(name: str) -> np.ndarray:
        return by_piece(setup, count, lambda each: getattr(each.material, name))

    fraction, modulus, toughness = of("reinforcement"), of("stiffness"), of("toughness")
    steel = fraction * of("steel_strength")
    plain = np.stack([of("compression"), of("tension"), of("shear"), toughness * pieces.mass / pieces.volume], axis=1)
    plain[:, :3] *= 1 - fraction[:, None]
    grain, across = by_piece(setup, count, lambda each: each.grain, np.zeros(3)), of("cross_grain")
    sides = (_with_grain(plain[end], np.einsum("ij,ij->i", normal, grain[end]), across[end]) for end in (first, second))
    values, bars = np.minimum(*sides) * _scatter(setup, first)[:, None], np.minimum(steel[first], steel[second])
    limits = values[:, :3] + bars[:, None] * (1, 0, _SHEAR_OF_STEEL)

    ancestors = _ancestors(setup, count)
    level = np.where(pinned, 0, (ancestors[first] != ancestors[second]).argmax(axis=1))
    siblings = np.sort([ancestors[first, level], ancestors[second, level]], axis=0).astype(np.int64)
    seam_keys = np.where(pinned, -1 - np.arange(len(ends)), (siblings[0] * count + siblings[1]) * 8 + level)
    seam = np.unique(seam_keys, return_inverse=True)[1]

    square = (np.eye(3) - normal[:, :, None] * normal[:, None, :]) * (area / 12)[:, None, None]
    owners = np.concatenate([first, second[~pinned]])
    links = np.concatenate([np.arange(len(ends)), np.flatnonzero(~pinned)])
    return Graph(
        centre=centre,
        mass=pieces.mass,
        volume=pieces.volume,
        inertia=pieces.inertia,
        toughness=toughness,
        modulus=modulus,
        crushing=plain[:, 0] + steel,
        link_starts=starts_of(np.bincount(owners, minlength=count)),
        links=links[np.argsort(owners, kind="stable")].astype(np.int32),
        ends=ends,
        face_centre=np.array(bonds.centroids, float),
        normal=normal,
        area=area,
        second_moment=bonds.spreads + 1e-4 * square,  # no face is a mere line
        span=span,
        stiffness=2 / (1 / modulus[first] + 1 / modulus[second]) / span,
        limits=np.where(bonds.anchored[:, None], np.inf, np.maximum(limits, 1e-3)),
        steel=np.where(bonds.anchored, 0.0, bars),
        energy=values[:, 3] * area * span / 3 * (1 + level),  # for the two pyramids that stand on its face
        depth=1.0 + level,
        is_ductile=np.minimum(fraction[first], fraction[second]) > SOLID_STEEL,
        seam=seam.astype(np.int32),
        seam_starts=starts_of(np.bincount(seam)),
        seam_bonds=np.argsort(seam, kind="stable").astype(np.int32),
    )


def _with_grain(along: np.ndarray, cosine: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Compression, tension, shear and energy, on a face at that angle to the grain.

    A stress σ along the grain pulls on the face with σ cos², and shears it with σ sin cos. So a plank is as strong
    along its grain however its cracks are slanted.
    """
    values = along * (cosine**2 + across * (1 - cosine**2))[:, None]
    values[:, 2] = along[:, 2] + (1 - across) * along[:, 1] * abs(cosine) * np.sqrt(abs(1 - cosine**2))
    return np.asarray(values)


def _scatter(setup: DestructionSetup, first: np.ndarray) -> np.ndarray:
    factors = np.ones(len(first))
    for each in setup.breakables:
        own = np.isin(first, each.pieces)
        factors[own] += each.scatter * np.random.default_rng(each.seed).random(np.count_nonzero(own))
    return factors


def piece_materials(setup: DestructionSetup, count: int) -> np.ndarray:
    """Each piece's place in `MATERIALS`."""
    materials = np.zeros(count, np.int8) if setup.materials is None else setup.materials.astype(np.int8)
    for breakable in setup.breakables:
        materials[breakable.pieces] = MATERIALS.index(breakable.material.kind)
    return materials


def _ancestors(setup: DestructionSetup, count: int) -> np.ndarray:
    """Names each larger chunk after its first piece."""
    tables = [(each.pieces, each.ancestors) for each in setup.breakables if each.ancestors is not None]
    levels = 1 + max((table.shape[1] for _, table in tables), default=0)
    ancestors = np.repeat(np.arange(count, dtype=np.int32)[:, None], levels, axis=1)
    for pieces, table in tables:
        for level, chunks in enumerate(table.T):
            _, firsts, which = np.unique(chunks, return_index=True, return_inverse=True)
            ancestors[pieces, level] = pieces[firsts[which]]
    return ancestors
