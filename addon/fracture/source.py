"""Reads the object to be cut, after its modifiers."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Material, Mesh, Object
from mathutils import Matrix

from ...core.errors import FlotsamError
from ...core.fracture.cut import Source
from ...core.fracture.settings import FractureSettings
from ...core.geometry.surface import cone_volumes
from ..blender.attributes import LAYOUTS, read_attribute
from ..read.fracture import evaluated_mesh
from ..read.mesh import (
    group_weights,
    local_positions,
    mesh_faces,
    read_array,
    transformed,
    triangle_faces,
    world_positions,
)
from ..read.stage import settings_from

_BLENDABLE = {kind for kind, layout in LAYOUTS.items() if layout.dtype is np.float32}
_FLUSH = 1e-4  # of an object's size: a thinner overlap is a touch


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    domain: str  # POINT, CORNER or FACE
    values: np.ndarray  # (triangles, 3, width): at each corner of the source's triangles
    is_map: bool  # a UV map


class ChosenLayers(NamedTuple):
    """The names of the UV maps and the colours that are active, and that render."""

    active_map: str
    render_map: str
    active_colour: str
    render_colour: str


@dataclass(frozen=True)
class Original:
    """An object in the space where it is cut: its own axes, with its scale applied, in metres."""

    obj: Object
    source: Source
    settings: FractureSettings
    matrix: Matrix  # its world matrix
    rotation: Matrix  # (3, 3), from the space of the cut to the world
    metres: float  # in a Blender unit
    materials: list[Material | None]
    slots: np.ndarray  # (triangles,) each one's material
    smooth: np.ndarray  # (triangles,) bool
    normals: np.ndarray | None  # (triangles, 3, 3); None if all faces are flat
    layers: list[Layer]
    chosen: ChosenLayers
    texture_space: np.ndarray  # (2, 3) in Blender units: the middle and half size of its Generated coordinates

    @cached_property
    def rank(self) -> tuple[float, str]:
        """By volume, as far as rounding lets that tell."""
        corners = self.source.vertices[self.source.triangles] - self.source.vertices.mean(axis=0)
        return float(f"{abs(cone_volumes(corners).sum()):.3e}"), self.source.name


def read_original(obj: Object, depsgraph: Depsgraph, metres: float, options: dict[str, Any]) -> Original:
    """`options` take the place of the object's own settings."""
    evaluated, stored = obj.evaluated_get(depsgraph), obj.flotsam.fracture
    matrix = evaluated.matrix_world.copy()
    rotation = _rotation_of(np.array(matrix.to_3x3()))
    shape = rotation.T @ np.array(matrix.to_3x3())

    def from_world(points: np.ndarray) -> np.ndarray:
        return (points - np.array(matrix.translation)) @ rotation * metres

    pattern = options.get("pattern", stored.pattern)
    points = (
        from_world(_world_points(stored.points_object, depsgraph))
        if pattern == "POINTS" and stored.points_object
        else None
    )
    with evaluated_mesh(obj, depsgraph) as mesh:
        if not mesh.polygons:
            raise FlotsamError(f'"{obj.name}" has no faces. Fill it with faces, or realise its instances.')
        local = local_positions(mesh)
        world_positions(obj, local, np.array(matrix))  # for its check
        vertices = local @ shape.T * metres
        loops = read_array(mesh.loop_triangles, "loops", np.int32, 3)[:, :: 1 if np.linalg.det(shape) > 0 else -1]
        triangles, faces = mesh_faces(mesh)[0][loops], triangle_faces(mesh)
        weights = _paint(obj, mesh) if pattern == "PAINTED" else None

        if stored.focus_object:
            focus = from_world(np.array(stored.focus_object.evaluated_get(depsgraph).matrix_world.translation))
        else:
            focus = (vertices.min(axis=0) + vertices.max(axis=0)) / 2 + np.sign(shape.diagonal()) * stored.focus_offset
        settings = settings_from(
            FractureSettings,
            stored,
            **options,
            focus=tuple(focus),
            grain=None if stored.grain == "AUTO" else "XYZ".index(stored.grain),
            brick_size=tuple(stored.brick_size) if stored.use_brick_size else None,
            up=int(np.abs(rotation[2]).argmax()),
        )
        materials = _materials(evaluated, mesh)
        smooth = read_array(mesh.polygons, "use_smooth", bool)[faces]
        normals = None
        if smooth.any() or mesh.has_custom_normals:
            normals = (read_array(mesh.corner_normals, "vector", np.float32, 3) @ np.linalg.inv(shape))[loops]
        space = obj.data if obj.type == "MESH" and obj.modifiers else mesh
        return Original(
            obj,
            Source(obj.name, vertices, triangles, weights, points, _hits(stored.hits, shape * metres)),
            settings,
            matrix,
            Matrix(rotation.tolist()),
            metres,
            materials,
            np.clip(read_array(mesh.polygons, "material_index", np.int32), 0, len(materials) - 1)[faces],
            smooth,
            normals,
            list(_layers(mesh, {"POINT": triangles, "CORNER": loops, "FACE": np.repeat(faces[:, None], 3, axis=1)})),
            chosen_layers(mesh),
            np.array([space.texspace_location, space.texspace_size]) * shape.diagonal(),
        )


def _hits(stored: str, shape: np.ndarray) -> np.ndarray | None:
    if not stored:
        return None
    hits = np.array(json.loads(stored), float)
    hits[:, :3] = hits[:, :3] @ shape.T
    hits[:, 3] *= np.cbrt(abs(np.linalg.det(shape)))
    return hits


def with_carvers(original: Original, family: Sequence[Original]) -> Original:
    """Of two objects that overlap, the smaller is carved."""
    if not original.obj.flotsam.fracture.carve:
        return original
    own, carvers = original.source.vertices, []
    for other in (each for each in family if each.rank > original.rank):
        world = (
            other.source.vertices @ np.array(other.rotation).T
            + np.array(other.matrix.translation - original.matrix.translation) * other.metres
        )
        vertices = world @ np.array(original.rotation)
        shared = np.minimum(own.max(axis=0), vertices.max(axis=0)) - np.maximum(own.min(axis=0), vertices.min(axis=0))
        if (shared > _FLUSH * np.ptp(own, axis=0).max()).all():
            carvers.append((vertices, other.source.triangles))
    return replace(original, source=replace(original.source, carvers=tuple(carvers)))


def _rotation_of(linear: np.ndarray) -> np.ndarray:
    """The rotation nearest to a matrix. A mirror is left with the scale."""
    left, _, right = np.linalg.svd(linear / np.linalg.norm(linear, axis=0))
    rotation = left @ right
    if np.linalg.det(rotation) < 0:
        rotation[:, rotation.diagonal().argmin()] *= -1
    return rotation


def _world_points(obj: Object, depsgraph: Depsgraph) -> np.ndarray:
    with evaluated_mesh(obj, depsgraph) as mesh:
        return transformed(local_positions(mesh), np.array(obj.evaluated_get(depsgraph).matrix_world))


def _paint(obj: Object, mesh: Mesh) -> np.ndarray | None:
    name = obj.flotsam.fracture.paint_group or getattr(obj.vertex_groups.active, "name", "")
    return group_weights(obj, mesh, name, "Paint Group") if name else None


def _materials(evaluated: Object, mesh: Mesh) -> list[Material | None]:
    """Slots may be the object's own, and a node modifier may add to the mesh's."""
    found = [slot.material for slot in evaluated.material_slots]
    found += list(mesh.materials)[len(found) :]
    return [material and material.original for material in found] or [None]


def _layers(mesh: Mesh, rows: dict[str, np.ndarray]) -> Iterator[Layer]:
    for attribute in mesh.attributes:
        name, kind = attribute.name, attribute.data_type
        is_blenders = name.startswith((".", "flotsam_")) or name in ("position", "custom_normal")
        if kind in _BLENDABLE and attribute.domain in rows and not is_blenders:
            values = read_attribute(attribute).reshape(len(attribute.data), -1)
            yield Layer(name, kind, attribute.domain, values[rows[attribute.domain]], name in mesh.uv_layers)


def chosen_layers(mesh: Mesh) -> ChosenLayers:
    maps, colours = mesh.uv_layers, mesh.color_attributes
    active = maps.active.name if maps.active else ""
    rendered = next((layer.name for layer in maps if layer.active_render), "")
    return ChosenLayers(active, rendered, colours.active_color_name, colours.default_color_name)
