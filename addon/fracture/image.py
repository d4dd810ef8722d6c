"""Bakes the inner material to an image, for engines and formats that have no procedural textures."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object

from ...core.errors import FlotsamError
from ...core.fracture.atlas import atlas_of
from ...core.fracture.shards import Shards
from ...core.fracture.texturing import flat_maps
from ...core.geometry.runs import owners_of, starts_of
from ..blender.attributes import read_attribute
from ..blender.materials import Shader, node_tree, principled
from ..blender.units import metres_in_a_unit
from ..read.fracture import read_cut
from ..read.mesh import mesh_faces, read_array
from ..roles.fracture import drop_material
from ..stored.chunks import REST, chunks_of, is_packed, made_here
from ..stored.seals import changed_parts, reseal

_GUTTER = 2  # pixels around each crack
_KEPT_INPUTS = ("Roughness", "Metallic", "IOR", "Alpha", "Transmission Weight")


def use_image(source: Object, size: int) -> None:
    """Lays the cracks out side by side, at one density, and bakes the inner material's colour onto them."""
    material = source.flotsam.fracture.inner_material
    if material is None:
        raise FlotsamError(f'"{source.name}" has no Inner Material to bake. Choose one.')
    chunks, shards = _at_rest(source)
    atlas = atlas_of(shards, size, _GUTTER)
    if atlas is None:
        raise FlotsamError(f'"{source.name}" has too many cracks for an image of {size} pixels. Choose a larger one.')
    image = _baked(f"{source.name} Inside", material, shards, atlas, size)
    shader, model = Shader(f"{source.name} Inside Image"), principled(material)
    surface = {name: model.inputs[name].default_value for name in _KEPT_INPUTS} if model else {}
    shader.finish(surface | {"Base Color": shader.out("ShaderNodeTexImage", image=image)}, material.diffuse_color)
    drop_material(source, "image_material")
    _map_inner_faces(chunks, shards, atlas)
    source.flotsam.fracture.image_material = made_here(shader.material)


def use_procedural(source: Object) -> None:
    chunks, shards = _at_rest(source)
    _map_inner_faces(chunks, shards, flat_maps(shards) * metres_in_a_unit(bpy.context.scene))
    drop_material(source, "image_material")


def _at_rest(source: Object) -> tuple[list[Object], Shards]:
    """The chunks where they were cut, wherever they are now."""
    chunks = [chunk for chunk in chunks_of(source) if chunk.data.polygons and REST in chunk.data.attributes]
    shards = read_cut(chunks, np.tile(np.eye(4), (len(chunks), 1, 1))).shards if chunks else None
    if shards is None or not (shards.tags < 0).any():
        raise FlotsamError(f'"{source.name}" has no inner faces. Fracture it into more chunks.')
    if is_packed(chunks[0]) and not np.array_equal(shards.corners, mesh_faces(chunks[0].data)[0]):
        raise FlotsamError(f'"{chunks[0].name}" has been remodelled. Unpack it first.')
    rest = np.concatenate([read_attribute(chunk.data.attributes[REST]) for chunk in chunks])
    return chunks, shards._replace(points=rest.astype(float))


def _map_inner_faces(chunks: list[Object], shards: Shards, maps: np.ndarray) -> None:
    inner = (shards.tags < 0)[owners_of(shards.corner_starts), None]
    starts = starts_of([len(chunk.data.loops) for chunk in chunks])
    for chunk, first, end in zip(chunks, starts, starts[1:], strict=False):
        untouched = set(chunk.data.uv_layers.keys()) - changed_parts(chunk.data)
        for layer in chunk.data.uv_layers:
            values = np.where(inner[first:end], maps[first:end], read_array(layer.uv, "vector", np.float32, 2))
            layer.uv.foreach_set("vector", values.astype(np.float32).ravel())
        reseal(chunk.data, untouched)
        chunk.data.update_tag()


def _baked(name: str, material: Material, shards: Shards, atlas: np.ndarray, size: int) -> Image:
    """By Cycles, in a scene of its own, so that the artist's settings and selection are not touched."""
    data = bpy.data
    with ExitStack() as scratch, ExitStack() as on_failure:
        image = data.images.new(name, size, size)
        on_failure.callback(data.images.remove, image)
        glowing = _glowing(material, image)
        scratch.callback(data.materials.remove, glowing)
        mesh = _inner_faces(shards, atlas)
        scratch.callback(data.meshes.remove, mesh)
        mesh.materials.append(glowing)
        canvas = data.objects.new(".Flotsam Canvas", mesh)
        scene: Any = data.scenes.new(".Flotsam Bake")
        scratch.callback(data.objects.remove, canvas)
        scratch.callback(data.scenes.remove, scene)
        scene.collection.objects.link(canvas)
        layer = scene.view_layers[0]
        try:
            scene.render.engine = "CYCLES"
            scene.cycles.samples, scene.cycles.use_denoising = 1, False
            layer.update()
            canvas.select_set(True, view_layer=layer)
            layer.objects.active = canvas
            chosen = {"selected_objects": [canvas], "active_object": canvas, "object": canvas}
            with bpy.context.temp_override(scene=scene, view_layer=layer, **chosen):
                bpy.ops.object.bake(type="EMIT", margin=2 * _GUTTER, margin_type="EXTEND", use_clear=True)
        except (TypeError, RuntimeError) as error:
            raise FlotsamError(f'"{name}" could not be baked ({error}). Enable the Cycles add-on.') from error
        image.pack()
        on_failure.pop_all()
    return made_here(image)


def _glowing(material: Material, target: Image) -> Material:
    """A copy that emits its base colour, which bakes alike for matt, metal and glass."""
    copy = material.copy()
    tree = node_tree(copy)
    nodes, links = tree.nodes, tree.links
    colours = (node.inputs.get("Base Color") or node.inputs.get("Color") for node in nodes if "BSDF" in node.type)
    colour, emission = next(filter(None, colours), None), nodes.new("ShaderNodeEmission")
    emission.inputs[0].default_value = colour.default_value if colour else material.diffuse_color
    if colour and colour.is_linked:
        links.new(colour.links[0].from_socket, emission.inputs[0])
    for output in [node for node in nodes if node.type == "OUTPUT_MATERIAL"]:
        nodes.remove(output)
    links.new(emission.outputs[0], nodes.new("ShaderNodeOutputMaterial").inputs[0])
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image, nodes.active.select = target, True
    return copy


def _inner_faces(shards: Shards, atlas: np.ndarray) -> Mesh:
    """With the atlas as the active map, and the flat maps, which the material may use, as the one that renders."""
    inner, sizes = shards.tags < 0, np.diff(shards.corner_starts)
    corners = np.repeat(inner, sizes)
    mesh, points = bpy.data.meshes.new(".Flotsam Canvas"), shards.points.astype(np.float32).ravel()
    mesh.vertices.add(len(shards.points))
    mesh.loops.add(int(corners.sum()))
    mesh.polygons.add(int(inner.sum()))
    mesh.vertices.foreach_set("co", points)
    mesh.loops.foreach_set("vertex_index", shards.corners[corners])
    mesh.polygons.foreach_set("loop_start", (np.cumsum(sizes[inner]) - sizes[inner]).astype(np.int32))
    mesh.update(calc_edges=True)
    mesh.attributes.new(REST, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", points)
    for name, maps in (("UVMap", flat_maps(shards)), ("Atlas", atlas)):
        mesh.uv_layers.new(name=name).uv.foreach_set("vector", maps[corners].astype(np.float32).ravel())
    mesh.uv_layers.active = mesh.uv_layers["Atlas"]
    return mesh
