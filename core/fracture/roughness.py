"""Rough cracks. All cells are divided alike and bent by one smooth field, so both sides of a crack still match."""

import numpy as np

from ..geometry.runs import next_in_loop, owners_of, starts_of
from ..geometry.surface import sum_by, unit
from .shards import Shards, from_solids, solid_of

_WAVES = 12
DEPTH = 0.06  # the root mean square displacement at full roughness, as a fraction of a chunk's size


def roughened(cells: Shards, chunk_size: float, roughness: float, detail: int, rng: np.random.Generator) -> Shards:
    """Triangulated."""
    fans = _fans(cells)
    fine = fans if detail < 2 else from_solids([solid_of(fans, cell).refine(detail) for cell in range(fans.size)])
    offset = np.zeros_like(fine.points)
    for wavelength in chunk_size * np.geomspace(1.2, 0.3, _WAVES):
        along, other = unit(rng.normal(size=(2, 3)))
        across = unit(np.cross(along, other))  # a shear wave, which squeezes nothing
        phases = fine.points @ along * (2 * np.pi / wavelength) + rng.uniform(0, 2 * np.pi)
        offset += np.sin(phases)[:, None] * across * wavelength
    return fine._replace(points=fine.points + offset * (roughness * DEPTH / 0.72 / (_WAVES / 2) ** 0.5))


def _fans(cells: Shards) -> Shards:
    """Triangles about the middle of each face, which are the same seen from either side."""
    faces, following = owners_of(cells.corner_starts), cells.corners[next_in_loop(cells.corner_starts)]
    start, end = cells.points[cells.corners], cells.points[following]
    lengths = np.linalg.norm(end - start, axis=1, keepdims=True)  # as weights, they ignore a doubled corner
    middles = sum_by(faces, (start + end) * lengths, len(cells.tags)) / (2 * sum_by(faces, lengths, len(cells.tags)))

    owners = np.concatenate([owners_of(cells.point_starts), owners_of(cells.face_starts)])
    order = np.argsort(owners, kind="stable")
    corners = np.argsort(order)[np.stack([cells.corners, following, len(cells.points) + faces], axis=1)]
    return Shards(
        np.concatenate([cells.points, middles])[order],
        corners.astype(np.int32).ravel(),
        cells.tags[faces],
        cells.point_starts + cells.face_starts,
        cells.corner_starts[cells.face_starts],
        starts_of(np.full(len(faces), 3)),
    )
