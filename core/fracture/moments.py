"""Areas, volumes, centres and second moments of polygons and of the shards that they bound."""

from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel
from ..compute.vec import Vec3, add3, cross, dot, length, load3
from ..geometry.triangle import add_second_moment
from .shards import Shards, boxes_of


class AreaMoments(NamedTuple):
    """Of pieces of surface. They are about the origin, so that those of several pieces add up."""

    areas: np.ndarray  # (n,)
    vectors: np.ndarray  # (n, 3): ∫ normal dA
    firsts: np.ndarray  # (n, 3): ∫ x dA
    seconds: np.ndarray  # (n, 3, 3): ∫ x xᵀ dA


class Masses(NamedTuple):
    volumes: np.ndarray  # (n,)
    centres: np.ndarray  # (n, 3)
    inertias: np.ndarray  # (n, 3, 3) about the centre, at a density of 1


def no_areas(count: int) -> AreaMoments:
    return AreaMoments(np.zeros(count), np.zeros((count, 3)), np.zeros((count, 3)), np.zeros((count, 3, 3)))


def areas_of(shards: Shards, labels: np.ndarray, count: int) -> AreaMoments:
    """Sums the faces by their labels. Those with a negative one are left out."""
    moments = no_areas(count)
    _add_faces(shards, labels.astype(np.int32), moments)
    return moments


def masses_of(shards: Shards) -> Masses:
    volumes, firsts, seconds = np.zeros(shards.size), np.zeros((shards.size, 3)), np.zeros((shards.size, 3, 3))
    _add_cones(shards, volumes, firsts, seconds)
    offsets = firsts / np.where(volumes == 0, 1, volumes)[:, None]
    seconds -= firsts[:, :, None] * offsets[:, None]
    inertias = np.einsum("ijj,kl->ikl", seconds, np.eye(3)) - seconds
    return Masses(volumes, shards.points[shards.point_starts[:-1]] + offsets, inertias)


def dents_of(shards: Shards) -> np.ndarray:
    """How far each shard is from convex: the most that it juts out in front of one of its faces, over its size."""
    vectors = areas_of(shards, np.arange(len(shards.tags)), len(shards.tags)).vectors
    sizes = np.linalg.norm(np.ptp(boxes_of(shards), axis=1), axis=1)
    dents = np.zeros(shards.size)
    _find_dents(shards, vectors, 1e-8 * sizes**2, dents)
    return dents / np.maximum(sizes, 1e-30)


@inline
def add_triangle(moments: AreaMoments, row: int, a: Vec3, b: Vec3, c: Vec3) -> None:
    vector = cross(b - a, c - a) * 0.5
    area = length(vector)
    moments.areas[row] += area
    add3(moments.vectors, row, vector)
    add3(moments.firsts, row, (a + b + c) * (area / 3))
    add_second_moment(moments.seconds, row, a, b, c, area / 12)


@inline
def _corner(shards: Shards, corner: int) -> Vec3:
    return load3(shards.points, shards.corners[corner])


@kernel
def _add_faces(shards: Shards, labels: np.ndarray, moments: AreaMoments) -> None:
    for face in range(len(labels)):
        if labels[face] >= 0:
            first = int64(shards.corner_starts[face])
            for corner in range(first + 2, shards.corner_starts[face + 1]):
                a, b, c = _corner(shards, first), _corner(shards, corner - 1), _corner(shards, corner)
                add_triangle(moments, int64(labels[face]), a, b, c)


@kernel
def _add_cones(shards: Shards, volumes: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> None:
    """Moments about each shard's first point, which keeps their digits far from the origin."""
    for shard in range(len(volumes)):
        apex = load3(shards.points, shards.point_starts[shard])
        for face in range(shards.face_starts[shard], shards.face_starts[shard + 1]):
            first = int64(shards.corner_starts[face])
            a = _corner(shards, first) - apex
            for corner in range(first + 2, shards.corner_starts[face + 1]):
                b, c = _corner(shards, corner - 1) - apex, _corner(shards, corner) - apex
                volume = dot(a, cross(b, c)) / 6
                volumes[shard] += volume
                add3(firsts, shard, (a + b + c) * (volume / 4))
                add_second_moment(seconds, shard, a, b, c, volume / 20)


@kernel
def _find_dents(shards: Shards, vectors: np.ndarray, least_areas: np.ndarray, dents: np.ndarray) -> None:
    for shard in range(len(dents)):
        first, end = shards.face_starts[shard], shards.face_starts[shard + 1]
        for face in range(first, end, 1 + (end - first) // 512):
            vector, origin = load3(vectors, face), _corner(shards, int64(shards.corner_starts[face]))
            if length(vector) > least_areas[shard]:
                normal = vector / length(vector)
                for point in range(shards.point_starts[shard], shards.point_starts[shard + 1]):
                    dents[shard] = max(dents[shard], dot(normal, load3(shards.points, point) - origin))
