"""What chunks need to look right: the source's values on outer faces, and flat maps on inner ones."""

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import cross, dot, load3, normalized, vec3
from ..geometry.runs import next_in_loop, owners_of
from ..geometry.surface import area_vectors, sum_by, unit
from .bonds import pair_numbers
from .moments import areas_of
from .shards import Shards


def weights_in(corners: np.ndarray, triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, 3): the barycentric weights of each point in its triangle, a row of `corners`; kept inside the triangle."""
    vectors = area_vectors(corners)
    duals = vectors / np.maximum(2 * np.einsum("ij,ij->i", vectors, vectors), 1e-300)[:, None]
    gradients = np.cross(duals[:, None], corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]])
    weights = np.einsum("ijk,ik->ij", gradients[triangles], points - corners[triangles, 0])
    weights[:, 0] += 1
    np.maximum(weights, 0, out=weights)
    return weights / weights.sum(axis=1, keepdims=True)


def face_normals(shards: Shards) -> np.ndarray:
    return unit(areas_of(shards, np.arange(len(shards.tags)), len(shards.tags)).vectors)


def charts_of(shards: Shards) -> tuple[np.ndarray, np.ndarray]:
    """Each face's chart, and the direction along which it is projected. Both sides of a crack are one chart."""
    owners, inner = owners_of(shards.face_starts), np.flatnonzero(shards.tags < 0)
    charts = np.arange(len(owners))
    vectors = areas_of(shards, charts, len(owners)).vectors
    here, there = owners[inner], ~shards.tags[inner]
    pairs, cracks = pair_numbers(np.minimum(here, there), np.maximum(here, there))
    vectors[inner] *= np.where(here < there, 1, -1)[:, None]
    whole, normals = unit(sum_by(cracks, vectors[inner], len(pairs)))[cracks], unit(vectors)
    # After a merge a crack may bend sharply. Its steep facets are charts of their own, to keep their scale.
    follows = np.einsum("ij,ij->i", whole, normals[inner]) > 0.7
    charts[inner[follows]], normals[inner[follows]] = len(owners) + cracks[follows], whole[follows]
    return charts, normals


def flat_maps(shards: Shards) -> np.ndarray:
    """(corners, 2): each chart laid flat, at its true size."""
    maps = np.empty((len(shards.corners), 2))
    _project(shards, charts_of(shards)[1], maps)
    return maps


@kernel
def _project(shards: Shards, normals: np.ndarray, maps: np.ndarray) -> None:
    for face in range(len(normals)):
        normal = load3(normals, face)
        across = normalized(cross(vec3(0.0, 0.0, 1.0) if abs(normal.z) < 0.95 else vec3(0.0, 1.0, 0.0), normal))
        for corner in range(shards.corner_starts[face], shards.corner_starts[face + 1]):
            point = load3(shards.points, shards.corners[corner])
            maps[corner, 0], maps[corner, 1] = dot(across, point), dot(cross(normal, across), point)


def edges_of(shards: Shards) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two points of each edge, shard by shard; where each shard's edges start; and the edge after each corner."""
    start, end = shards.corners, shards.corners[next_in_loop(shards.corner_starts)]
    edges, numbers = pair_numbers(np.minimum(start, end), np.maximum(start, end))
    return edges, np.searchsorted(edges[:, 0], shards.point_starts).astype(np.int32), numbers.astype(np.int32)
