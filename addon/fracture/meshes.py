"""Makes a sealed mesh for each chunk, or one for all. Values are worked out at once, and each takes its slice."""

from collections.abc import Generator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ...core.errors import FlotsamError
from ...core.fracture.cut import Fracture
from ...core.fracture.shards import Shards
from ...core.fracture.texturing import edges_of, face_normals, flat_maps, weights_in
from ...core.geometry.runs import owners_of, starts_of
from ...core.geometry.surface import area_vectors, sum_by, unit
from ..blender.attributes import LAYOUTS, read_attribute, write_attribute
from ..blender.digests import FACES, TEXTURE_SPACE, Parts, parts_of, parts_of_sibling
from ..blender.removal import note_new
from ..blender.versions import HAS_FREE_NORMALS
from ..read.mesh import local_positions, mesh_faces, read_array
from ..stored.chunks import CRACK, LINEAGE, REST, packed_lineages
from ..stored.seals import seal
from .source import ChosenLayers, Layer, Original, chosen_layers

_DOMAINS = ("POINT", "EDGE", "FACE", "CORNER")
_INDICES = {".edge_verts": "POINT", ".corner_vert": "POINT", ".corner_edge": "EDGE"}  # and what they number


class _Column(NamedTuple):
    name: str
    kind: str
    domain: str
    values: np.ndarray  # a row for each element of all chunks

    def fill(self, starts: np.ndarray) -> tuple[str, str, np.ndarray, list[int]]:
        """For `foreach_set`: its name, its field, its values in one row, and where each chunk's begin among those."""
        field, dtype, width = LAYOUTS[self.kind]
        return self.name, field, np.ascontiguousarray(self.values, dtype).ravel(), (starts * width).tolist()


class Chunked(NamedTuple):
    """All chunks as one mesh, whose elements are in the order of their chunks."""

    starts: dict[str, np.ndarray]  # by domain: where each chunk's elements begin
    loop_starts: np.ndarray  # of each face
    columns: list[_Column]
    normals: Any  # of the corners, or None if they are those of their faces
    centres: np.ndarray  # (n, 3)
    lineages: np.ndarray  # (n, levels)
    materials: list[Material | None]
    chosen: ChosenLayers
    texture_space: np.ndarray


def chunked_cut(original: Original, cut: Fracture, inner: Material | None) -> Chunked:
    chunks = cut.chunks
    edges, edge_starts, corner_edges = edges_of(chunks)
    starts = chunks.point_starts, edge_starts, chunks.face_starts, chunks.corner_starts[chunks.face_starts]
    rest, (looks, normals) = chunks.points / original.metres, _looks(original, chunks)
    columns = [
        _Column("position", "FLOAT_VECTOR", "POINT", rest),
        _Column(".edge_verts", "INT32_2D", "EDGE", edges),
        _Column(".corner_vert", "INT", "CORNER", chunks.corners),
        _Column(".corner_edge", "INT", "CORNER", corner_edges),
        _Column(REST, "FLOAT_VECTOR", "POINT", rest),
        _Column(CRACK, "INT", "FACE", np.maximum(-chunks.tags, 0)),
        *looks,
    ]
    shape = dict(zip(_DOMAINS, starts, strict=True)), chunks.corner_starts[:-1], columns, normals
    lineages, materials = cut.ancestors[:, ::-1], [*original.materials, inner]
    return Chunked(
        *shape, cut.masses.centres / original.metres, lineages, materials, original.chosen, original.texture_space
    )


def chunked_mesh(packed: Object) -> Chunked:
    """As the artist has left it."""
    mesh, lineages = packed.data, packed_lineages(packed)
    (corners, corner_starts), edges = mesh_faces(mesh), read_attribute(mesh.attributes[".edge_verts"])
    _, firsts, chunk = np.unique(lineages[:, 0], return_index=True, return_inverse=True)
    if (chunk[edges[:, 0]] != chunk[edges[:, 1]]).any():
        raise FlotsamError(f'"{packed.name}" has edges between two chunks. Delete those, or fracture it again.')
    owners = chunk, chunk[edges[:, 0]], chunk[corners[corner_starts[:-1]]], chunk[corners]
    order = {domain: np.argsort(each, kind="stable") for domain, each in zip(_DOMAINS, owners, strict=True)}
    starts = {
        domain: starts_of(np.bincount(each, minlength=len(firsts)))
        for domain, each in zip(_DOMAINS, owners, strict=True)
    }
    columns = []
    for each in mesh.attributes:
        if (
            each.data_type in LAYOUTS
            and each.name not in (*LINEAGE, "custom_normal")
            and (each.name in _INDICES or each.name[0] != ".")
        ):
            values = read_attribute(each)[order[each.domain]]
            values = np.argsort(order[_INDICES[each.name]])[values] if each.name in _INDICES else values
            columns.append(_Column(each.name, each.data_type, each.domain, values))
    normals = (
        read_array(mesh.corner_normals, "vector", np.float32, 3)[order["CORNER"]] if mesh.has_custom_normals else None
    )
    centres = sum_by(chunk, local_positions(mesh).astype(float), len(firsts)) / np.bincount(chunk)[:, None]
    shape = starts, starts_of(np.diff(corner_starts)[order["FACE"]])[:-1], columns, normals
    space = np.array([mesh.texspace_location, mesh.texspace_size])
    return Chunked(*shape, centres, lineages[firsts], list(mesh.materials), chosen_layers(mesh), space)


def packed_mesh(chunked: Chunked, name: str) -> Mesh:
    of_points = chunked.lineages[owners_of(chunked.starts["POINT"])].T
    columns = [
        *chunked.columns,
        *(_Column(name, "INT", "POINT", each) for name, each in zip(LINEAGE, of_points, strict=False)),
    ]
    mesh = _template(chunked, columns, name)
    for elements, starts in zip(
        (mesh.vertices, mesh.edges, mesh.polygons, mesh.loops), chunked.starts.values(), strict=True
    ):
        elements.add(int(starts[-1]) - 1)
    mesh.polygons.foreach_set("loop_start", chunked.loop_starts.astype(np.int32))
    for column in columns:
        write_attribute(mesh.attributes[column.name], column.values)
    mesh.texspace_location = chunked.texture_space[0].tolist()
    mesh.update()
    if chunked.normals is not None:  # these turn with their faces, which plain vectors would not
        mesh.normals_split_custom_set(chunked.normals.tolist())
    return seal(mesh)


def chunk_meshes(chunked: Chunked, name: str) -> Generator[Mesh, None, None]:
    starts, centres, normals = chunked.starts, chunked.centres, chunked.normals
    owners, corner_starts = {domain: owners_of(each) for domain, each in starts.items()}, starts["CORNER"]

    def local(column: _Column) -> _Column:
        if column.name == "position":
            return column._replace(values=column.values - centres[owners["POINT"]])
        if column.name in _INDICES:
            return column._replace(values=(column.values.T - starts[_INDICES[column.name]][owners[column.domain]]).T)
        return column

    columns = list(map(local, chunked.columns))
    if normals is not None and HAS_FREE_NORMALS:
        columns.append(_Column("custom_normal", "FLOAT_VECTOR", "CORNER", normals))
    loop_starts = (chunked.loop_starts - corner_starts[owners["FACE"]]).astype(np.int32)
    face_starts, parts = starts["FACE"].tolist(), Parts()
    is_stored_as_set = (normals is None or HAS_FREE_NORMALS) and all(each.kind != "BYTE_COLOR" for each in columns)
    fills = [each.fill(starts[each.domain]) for each in columns]
    counts = np.stack([np.diff(each) - 1 for each in starts.values()], axis=1).tolist()  # the template has one of each
    texture_middles, texture_size = chunked.texture_space[0] - centres, chunked.texture_space[1]
    spaces = np.column_stack([texture_middles, np.tile(texture_size, (len(centres), 1))]).astype(np.float32)

    template = _template(chunked, columns, name)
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
                if normals is not None and not HAS_FREE_NORMALS:
                    mesh.normals_split_custom_set(normals[slice(*corner_starts[chunk : chunk + 2])].tolist())
                parts = parts_of_sibling(parts, filled) if parts and is_stored_as_set else parts_of(mesh)
                seal(mesh, parts)
            except BaseException:
                bpy.data.meshes.remove(mesh)
                raise
            yield mesh
    finally:
        bpy.data.meshes.remove(template, do_unlink=False)  # nothing points at it, and the search visits every object


def _template(chunked: Chunked, columns: list[_Column], name: str) -> Mesh:
    """Copying it is much quicker than giving each mesh its layers, and giving a mesh a material visits every object."""
    mesh = bpy.data.meshes.new(name)
    for elements in (mesh.vertices, mesh.edges, mesh.loops, mesh.polygons):
        elements.add(1)
    for material in chunked.materials:
        mesh.materials.append(material)
    for column in columns:
        if column.name not in mesh.attributes:
            mesh.attributes.new(column.name, column.kind, column.domain)
    maps, colours, chosen = mesh.uv_layers, mesh.color_attributes, chunked.chosen
    if maps:
        maps.active = maps.get(chosen.active_map, maps[0])
        maps.get(chosen.render_map, maps[0]).active_render = True
    if colours:
        colours.active_color_name = chosen.active_colour or colours[0].name
        colours.default_color_name = chosen.render_colour or colours[0].name
    mesh.use_auto_texspace = False
    mesh.texspace_size = chunked.texture_space[1].tolist()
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
    return columns, normals
