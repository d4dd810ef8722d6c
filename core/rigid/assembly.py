"""Turns the pieces of a setup into flat arrays, all at once."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import FlotsamError
from ..geometry.runs import owners_of, starts_of
from ..ports.bodies import Pieces
from .setup import Part, Piece
from .shapes.copies import hulls_of_parts, join_hulls, select_hulls
from .shapes.hulls import Hulls, build_hulls, rotated
from .shapes.mass import added_up, measure_meshes

_SMALLEST, _LARGEST = 1e-5, 1e6  # m


def assemble(given: Sequence[Piece]) -> tuple[Pieces, Hulls]:
    """Raises `FlotsamError` for a piece that cannot be simulated."""
    vertices, triangles, vertex_start, triangle_start = _surfaces(given)
    volume, centre, inertia = _measure(given, vertices, triangles, vertex_start, triangle_start)
    size = np.maximum.reduceat(vertices, vertex_start[:-1]) - np.minimum.reduceat(vertices, vertex_start[:-1])
    _require(given, size.max(axis=1) > _SMALLEST, "has no size. Give it a scale above zero.")
    _require(given, volume > 1e-12 * size.max(axis=1) ** 3, "has no surface area. Give it faces and some width.")

    mass = np.array([v * p.density if p.mass is None else p.mass for p, v in zip(given, volume, strict=True)], float)
    _require(given, np.isfinite(mass) & (mass > 0), "has no mass. Give it a density above zero.")
    inertia *= (mass / volume)[:, None, None]
    for index, piece in enumerate(given):
        if piece.centre is not None:
            centre[index] = piece.centre
        if piece.inertia is not None:
            inertia[index] = piece.inertia

    position, orientation = (np.array([getattr(p, name) for p in given], float) for name in ("position", "orientation"))
    motion = np.array([(*p.velocity, *p.spin) for p in given], float)
    sound = np.isfinite(np.column_stack([position, orientation, motion])).all(axis=1) & orientation.any(axis=1)
    _require(given, sound, "has a place or a speed that is not a number. Set its transform and velocity again.")
    orientation /= np.linalg.norm(orientation, axis=1, keepdims=True)
    rotation = Rotation.from_quat(orientation, scalar_first=True).as_matrix()
    hulls = _hulls(given, position, rotation)
    arms = np.linalg.norm(vertices - centre[owners_of(vertex_start)], axis=1)
    pieces = Pieces(
        body=np.zeros(len(given), np.int32),
        position=position,
        orientation=orientation,
        centre=np.ascontiguousarray(position + rotated(rotation, centre)),
        mass=mass,
        inertia=np.ascontiguousarray(rotation @ inertia @ rotation.transpose(0, 2, 1)),
        volume=np.ascontiguousarray(volume),
        radius=np.maximum.reduceat(arms, vertex_start[:-1]),
        friction=np.array([max(piece.friction, 0) for piece in given], float),
        restitution=np.array([piece.restitution for piece in given], float).clip(0, 1),
    )
    return pieces, hulls


def _require(given: Sequence[Piece], holds: np.ndarray, complaint: str) -> None:
    if not holds.all():
        raise FlotsamError(f'"{given[int(np.argmin(holds))].name}" {complaint}')


def _surfaces(given: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    vertex_start = starts_of([len(piece.vertices) for piece in given])
    triangle_start = starts_of([len(piece.triangles) for piece in given])
    has_faces = (np.diff(triangle_start) > 0) & (np.diff(vertex_start) > 0)
    _require(given, has_faces, "has no faces. A rigid body needs a surface: fill it, or add a Skin modifier.")
    vertices = np.concatenate([piece.vertices for piece in given]).astype(float)
    triangles = np.concatenate([piece.triangles for piece in given])
    in_range = np.logical_and.reduceat((np.abs(vertices) < _LARGEST).all(axis=1), vertex_start[:-1])
    _require(given, in_range, "has vertices that are not numbers, or over 1,000 km away. Remove them in Edit Mode.")
    exists = (triangles >= 0) & (triangles < np.diff(vertex_start)[owners_of(triangle_start), None])
    _require(given, np.logical_and.reduceat(exists.all(axis=1), triangle_start[:-1]), "has faces without vertices.")
    return vertices, triangles, vertex_start, triangle_start


def _parts(piece: Piece) -> tuple[Part, ...]:
    return piece.parts or (Part(piece.vertices, piece.triangles),)


def _measure(
    given: Sequence[Piece],
    vertices: np.ndarray,
    triangles: np.ndarray,
    vertex_start: np.ndarray,
    triangle_start: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `measure_meshes`. Parts are measured one by one, since any of them may be open or inside out."""
    if all(len(piece.parts) < 2 for piece in given):
        return measure_meshes(vertices, triangles, vertex_start, triangle_start)
    parts, first = [part for piece in given for part in _parts(piece)], starts_of([len(_parts(each)) for each in given])
    piece, starts = owners_of(first), starts_of([len(part.vertices) for part in parts])
    counts = [len(part.triangles) for part in parts]
    own_rows = triangles - np.repeat(starts[:-1] - vertex_start[piece], counts)[:, None]
    return added_up(*measure_meshes(vertices, own_rows, starts, starts_of(counts)), first)


def _hulls(given: Sequence[Piece], position: np.ndarray, rotation: np.ndarray) -> Hulls:
    """In the order of the pieces. Those that bring no hulls get them from their parts."""
    brought = [(number, points) for number, piece in enumerate(given) for points in piece.hulls]
    parts = [(number, part) for number, piece in enumerate(given) if not piece.hulls for part in _parts(piece)]
    found = []
    if brought:
        numbers, point_sets = zip(*brought, strict=True)
        found.append(build_hulls(point_sets, np.array(numbers), position, rotation))
    if parts:
        numbers, meshes = zip(*parts, strict=True)
        found.append(hulls_of_parts(meshes, np.array(numbers), position, rotation))
    hulls = join_hulls(found)
    return select_hulls(hulls, np.argsort(hulls.piece, kind="stable")) if len(found) > 1 else hulls
