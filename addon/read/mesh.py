"""Blender's meshes and matrices as arrays, read in bulk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

import bmesh
import numpy as np
from bpy.types import Depsgraph, Mesh, Object
from mathutils import Matrix

from ...core.errors import FlotsamError

FARTHEST = 1e6  # m; float32 positions are coarser than 6 cm out there
TYPES_WITH_FACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


def read_array(collection: Any, field: str, dtype: type, width: int = 1) -> np.ndarray:
    flat = np.empty(len(collection) * width, dtype)
    collection.foreach_get(field, flat)
    return flat.reshape(-1, width) if width > 1 else flat


def local_positions(mesh: Mesh) -> np.ndarray:
    """(n, 3) float32."""
    stored = mesh.attributes.get("position")
    return read_array(stored.data, "vector", np.float32, 3) if stored else np.empty((0, 3), np.float32)


def _indices(mesh: Mesh, attribute: str, width: int) -> np.ndarray:
    """Attributes are copied as one block, where `mesh.edges` and `mesh.loops` go item by item."""
    stored = mesh.attributes.get(attribute)
    return read_array(stored.data, "value", np.int32, width) if stored else np.empty((0, width)[:width], np.int32)


def mesh_edges(mesh: Mesh) -> np.ndarray:
    return _indices(mesh, ".edge_verts", 2)


def mesh_faces(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """The vertices of each face in turn, and where each face begins among them (with one more for the end)."""
    corners = _indices(mesh, ".corner_vert", 1)
    return corners, np.append(read_array(mesh.polygons, "loop_start", np.int32), np.int32(len(corners)))


def mesh_triangles(mesh: Mesh) -> np.ndarray:
    """(t, 3) vertices, as Blender splits and renders the faces."""
    return _indices(mesh, ".corner_vert", 1)[read_array(mesh.loop_triangles, "loops", np.int32, 3)]


def triangle_faces(mesh: Mesh) -> np.ndarray:
    return read_array(mesh.loop_triangle_polygons, "value", np.int32)


class Shape(NamedTuple):
    """A mesh in its own space."""

    vertices: np.ndarray  # (n, 3) float32
    triangles: np.ndarray  # (t, 3) int32


NO_SHAPE = Shape(np.empty((0, 3), np.float32), np.empty((0, 3), np.int32))


class Shapes:
    """Reads each evaluated mesh once, however many objects or instances show it. Good for one evaluation."""

    def __init__(self) -> None:
        self._known: dict[int, Shape] = {}

    def of_mesh(self, mesh: Mesh) -> Shape:
        key = mesh.as_pointer()
        if key not in self._known:
            self._known[key] = Shape(local_positions(mesh), mesh_triangles(mesh))
        return self._known[key]

    def of_object(self, evaluated: Object) -> Shape:
        """Its own faces, without its instances."""
        if evaluated.type == "MESH":
            return self.of_mesh(evaluated.data)
        with own_mesh(evaluated) as mesh:
            return Shape(local_positions(mesh), mesh_triangles(mesh)) if mesh else NO_SHAPE


@contextmanager
def own_mesh(evaluated: Object) -> Iterator[Mesh | None]:
    if evaluated.type == "MESH" or evaluated.type not in TYPES_WITH_FACES:
        yield evaluated.data if evaluated.type == "MESH" else None
        return
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()


def group_weights(obj: Object, mesh: Mesh, name: str, purpose: str) -> np.ndarray:
    """Each vertex's weight in a vertex group. `purpose` names the setting that asked for it."""
    group = obj.vertex_groups.get(name)
    if group is None:
        raise FlotsamError(f'"{obj.name}" has no vertex group "{name}". Choose another {purpose}, or clear it.')
    copy, number = bmesh.new(), group.index  # twice as quick as going through `mesh.vertices`
    try:
        copy.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer = copy.verts.layers.deform.active
        weights = map(methodcaller("get", number, 0.0), map(itemgetter(layer), copy.verts))
        return np.fromiter(weights, float) if layer else np.zeros(len(copy.verts))
    finally:
        copy.free()


def weight_table(mesh: Mesh, groups: list[int]) -> np.ndarray:
    """(vertices, groups), for the groups of these numbers."""
    table, columns = np.zeros((len(mesh.vertices), len(groups))), {group: place for place, group in enumerate(groups)}
    for row, vertex in zip(table, mesh.vertices, strict=True):
        for entry in vertex.groups:
            if entry.group in columns:
                row[columns[entry.group]] = entry.weight
    return table


def world_matrix(obj: Object, depsgraph: Depsgraph, metres: float) -> np.ndarray:
    """(4, 4), from the object's own space to world space in metres. `metres` is the length of a Blender unit."""
    matrix = np.array(obj.evaluated_get(depsgraph).matrix_world)
    matrix[:3] *= metres
    return matrix


def relative_to(
    obj: Object, first: np.ndarray, read: Callable[[Depsgraph], np.ndarray]
) -> Callable[[Depsgraph], np.ndarray]:
    """Reads the matrix that takes the world from where `first` has the object to where `read` has it."""
    identity, inverse = np.eye(4), np.linalg.inv(first)
    return lambda depsgraph: identity + (check_in_range(obj, read(depsgraph)) - first) @ inverse  # exact while still


def transformed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Not by a matrix product, after which BLAS's threads would spin on the solvers' cores."""
    turned = np.einsum("ij,jk->ik", matrix[:3, :3], np.ascontiguousarray(points.T, float))
    return np.add(turned.T, matrix[:3, 3], order="C")


def world_positions(obj: Object, local: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(n, 3) float64, known to be finite."""
    return check_in_range(obj, transformed(local, matrix))


def check_in_range(obj: Object, positions: np.ndarray) -> np.ndarray:
    if not np.abs(positions).max(initial=0) < FARTHEST:
        raise FlotsamError(
            f'"{obj.name}" has a vertex that is not a number, or over 1,000 km from the origin. Delete it or move it.'
        )
    return positions


def outward(triangles: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A mirroring transform turns faces inside out; this turns them back."""
    return np.ascontiguousarray(triangles[:, ::-1]) if Matrix(matrix[:3, :3].tolist()).is_negative else triangles
