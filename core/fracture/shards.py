"""Many closed polygon meshes in one set of flat arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from manifold3d import Manifold

from ..geometry.runs import owners_of, select_runs, starts_of
from ..geometry.solids import solid_arrays, to_solid


class Shards(NamedTuple):
    """Shard s has the points from `point_starts[s]` up to `point_starts[s + 1]`, and likewise faces and corners."""

    points: np.ndarray  # (points, 3) float64
    corners: np.ndarray  # (corners,) int32: rows of `points`, anticlockwise from outside; faces are convex
    tags: np.ndarray  # (faces,) int32: an outer face's triangle in the source, or ~k for a face towards neighbour k
    point_starts: np.ndarray  # (shards + 1,) int32
    face_starts: np.ndarray  # (shards + 1,) int32
    corner_starts: np.ndarray  # (faces + 1,) int32

    @property
    def size(self) -> int:
        return len(self.point_starts) - 1


def from_triangles(meshes: Sequence[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Shards:
    """From the vertices, triangles and tags of each shard."""
    points, triangles, tags = zip(*meshes, strict=True)
    point_starts, face_starts = (starts_of([len(each) for each in part]) for part in (points, triangles))
    corners = np.concatenate(triangles) + point_starts[owners_of(face_starts), None]
    return Shards(
        np.concatenate(points).astype(float),
        corners.astype(np.int32).ravel(),
        np.concatenate(tags).astype(np.int32),
        point_starts,
        face_starts,
        np.arange(0, corners.size + 1, 3, dtype=np.int32),
    )


def from_solids(solids: Sequence[Manifold]) -> Shards:
    return from_triangles([solid_arrays(solid) for solid in solids])


def join(parts: Sequence[Shards]) -> Shards:
    if len(parts) == 1:
        return parts[0]
    offsets = starts_of([len(part.points) for part in parts])
    points, corners, tags, *starts = zip(*parts, strict=True)
    return Shards(
        np.concatenate(points),
        np.concatenate([each + offset for each, offset in zip(corners, offsets, strict=False)]),
        np.concatenate(tags),
        *(starts_of(np.concatenate([np.diff(each) for each in kind])) for kind in starts),
    )


def take(shards: Shards, chosen: np.ndarray) -> Shards:
    points, point_starts = select_runs(shards.point_starts, chosen)
    faces, face_starts = select_runs(shards.face_starts, chosen)
    corners, corner_starts = select_runs(shards.corner_starts, faces)
    offset = np.repeat(point_starts[:-1] - shards.point_starts[chosen], np.diff(corner_starts[face_starts]))
    return Shards(
        shards.points[points],
        shards.corners[corners] + offset,
        shards.tags[faces],
        point_starts,
        face_starts,
        corner_starts,
    )


def separated(whole: Shards, labels: np.ndarray) -> tuple[Shards, np.ndarray]:
    """A shard for each label of the points, in rising order; and one point of each. Faces keep their order within it.

    Points without a face are left out, and so are faces between two labels.
    """
    lowest, highest = (
        each.reduceat(labels[whole.corners], whole.corner_starts[:-1]) for each in (np.minimum, np.maximum)
    )
    faces = np.flatnonzero(lowest == highest)
    faces = faces[np.argsort(lowest[faces], kind="stable")]
    corners, corner_starts = select_runs(whole.corner_starts, faces)
    points = np.flatnonzero(np.bincount(whole.corners[corners], minlength=len(labels)))
    points, renumbered = points[np.argsort(labels[points], kind="stable")], np.zeros(len(labels), np.int32)
    renumbered[points] = np.arange(len(points))
    starts = [starts_of(np.unique(each, return_counts=True)[1]) for each in (labels[points], lowest[faces])]
    parts = whole.points[points], renumbered[whole.corners[corners]], whole.tags[faces], starts[0], starts[1]
    return Shards(*parts, corner_starts), points[starts[0][:-1]]


def triangulated(shards: Shards) -> Shards:
    triangle_starts = starts_of(np.diff(shards.corner_starts) - 2)
    faces = owners_of(triangle_starts)
    second = np.arange(len(faces)) + 2 * faces + 1
    corners = shards.corners[np.stack([shards.corner_starts[faces], second, second + 1], axis=1).ravel()]
    return shards._replace(
        corners=corners,
        tags=shards.tags[faces],
        face_starts=triangle_starts[shards.face_starts],
        corner_starts=np.arange(0, len(corners) + 1, 3, dtype=np.int32),
    )


def mesh_of(triangles: Shards, shard: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vertices, triangles and tags of one triangulated shard."""
    (low, high), (first, end) = triangles.point_starts[shard : shard + 2], triangles.face_starts[shard : shard + 2]
    corners = triangles.corners[3 * first : 3 * end].reshape(-1, 3)
    return triangles.points[low:high], corners - low, triangles.tags[first:end]


def solid_of(triangles: Shards, shard: int) -> Manifold:
    return to_solid(*mesh_of(triangles, shard))


def boxes_of(shards: Shards) -> np.ndarray:
    """(shards, 2, 3): the low and high corner of each."""
    return np.stack([each.reduceat(shards.points, shards.point_starts[:-1]) for each in (np.minimum, np.maximum)], 1)
