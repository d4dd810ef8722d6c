"""Structures of equal blocks, made without cutting, so that the exact answer is known."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.destruction.actors import first_actors
from ..core.destruction.settings import Material
from ..core.destruction.setup import Breakable, DestructionSetup, Impact
from ..core.fracture.structure import WORLD, Bonds
from ..core.geometry.box import box_mesh
from ..core.rigid.setup import Piece, RigidSetup


def block(name: str, size: Any, centre: Any, **settings: Any) -> Piece:
    return Piece(name, *box_mesh(size), position=tuple(centre), **settings)


def block_structure(
    size: Sequence[float],
    counts: Sequence[int],
    corner: Sequence[float] = (0.0, 0.0, 0.0),
    pinned_axis: int | None = 2,
    material: Material | None = None,
    impacts: Sequence[Impact] = (),
    others: Sequence[Piece] = (),
) -> dict[str, Any]:
    """The rigid and destruction setups of a box of bonded blocks, whose lower end on one axis is bonded to the world.

    The blocks are the first pieces, in the order of `np.ndindex(counts)`, and the others follow.
    """
    material, step = material or Material(), np.divide(size, counts)
    numbers = np.arange(np.prod(counts)).reshape(counts)
    centres = corner + (np.indices(counts).reshape(3, -1).T + 0.5) * step
    faces: list[tuple[Any, Any, np.ndarray]] = []
    for axis, normal in enumerate(np.eye(3)):
        rows = np.moveaxis(numbers, axis, 0)
        faces += [(first, second, normal) for first, second in zip(rows[:-1].flat, rows[1:].flat, strict=True)]
        faces += [(first, WORLD, -normal) for first in rows[0].flat if axis == pinned_axis]
    ends, normals = np.array([face[:2] for face in faces]), np.array([face[2] for face in faces])
    sides = step * (1 - abs(normals))
    bonds = Bonds(
        chunks=ends,
        centroids=centres[ends[:, 0]] + normals * step / 2,
        normals=normals,
        areas=step.prod() / (abs(normals) @ step),
        spreads=np.eye(3) * sides[:, None] ** 2 / 12,
        strengths=np.ones(len(ends)),
        anchored=np.zeros(len(ends), bool),
    )
    pieces = (*(block("Blocks", step, centre, density=material.density) for centre in centres), *others)
    return {
        "rigid": RigidSetup(pieces, *first_actors(len(pieces), bonds)),
        "destruction": DestructionSetup((Breakable("Blocks", numbers.ravel(), material),), bonds, tuple(impacts)),
    }
