"""Structures of equal blocks, made without cutting: for warming up, and wherever the answer must be known exactly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..fracture.structure import WORLD, Bonds
from ..geometry.box import box_mesh
from ..rigid.setup import Piece, RigidSetup
from .actors import first_actors
from .settings import Material
from .setup import Breakable, DestructionSetup, Impact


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
