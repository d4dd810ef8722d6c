"""Closes an open surface: by caps over its holes, or by a thickness."""

import numpy as np
from manifold3d import triangulate

from ..edges import half_edges
from ..surface import area_vectors, norms, sum_by, unit
from .cleaning import Surface, open_half_edges


def borders(patch: Surface) -> list[np.ndarray]:
    """The half-edges around each hole, in order."""
    starts, ends = half_edges(patch.triangles).T
    halves = open_half_edges(patch.triangles).tolist()
    leaving: dict[int, list[int]] = {}
    for half in halves:
        leaving.setdefault(starts[half], []).append(half)
    loops = []
    for half in halves:
        loop, vertex = [], starts[half]
        while leaving.get(vertex):
            loop.append(leaving[vertex].pop())
            vertex = ends[loop[-1]]
        if loop:
            loops.append(np.array(loop))
    return loops


def capped(patch: Surface, loops: list[np.ndarray]) -> Surface:
    """Fills the holes. A cap takes its tags from the faces around it."""
    starts = patch.triangles.ravel()
    triangles, tags = [patch.triangles], [patch.tags]
    for rings, flat in _flat_outlines(patch, [loop[::-1] for loop in loops]):
        halves = np.concatenate(rings)[np.asarray(triangulate(flat, allow_convex=False), int).reshape(-1, 3)]
        triangles.append(starts[halves])
        tags.append(patch.tags[halves[:, 0] // 3])
    return Surface(patch.vertices, np.concatenate(triangles), np.concatenate(tags))


def _flat_outlines(patch: Surface, loops: list[np.ndarray]) -> list[tuple[list[np.ndarray], list[np.ndarray]]]:
    """Each cap's loops, and those in its plane. A loop within another in one plane, as under a tube, is its hole."""
    points = [patch.vertices[patch.triangles.ravel()[loop]] for loop in loops]
    middles = np.array([each.mean(axis=0) for each in points])
    vectors = np.array(
        [np.cross(p - m, np.roll(p, -1, axis=0) - m).sum(axis=0) for p, m in zip(points, middles, strict=True)]
    )
    normals, free, caps = unit(vectors), np.ones(len(loops), bool), []
    for outer in np.argsort(-norms(vectors), kind="stable"):
        if not free[outer]:
            continue
        normal = normals[outer] if normals[outer].any() else np.array([0.0, 0.0, 1.0])
        across = unit(np.cross(np.eye(3)[np.abs(normal).argmin()], normal))
        plane = np.stack([across, np.cross(normal, across)], axis=1)
        level = np.abs((middles - middles[outer]) @ normal) < 1e-3 * norms(vectors[outer]) ** 0.5
        facing = np.flatnonzero(free & level & (normals @ normal < -0.999))
        members = [outer, *(loop for loop in facing if _encloses(points[outer] @ plane, points[loop][0] @ plane))]
        free[members] = False
        caps.append(([loops[loop] for loop in members], [points[loop] @ plane for loop in members]))
    return caps


def _encloses(polygon: np.ndarray, point: np.ndarray) -> bool:
    spokes = (polygon - point) @ (1, 1j)
    return bool(abs(np.angle(np.roll(spokes, -1) * spokes.conj()).sum()) > np.pi)


def thickened(patch: Surface, thickness: float) -> Surface:
    """A closed shell behind the patch, whose front stays where it is."""
    count, corners = len(patch.vertices), patch.corners
    sides = unit(corners[:, [1, 2, 0]] - corners)
    angles = np.arccos(np.clip(-np.einsum("ijk,ijk->ij", sides, sides[:, [2, 0, 1]]), -1, 1)).reshape(-1, 1)
    faces, vertices = np.repeat(unit(area_vectors(corners)), 3, axis=0), patch.triangles.ravel()
    mean = sum_by(vertices, faces * angles, count) / np.maximum(sum_by(vertices, angles, count), 1e-30)
    # At a crease the mean normal is short by the cosine of half the fold, and the offset must be long by as much.
    offsets = thickness * unit(mean) / np.maximum(norms(mean), 0.5)[:, None]

    rim = open_half_edges(patch.triangles)
    a, b = (ends[rim] for ends in half_edges(patch.triangles).T)
    walls = np.stack([b, a, a + count, b, a + count, b + count], axis=1).reshape(-1, 3)
    return Surface(
        np.concatenate([patch.vertices, patch.vertices - offsets]),
        np.concatenate([patch.triangles, patch.triangles[:, ::-1] + count, walls]),
        np.concatenate([patch.tags, patch.tags, np.repeat(patch.tags[rim // 3], 2)]),
    )
