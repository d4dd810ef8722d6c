"""Arrays to manifold3d's solids and back. Each triangle has a tag, which the pieces cut from it inherit."""

from collections.abc import Sequence

import numpy as np
from manifold3d import Manifold, Mesh64, OpType

from .box import TRIANGLES, box_corners

_TAG_OFFSET = 1 << 24  # tags may be negative; face ids may not


def to_solid(vertices: np.ndarray, triangles: np.ndarray, tags: np.ndarray) -> Manifold:
    vertices, triangles = np.ascontiguousarray(vertices, float), np.ascontiguousarray(triangles, np.uint64)
    return Manifold(Mesh64(vertices, triangles, face_id=(tags + _TAG_OFFSET).astype(np.uint64)))


def solid_arrays(solid: Manifold) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertices, triangles and tags."""
    mesh = solid.to_mesh64()
    tags = mesh.face_id.astype(np.int32) - _TAG_OFFSET if len(mesh.face_id) else np.zeros(len(mesh.tri_verts), np.int32)
    return np.array(mesh.vert_properties), mesh.tri_verts.astype(np.int32), tags


def bounds_of(solid: Manifold) -> np.ndarray:
    """(2, 3): the low and the high corner."""
    return np.reshape(solid.bounding_box(), (2, 3))


def size_of(solid: Manifold) -> float:
    return float(np.linalg.norm(np.ptp(bounds_of(solid), axis=0)))


def windings(solid: Manifold, points: np.ndarray) -> np.ndarray:
    return np.array(solid.winding_number(np.ascontiguousarray(points, float)), int)


def unite(solids: Sequence[Manifold]) -> Manifold:
    return solids[0] if len(solids) == 1 else Manifold.batch_boolean(list(solids), OpType.Add)


def box_between(low: np.ndarray, high: np.ndarray) -> Manifold:
    """Its triangles are tagged 0."""
    return to_solid(box_corners(low, high), TRIANGLES, np.zeros(12, int))
