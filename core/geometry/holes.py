"""Finds the walls of a mesh's holes and sockets: faces that look at one another across a gap."""

from typing import NamedTuple

import numpy as np

from .surface import area_vectors, norms, unit

_MOST_WALLS = 1024
_OPPOSED = 0.85  # the cosine of the angle within which two faces look at one another


class HoleWalls(NamedTuple):
    points: np.ndarray  # (n, 3): near the corners of some triangles
    normals: np.ndarray  # (n, 3)
    areas: np.ndarray  # (n,) m² that each stands for
    widths: np.ndarray  # (n,) m of air in front of it

    def where(self, chosen: np.ndarray) -> "HoleWalls":
        return HoleWalls(*(column[chosen] for column in self))


def hole_walls(corners: np.ndarray, narrowest: float, widest: float) -> HoleWalls:
    """`corners` is (t, 3, 3), anticlockwise from outside."""
    stride = max(-(-3 * len(corners) // _MOST_WALLS), 1)
    triangle, corner = np.divmod(np.random.default_rng(0).permutation(3 * len(corners))[::stride], 3)
    points = 0.85 * corners[triangle, corner] + 0.15 * corners[triangle].mean(axis=1)
    corners = corners[triangle]
    vectors = area_vectors(corners)
    normals = unit(vectors)
    one, other = np.nonzero(normals @ normals.T < -_OPPOSED)
    across = points[other] - points[one]
    ahead = np.einsum("ij,ij->i", across, normals[one])
    # Points on two long triangles that face each other may lie far apart along them.
    aside = norms(across - ahead[:, None] * normals[one]) - norms(corners - points[:, None]).max(axis=1)[other] / 2
    faces = (ahead > 0) & (aside < 0.5 * ahead)
    widths = np.full(len(points), np.inf)
    np.minimum.at(widths, one[faces], ahead[faces])
    walls = HoleWalls(points, normals, stride * norms(vectors) / 3, widths)
    return walls.where((widths > narrowest) & (widths < widest))
