"""Makes a mesh follow a simulated surface that has other vertices.

A bound vertex keeps its offset from a point of a triangle, in axes that turn with the smooth normal there. The point
lies on the Phong tessellation (Boubekeur and Alexa 2008), so a fine mesh shows no facets of a coarse one that bends.
"""

from typing import NamedTuple

import numpy as np

from ..compute.jit import allocating_kernel
from ..compute.vec import add3, clamp, cross, dot, load3, normalized, store3
from ..geometry.edges import half_edges, hinges_of, next_corner
from ..geometry.surface import area_vectors, components, unit

_SMOOTH = 0.5  # the cosine between two faces' normals under which their edge is a crease
_FOLDED = 0.9  # the cosine between a face's normal and a corner's under which the face stays flat
_BULGE = 0.5  # of the full Phong correction: this is exact for a sphere


class Binding(NamedTuple):
    sources: np.ndarray  # (n,) the simulated vertex that each one is, or -1
    triangles: np.ndarray  # (t, 3) of the simulated surface
    fans: np.ndarray  # (t, 3) for each corner, which smooth normal it has
    bound: np.ndarray  # (b,) the vertices that are not simulated
    homes: np.ndarray  # (b,) their triangles
    weights: np.ndarray  # (b, 3) float32
    offsets: np.ndarray  # (b, 3) float32, m

    def follow(self, simulated: np.ndarray) -> np.ndarray:
        """(n, 3) float32."""
        return _follow(self, np.ascontiguousarray(simulated, np.float32))


def bind(
    points: np.ndarray,
    sources: np.ndarray,
    simulated: np.ndarray,
    triangles: np.ndarray,
    homes: np.ndarray,
    weights: np.ndarray,
) -> Binding:
    """`homes` and `weights` have a row for each of the points, and count where `sources` is -1."""
    bound, centre = np.flatnonzero(sources < 0), simulated.mean(axis=0)
    zero, fans = np.zeros((len(bound), 3), np.float32), _smooth_fans(simulated, triangles)
    sources, triangles, homes = (np.ascontiguousarray(each, np.int64) for each in (sources, triangles, homes))
    binding = Binding(sources, triangles, fans, bound, homes[bound], weights[bound].astype(np.float32), zero)
    feet = binding.follow(simulated - centre)[bound]
    axes = [
        binding._replace(offsets=zero + axis).follow(simulated - centre)[bound] - feet for axis in np.eye(3, dtype="f")
    ]
    offsets = np.einsum("anj,nj->na", np.array(axes), points[bound] - centre - feet)
    return binding._replace(offsets=np.ascontiguousarray(offsets, np.float32))


def _smooth_fans(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    halves, (left, right) = half_edges(triangles), hinges_of(triangles).T
    normals = unit(area_vectors(points[triangles]))
    is_smooth = (halves[left] == halves[right, ::-1]).all(axis=1)
    is_smooth &= np.einsum("ij,ij->i", normals[left // 3], normals[right // 3]) > _SMOOTH
    left, right = left[is_smooth], right[is_smooth]
    fans = components(triangles.size, np.r_[left, next_corner(left)], np.r_[next_corner(right), right])
    return fans.astype(np.int64).reshape(-1, 3)


@allocating_kernel
def _follow(binding: Binding, simulated: np.ndarray) -> np.ndarray:
    triangles, fans = binding.triangles, binding.fans
    shown, normals = np.empty((len(binding.sources), 3), np.float32), np.zeros((triangles.size, 3), np.float32)
    for vertex, source in enumerate(binding.sources):
        store3(shown, vertex, load3(simulated, max(source, 0)))
    for triangle in range(len(triangles)):
        a = load3(simulated, triangles[triangle, 0])
        normal = cross(load3(simulated, triangles[triangle, 1]) - a, load3(simulated, triangles[triangle, 2]) - a)
        for corner in range(3):
            add3(normals, fans[triangle, corner], normal)
    for row, home in enumerate(binding.homes):
        a, w = load3(simulated, triangles[home, 0]), load3(binding.weights, row)
        ab, ac = load3(simulated, triangles[home, 1]) - a, load3(simulated, triangles[home, 2]) - a
        na, nb = normalized(load3(normals, fans[home, 0])), normalized(load3(normals, fans[home, 1]))
        nc, flat = normalized(load3(normals, fans[home, 2])), ab * w.y + ac * w.z
        # A fold that is sharper than the triangles are long has no smooth normal to round it by.
        face = normalized(cross(ab, ac))
        smoothness = clamp((min(dot(na, face), dot(nb, face), dot(nc, face)) - _FOLDED) / (1 - _FOLDED), 0.0, 1.0)
        bulge = smoothness * (w.x * dot(-flat, na) + w.y * dot(ab - flat, nb) + w.z * dot(ac - flat, nc))
        up = normalized(na * w.x + nb * w.y + nc * w.z)
        # Towards the far edge's middle and along that edge, averaged, so that no one edge's strain turns the axes.
        along = normalized(normalized(ab + ac - up * dot(ab + ac, up)) + normalized(cross(ac - ab, up)))
        offset = load3(binding.offsets, row)
        away = along * offset.x + cross(up, along) * offset.y + up * offset.z
        store3(shown, binding.bound[row], a + flat + up * (bulge * _BULGE) + away)
    return shown
