"""Volume, centre and inertia of a triangle mesh."""

import numpy as np

from ...compute.jit import inline, kernel
from ...compute.vec import Vec3, add3, cross, dot, length, load3
from ...geometry.closed_parts import LARGEST_OPENING, closed_parts
from ...geometry.runs import owners_of, starts_of
from ...geometry.triangle import add_second_moment
from ..tuning import SHELL_THICKNESS

_FIRST, _SIZE = 3, 4  # the rows of a mesh's moments, after the three of ∫ x xᵀ: ∫ x and ∫ 1


def measure_meshes(
    vertices: np.ndarray, triangles: np.ndarray, vertex_start: np.ndarray, triangle_start: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each mesh's volume, centre, and inertia about that at density 1. Each numbers its own vertices from 0."""
    *measures, is_open = _measure_whole(vertices, triangles, vertex_start, triangle_start)
    for mesh in np.flatnonzero(is_open):  # a sail does not make a sheet of the hull that it is joined to
        points = vertices[vertex_start[mesh] : vertex_start[mesh + 1]]
        closed, sheets = closed_parts(points, triangles[triangle_start[mesh] : triangle_start[mesh + 1]])
        if len(closed) and len(sheets):
            parts = closed, sheets
            starts = starts_of([len(points)] * 2), starts_of([len(each) for each in parts])
            apart = _measure_whole(np.tile(points, (2, 1)), np.concatenate(parts), *starts, np.array([False, True]))
            for measure, value in zip(measures, added_up(*apart[:3], np.array([0, 2])), strict=True):
                measure[mesh] = value[0]
    return measures[0], measures[1], measures[2]


def added_up(
    volumes: np.ndarray, centres: np.ndarray, inertias: np.ndarray, first: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The measures of each run of parts."""
    whole, volume = owners_of(first), np.add.reduceat(volumes, first[:-1])
    centre = np.add.reduceat(centres * (volumes / np.maximum(volume, 1e-300)[whole])[:, None], first[:-1])
    arms = centres - centre[whole]
    second = volumes[:, None, None] * arms[:, :, None] * arms[:, None, :]  # the parallel axis theorem
    inertias = inertias + np.trace(second, axis1=1, axis2=2)[:, None, None] * np.eye(3) - second
    return volume, centre, np.add.reduceat(inertias, first[:-1])


def _measure_whole(
    vertices: np.ndarray, triangles: np.ndarray, vertex_start: np.ndarray, triangle_start: np.ndarray,
    is_sheet: np.ndarray | bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """Each as one solid or one shell, and whether it is open."""
    vertices, count = np.ascontiguousarray(vertices, float), len(vertex_start) - 1
    origin = np.add.reduceat(vertices, vertex_start[:-1]) / np.diff(vertex_start)[:, None]
    solid, shell, opening = np.zeros((count, 5, 3)), np.zeros((count, 5, 3)), np.zeros((count, 3))
    starts = np.stack([vertex_start, triangle_start]).astype(np.int64)
    _sum_moments(vertices, np.ascontiguousarray(triangles, np.int32), starts, origin, solid, shell, opening)

    area = shell[:, _SIZE, 0].copy()
    solid *= np.sign(solid[:, _SIZE, 0])[:, None, None]  # a mesh may be inside out
    shell *= SHELL_THICKNESS * np.sqrt(area)[:, None, None]
    is_solid = (np.linalg.norm(opening, axis=1) < LARGEST_OPENING * area) & (solid[:, _SIZE, 0] > 1e-6 * area**1.5)
    is_solid &= np.linalg.eigvalsh(_about_centre(solid)[2])[:, 0] > 0  # not so if faces point both ways
    volume, centre, second_moment = _about_centre(
        np.where((is_solid & np.logical_not(is_sheet))[:, None, None], solid, shell)
    )
    inertia = np.trace(second_moment, axis1=1, axis2=2)[:, None, None] * np.eye(3) - second_moment
    return volume, origin + centre, inertia, np.linalg.norm(opening, axis=1) > 1e-5 * area


def _about_centre(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    volume, first, second = moments[:, _SIZE, 0], moments[:, _FIRST], moments[:, :3]
    centre = first / np.maximum(volume, 1e-300)[:, None]
    return volume, centre, second - first[:, :, None] * centre[:, None, :]


@kernel
def _sum_moments(
    vertices: np.ndarray,
    triangles: np.ndarray,
    starts: np.ndarray,
    origin: np.ndarray,
    solid: np.ndarray,
    shell: np.ndarray,
    opening: np.ndarray,
) -> None:
    """The integrals of 1, x and x xᵀ, over the cones from the origin and over the triangles themselves."""
    for mesh in range(len(origin)):
        first, middle = starts[0, mesh], load3(origin, mesh)
        for triangle in range(starts[1, mesh], starts[1, mesh + 1]):
            a = load3(vertices, first + triangles[triangle, 0]) - middle
            b = load3(vertices, first + triangles[triangle, 1]) - middle
            c = load3(vertices, first + triangles[triangle, 2]) - middle
            area = cross(b - a, c - a) * 0.5
            _add_simplex(solid, mesh, dot(area, a) / 3, 4.0, a, b, c)
            _add_simplex(shell, mesh, length(area), 3.0, a, b, c)
            add3(opening, mesh, area)


@inline
def _add_simplex(moments: np.ndarray, mesh: int, size: float, corners: float, a: Vec3, b: Vec3, c: Vec3) -> None:
    add_second_moment(moments, mesh, a, b, c, size / (corners * (corners + 1)))
    add3(moments, (mesh, _FIRST), (a + b + c) * (size / corners))
    moments[mesh, _SIZE, 0] += size
