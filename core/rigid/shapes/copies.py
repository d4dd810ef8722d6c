"""Finds the hulls of each mesh once, and carries them over to all its copies, at any scale, turn or mirroring."""

from collections.abc import Sequence

import numpy as np

from ...compute.jit import kernel
from ...compute.rotation import apply, load_mat
from ...compute.vec import like, load3, store3
from ...fingerprint import fingerprint
from ...geometry.convex_parts import convex_parts
from ...geometry.runs import owners_of, select_runs, starts_of
from ...remembered import remembered
from ..setup import Part
from ..tuning import EXTRA_HULLS_FOR_HOLES, HULL_FIT, MOST_HULL_STRETCH, MOST_HULLS
from .hulls import Hulls, build_hulls
from .mass import measure_meshes
from .revolution import CORNERS, FRAME, ORIGIN, find_profiles, mapped_profiles

_CONVEX = 0.0005  # a mesh whose volume is within this fraction of its hull's needs no closer look
_DETAILED = 256  # vertices, above which a mesh's hulls are kept for the next reading of the scene
_OF_EACH_HULL = ("piece", "centre", "volume", "radius", "inner_radius", "half_size", "profile")

_parts_of = remembered(convex_parts)


def hulls_of_parts(parts: Sequence[Part], piece: np.ndarray, position: np.ndarray, rotation: np.ndarray) -> Hulls:
    """Each part belongs to a piece. `position` (p, 3) and `rotation` (p, 3, 3) place the pieces."""
    matrices = np.array([part.matrix for part in parts], float)
    originals, original_of, linear = _originals(parts, matrices[:, :3, :3])
    small = [number for number, each in enumerate(originals) if len(each.vertices) <= _DETAILED]
    large = [number for number, each in enumerate(originals) if len(each.vertices) > _DETAILED]
    found = [_build([originals[number] for number in small])] if small else []
    found += [_build_one(each.vertices, each.triangles, each.is_wrapped) for each in map(originals.__getitem__, large)]
    starts = starts_of(np.concatenate([np.bincount(each.piece) for each in found]))
    rows, firsts = select_runs(starts, np.argsort([*small, *large])[original_of])
    part = owners_of(firsts)
    origin = position[piece] + np.einsum("nij,nj->ni", rotation[piece], matrices[:, :3, 3])
    return _mapped(select_hulls(join_hulls(found), rows), (rotation[piece] @ linear)[part], origin[part], piece[part])


def join_hulls(sets: Sequence[Hulls]) -> Hulls:
    if len(sets) == 1:
        return sets[0]
    joined = {name: np.concatenate([getattr(each, name) for each in sets]) for name in Hulls._fields}
    for name in ("vertex_start", "face_start", "corner_start", "edge_start"):
        joined[name] = starts_of(np.concatenate([np.diff(getattr(each, name)) for each in sets]))
    firsts = np.cumsum([[0, 0, 0], *([len(each.vertices), *[len(each.planes)] * 2] for each in sets)], 0, np.int32)
    joined["corners"] += np.repeat(firsts[:-1, 0], [len(each.corners) for each in sets])
    joined["edges"] += np.repeat(firsts[:-1], [len(each.edges) for each in sets], axis=0)
    return Hulls(**joined)


def select_hulls(hulls: Hulls, rows: np.ndarray) -> Hulls:
    """In that order, and as often as they are listed."""
    vertices, vertex_start = select_runs(hulls.vertex_start, rows)
    faces, face_start = select_runs(hulls.face_start, rows)
    edges, edge_start = select_runs(hulls.edge_start, rows)
    corners, first_corners = select_runs(hulls.corner_start[hulls.face_start], rows)
    vertex_offset, face_offset = vertex_start[:-1] - hulls.vertex_start[rows], face_start[:-1] - hulls.face_start[rows]
    offsets = np.column_stack([vertex_offset, face_offset, face_offset])
    return Hulls(
        **{name: getattr(hulls, name)[rows] for name in _OF_EACH_HULL},
        vertex_start=vertex_start,
        vertices=hulls.vertices.take(vertices, axis=0),
        face_start=face_start,
        planes=hulls.planes.take(faces, axis=0),
        corner_start=starts_of(np.diff(hulls.corner_start)[faces]),
        corners=hulls.corners[corners] + np.repeat(vertex_offset, np.diff(first_corners)),
        edge_start=edge_start,
        edges=hulls.edges.take(edges, axis=0) + np.repeat(offsets, np.diff(edge_start), axis=0),
    )


def _originals(parts: Sequence[Part], linear: np.ndarray) -> tuple[list[Part], np.ndarray, np.ndarray]:
    """The meshes that differ, which of them each part shows, and the (3, 3) map from that one to the part."""
    meshes = {id(part.vertices): part for part in parts}
    hashes = {key: fingerprint((part.vertices, part.triangles)) for key, part in meshes.items()}
    points = np.concatenate([each.vertices for each in meshes.values()])
    starts = starts_of([len(each.vertices) for each in meshes.values()])[:-1]
    spans = dict(zip(meshes, np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts), strict=True))
    span, scale = np.array([spans[id(part.vertices)] for part in parts]), np.linalg.norm(linear, axis=1)
    # The scale across a flat mesh means nothing, yet it would act on the thickness that its hull is given.
    is_flat = span <= 1e-6 * span.max(axis=1, keepdims=True)
    meant = np.where(is_flat, np.where(is_flat, 0, scale).max(axis=1, keepdims=True), scale)
    powers = np.trunc(np.log(meant / np.median(meant, axis=1, keepdims=True)) / np.log(MOST_HULL_STRETCH * 1.001))
    stretches = MOST_HULL_STRETCH**powers
    originals, numbers, original_of = list[Part](), dict[tuple[bytes, bool, bytes], int](), []
    for part, stretch in zip(parts, stretches, strict=True):
        key = hashes[id(part.vertices)], part.is_wrapped, stretch.tobytes()
        if key not in numbers:
            numbers[key] = len(originals)
            originals.append(Part(part.vertices * stretch, part.triangles, is_wrapped=part.is_wrapped))
        original_of.append(numbers[key])
    return originals, np.array(original_of), linear * (meant / scale / stretches)[:, None]


def _build(meshes: Sequence[Part]) -> Hulls:
    """In each mesh's own space. Tries one hull for each, and cuts up only those that do not fill it."""

    def build() -> Hulls:
        mesh, count = owners_of(starts_of([len(each) for each in point_sets])), len(meshes)
        points = [points for each in point_sets for points in each]
        return build_hulls(points, mesh, np.zeros((count, 3)), np.tile(np.eye(3), (count, 1, 1)))

    vertices, triangles = [each.vertices for each in meshes], [each.triangles for each in meshes]
    starts = (starts_of([len(each) for each in arrays]) for arrays in (vertices, triangles))
    volume = measure_meshes(np.concatenate(vertices), np.concatenate(triangles), *starts)[0]
    point_sets = [[each] for each in vertices]
    hulls = build()
    misfit = np.abs(hulls.volume - volume) > _CONVEX * volume
    concave = [number for number in np.flatnonzero(misfit) if not meshes[number].is_wrapped]
    for number in concave:
        point_sets[number] = _parts_of(vertices[number], triangles[number], MOST_HULLS, HULL_FIT, EXTRA_HULLS_FOR_HOLES)
    hulls = build() if concave else hulls
    profile = find_profiles(vertices)[hulls.piece]
    profile[:, FRAME, ORIGIN : ORIGIN + 3] -= hulls.centre * (profile[:, FRAME, CORNERS, None] > 0)
    return hulls._replace(profile=profile)


@remembered
def _build_one(vertices: np.ndarray, triangles: np.ndarray, is_wrapped: bool) -> Hulls:
    return _build([Part(vertices, triangles, is_wrapped=is_wrapped)])


def _mapped(hulls: Hulls, linear: np.ndarray, origin: np.ndarray, piece: np.ndarray) -> Hulls:
    """Each hull through x -> A x + origin. Its plane n · x = d becomes (A⁻ᵀ n) · x = d."""
    determinant, vertex_start, face_start = np.linalg.det(linear), hulls.vertex_start[:-1], hulls.face_start[:-1]
    vertices = _each_times(linear, hulls.vertex_start, hulls.vertices)
    normals = _each_times(np.linalg.inv(linear).swapaxes(1, 2), hulls.face_start, hulls.planes)
    planes = np.column_stack([normals, hulls.planes[:, 3]]) / _lengths(normals)[:, None]

    # A mirror turns each outline clockwise, and swaps the two sides of each edge.
    corners, edges = hulls.corners, hulls.edges
    if (is_mirrored := determinant < 0).any():
        start, sides = hulls.corner_start, np.diff(hulls.corner_start)
        rows, is_reversed = np.arange(len(corners)), np.repeat(is_mirrored, np.diff(start[hulls.face_start]))
        corners = corners[np.where(is_reversed, np.repeat(start[:-1] + start[1:] - 1, sides) - rows, rows)]
        edges = np.where(np.repeat(is_mirrored, np.diff(hulls.edge_start))[:, None], edges[:, [0, 2, 1]], edges)
    return hulls._replace(
        piece=piece.astype(np.int32),
        centre=origin + np.einsum("nij,nj->ni", linear, hulls.centre),
        volume=hulls.volume * np.abs(determinant),
        radius=np.maximum.reduceat(_lengths(vertices), vertex_start).astype(np.float32),
        inner_radius=np.minimum.reduceat(planes[:, 3], face_start).astype(np.float32),
        half_size=np.maximum.reduceat(np.abs(vertices), vertex_start).astype(np.float32),
        profile=mapped_profiles(hulls.profile, linear),
        vertices=vertices.astype(np.float32),
        planes=planes.astype(np.float32),
        corners=corners,
        edges=np.ascontiguousarray(edges),
    )


def _each_times(matrices: np.ndarray, start: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each run of vectors times its own matrix."""
    products = np.empty((len(vectors), 3))
    _multiply(np.ascontiguousarray(matrices), start.astype(np.int64), np.ascontiguousarray(vectors), products)
    return products


@kernel
def _multiply(matrices: np.ndarray, start: np.ndarray, vectors: np.ndarray, products: np.ndarray) -> None:
    for run in range(len(matrices)):
        matrix = load_mat(matrices, run)
        for row in range(start[run], start[run + 1]):
            store3(products, row, apply(matrix, like(matrix[0], load3(vectors, row))))


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
