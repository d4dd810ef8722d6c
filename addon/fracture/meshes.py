"""Makes a sealed mesh for each chunk. All values are worked out at once, and each mesh takes its slice."""

from collections.abc import Generator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Material, Mesh

from ...core.fracture.cut import Fracture
from ...core.fracture.shards import Shards
from ...core.fracture.texturing import edges_of, face_normals, flat_maps, weights_in
from ...core.geometry.runs import owners_of
from ...core.geometry.surface import area_vectors, unit
from ..blender.attributes import LAYOUTS
from ..blender.digests import FACES, TEXTURE_SPACE, Parts, parts_of, parts_of_sibling
from ..blender.removal import note_new
from ..stored.chunks import CRACK, REST
from ..stored.seals import seal
from .source import Layer, Original

_FREE_NORMALS = bpy.app.version >= (4, 5)  # which stores custom normals as plain vectors


class _Column(NamedTuple):
    name: str
    kind: str
    domain: str
    values: np.ndarray  # a row for each element of all chunks

    def fill(self, starts: np.ndarray) -> tuple[str, str, np.ndarray, list[int]]:
        """For `foreach_set`: its name, its field, its values in one row, and where each chunk's begin among those."""
        field, dtype, width = LAYOUTS[self.kind]
        return self.name, field, np.ascontiguousarray(self.values, dtype).ravel(), (starts * width).tolist()


def chunk_meshes(original: Original, cut: Fracture, inner: Material | None, name: str) -> Generator[Mesh, None, None]:
    chunks = cut.chunks
    edges, edge_starts, corner_edges = edges_of(chunks)
    corner_starts = chunks.corner_starts[chunks.face_starts]
    starts = {"POINT": chunks.point_starts, "EDGE": edge_starts, "FACE": chunks.face_starts, "CORNER": corner_starts}
    owners = {domain: owners_of(each) for domain, each in starts.items()}
    centres, rest = cut.masses.centres / original.metres, chunks.points / original.metres
    looks, normals = _looks(original, chunks)
    columns = [
        _Column("position", "FLOAT_VECTOR", "POINT", rest - centres[owners["POINT"]]),
        _Column(".edge_verts", "INT32_2D", "EDGE", edges - chunks.point_starts[owners["EDGE"], None]),
        _Column(".corner_vert", "INT", "CORNER", chunks.corners - chunks.point_starts[owners["CORNER"]]),
        _Column(".corner_edge", "INT", "CORNER", corner_edges - edge_starts[owners["CORNER"]]),
        _Column(REST, "FLOAT_VECTOR", "POINT", rest),
        _Column(CRACK, "INT", "FACE", np.maximum(-chunks.tags, 0)),
        *looks,
    ]
    loop_starts = (chunks.corner_starts[:-1] - corner_starts[owners["FACE"]]).astype(np.int32)
    face_starts, parts = chunks.face_starts.tolist(), Parts()
    is_stored_as_set = (normals is None or _FREE_NORMALS) and all(each.kind != "BYTE_COLOR" for each in columns)
    fills = [each.fill(starts[each.domain]) for each in columns]
    counts = np.stack([np.diff(each) - 1 for each in starts.values()], axis=1).tolist()  # the template has one of each
    texture_middles, texture_size = original.texture_space[0] - centres, original.texture_space[1]
    spaces = np.column_stack([texture_middles, np.tile(texture_size, (len(centres), 1))]).astype(np.float32)

    template = _template(original, columns, inner, name)
    try:
        for chunk, (more_points, more_edges, more_faces, more_corners) in enumerate(counts):
            mesh = note_new(template.copy())
            try:
                mesh.vertices.add(more_points)
                mesh.edges.add(more_edges)
                mesh.loops.add(more_corners)
                mesh.polygons.add(more_faces)
                filled, attributes = {FACES: loop_starts[face_starts[chunk] : face_starts[chunk + 1]]}, mesh.attributes
                mesh.polygons.foreach_set("loop_start", filled[FACES])
                for attribute, field, values, at in fills:
                    filled[attribute] = values[at[chunk] : at[chunk + 1]]
                    attributes[attribute].data.foreach_set(field, filled[attribute])
                mesh.texspace_location, filled[TEXTURE_SPACE] = texture_middles[chunk].tolist(), spaces[chunk]
                if normals is not None and not _FREE_NORMALS:
                    mesh.normals_split_custom_set(normals[slice(*corner_starts[chunk : chunk + 2])].tolist())
                parts = parts_of_sibling(parts, filled) if parts and is_stored_as_set else parts_of(mesh)
                seal(mesh, parts)
            except BaseException:
                bpy.data.meshes.remove(mesh)
                raise
            yield mesh
    finally:
        bpy.data.meshes.remove(template)


def _template(original: Original, columns: list[_Column], inner: Material | None, name: str) -> Mesh:
    """Copying it is much quicker than giving each mesh its layers, and giving a mesh a material visits every object."""
    mesh = bpy.data.meshes.new(name)
    for elements in (mesh.vertices, mesh.edges, mesh.loops, mesh.polygons):
        elements.add(1)
    for material in (*original.materials, inner):
        mesh.materials.append(material)
    for column in columns:
        if column.name not in mesh.attributes:
            mesh.attributes.new(column.name, column.kind, column.domain)
    maps, colours, chosen = mesh.uv_layers, mesh.color_attributes, original.chosen
    maps.active = maps.get(chosen.active_map, maps[0])
    maps.get(chosen.render_map, maps[0]).active_render = True
    if colours:
        colours.active_color_name = chosen.active_colour or colours[0].name
        colours.default_color_name = chosen.render_colour or colours[0].name
    mesh.use_auto_texspace = False
    mesh.texspace_size = original.texture_space[1].tolist()
    return mesh


def _looks(original: Original, chunks: Shards) -> tuple[list[_Column], Any]:
    """Materials, shading, maps and other layers; and the corners' normals, if they are not those of their faces."""
    is_outer, sizes = chunks.tags >= 0, np.diff(chunks.corner_starts)
    triangle_of = np.maximum(chunks.tags, 0)
    outer = np.flatnonzero(np.repeat(is_outer, sizes))
    triangles, corners = np.repeat(triangle_of, sizes)[outer], original.source.vertices[original.source.triangles]
    weights = weights_in(corners, triangles, chunks.points[chunks.corners[outer]])

    def blended(values: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ijk->ik", weights, values[triangles])

    def carried(layer: Layer) -> np.ndarray:
        if layer.domain == "FACE":
            return layer.values[triangle_of, 0] * is_outer[:, None]
        rows, count = (
            (outer, len(chunks.corners)) if layer.domain == "CORNER" else (chunks.corners[outer], len(chunks.points))
        )
        # glTF multiplies a material by the colour attribute, so inner faces are white.
        values = maps.copy() if layer.is_map else np.full((count, layer.values.shape[2]), float("COLOR" in layer.kind))
        values[rows] = blended(layer.values)
        return values

    maps = flat_maps(chunks)
    columns = [_Column(layer.name, layer.kind, layer.domain, carried(layer)) for layer in original.layers]
    if not any(layer.is_map for layer in original.layers):
        columns.append(_Column("UVMap", "FLOAT2", "CORNER", maps))
    slots = np.where(is_outer, original.slots[triangle_of], len(original.materials))
    columns.append(_Column("material_index", "INT", "FACE", slots))
    if original.normals is None:
        return [*columns, _Column("sharp_face", "BOOLEAN", "FACE", np.ones(len(slots), bool))], None

    # The back of a shell takes its front's normals, reversed. Its rim and the caps of holes are flat.
    flat = face_normals(chunks)
    agreement = np.einsum("ij,ij->i", flat, unit(area_vectors(corners))[triangle_of])
    follows = is_outer & (np.abs(agreement) > 0.7)
    normals = np.repeat(flat, sizes, axis=0)
    signs = np.repeat(np.sign(agreement) * follows, sizes)[outer, None]
    normals[outer] = np.where(signs != 0, signs * unit(blended(original.normals)), normals[outer])
    columns.append(_Column("sharp_face", "BOOLEAN", "FACE", ~(follows & original.smooth[triangle_of])))
    if _FREE_NORMALS:
        columns.append(_Column("custom_normal", "FLOAT_VECTOR", "CORNER", normals))
    return columns, normals
