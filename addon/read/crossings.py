"""Finds where a cloth, as it is shown, passes through itself or through anything that it collides with."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Depsgraph, Object
from scipy.spatial import cKDTree

from ...core.geometry.crossings import crossing_pairs
from ..objects import Cast
from .mesh import local_positions, mesh_triangles, world_matrix, world_positions

_TOUCHED_ROLES = ("CLOTH", "SOFT", "COLLIDER", "RIGID", "CHUNK", "VEHICLE")
_SAME_PLACE = 1e-6  # of the cloth's size


@dataclass(frozen=True)
class Crossings:
    within: int  # pairs of the cloth's own triangles
    with_others: int
    vertices: np.ndarray  # of the object's own mesh, around the crossings


def find_crossings(cloth: Object, depsgraph: Depsgraph) -> Crossings:
    shown, triangles = _shown(cloth, depsgraph)
    if not len(triangles):
        return Crossings(0, 0, np.empty(0, int))
    low, high = shown.min(axis=0), shown.max(axis=0)
    # The two sides of a seam or a tear meet in one place, where they count as one vertex.
    places = np.round((shown - low) / max(_SAME_PLACE * (high - low).max(), 1e-30))
    _, first, place = np.unique(places, axis=0, return_index=True, return_inverse=True)
    points, faces, count = [shown], [first[place.ravel()][triangles]], len(shown)
    cast = Cast(depsgraph.scene)
    for other in (obj for role in _TOUCHED_ROLES for obj in cast.by_role[role] if obj != cloth and obj.type == "MESH"):
        vertices, corners = _shown(other, depsgraph)
        near = (vertices[corners].min(axis=1) <= high).all(axis=1) & (vertices[corners].max(axis=1) >= low).all(axis=1)
        points.append(vertices)
        faces.append(corners[near] + count)
        count += len(vertices)
    pairs = crossing_pairs(np.concatenate(points), np.concatenate(faces), len(triangles))
    within = int((pairs[:, 1] < len(triangles)).sum())
    crossed = np.unique(triangles[pairs[pairs < len(triangles)]])
    return Crossings(within, len(pairs) - within, _own_vertices(cloth, depsgraph, shown, crossed))


def _shown(obj: Object, depsgraph: Depsgraph) -> tuple[np.ndarray, np.ndarray]:
    mesh = obj.evaluated_get(depsgraph).data
    return world_positions(obj, local_positions(mesh), world_matrix(obj, depsgraph, 1.0)), mesh_triangles(mesh)


def _own_vertices(cloth: Object, depsgraph: Depsgraph, shown: np.ndarray, crossed: np.ndarray) -> np.ndarray:
    """Modifiers that add vertices keep the mesh's own ones first. An added vertex stands for the nearest of those."""
    own = local_positions(cloth.data)
    if len(shown) == len(own) or not len(crossed) or not len(own):
        return crossed[crossed < len(own)]
    if len(shown) > len(own):
        return np.unique(cKDTree(shown[: len(own)]).query(shown[crossed])[1])
    return np.unique(cKDTree(world_positions(cloth, own, world_matrix(cloth, depsgraph, 1.0))).query(shown[crossed])[1])
