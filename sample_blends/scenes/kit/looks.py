"""Materials that read the same in the viewport, in EEVEE and in Cycles."""

import math
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ....addon.blender.materials import node_tree
from ....addon.stored.chunks import REST


def linear(colour: str) -> tuple[float, ...]:
    """A hex code such as #c0392b, as the linear RGBA that Blender stores."""
    channels = [byte / 255 for byte in bytes.fromhex(colour.removeprefix("#"))]
    return (*(c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels), 1.0)


def material(
    name: str, colour: str, roughness: float = 0.6, metallic: float = 0.0, sheen: float = 0.0, mottle: float = 0.0
) -> bpy.types.Material:
    """The material of that name, made on first use. `mottle` (0 to 1) stains it like stone or concrete."""
    if name in bpy.data.materials:
        return bpy.data.materials[name]
    made = bpy.data.materials.new(name)
    made.diffuse_color, made.roughness, made.metallic = linear(colour), roughness, metallic
    tree = node_tree(made)
    shader = tree.nodes["Principled BSDF"].inputs
    shader["Base Color"].default_value = linear(colour)
    shader["Roughness"].default_value = roughness
    shader["Metallic"].default_value = metallic
    shader["Sheen Weight"].default_value = sheen
    if mottle:
        tree.links.new(_stained(tree, linear(colour), mottle), shader["Base Color"])
    return made


def paint(
    obj: bpy.types.Object, look: bpy.types.Material, where: Callable[..., np.ndarray] | None = None
) -> bpy.types.Object:
    """Gives the material to all faces, or to those whose centres (n, 3), in the object's own space, `where` picks."""
    if look.name not in obj.data.materials:
        obj.data.materials.append(look)
    faces = obj.data.polygons
    centres, slots = np.empty((len(faces), 3), np.float32), np.empty(len(faces), np.int32)
    faces.foreach_get("center", centres.ravel())
    faces.foreach_get("material_index", slots)
    slots[where(centres) if where else ...] = obj.data.materials.find(look.name)
    faces.foreach_set("material_index", slots)
    return obj


def stripes(axis: int, width: float) -> Callable[[np.ndarray], np.ndarray]:
    """For `paint`: every other band along an axis."""
    return lambda centres: np.floor(centres[:, axis] / width) % 2 == 1


def smooth(obj: bpy.types.Object, sharper_than: float | None = math.radians(40)) -> bpy.types.Object:
    """Shades smoothly, keeping creases that are sharper than the angle."""
    obj.data.shade_smooth()
    if sharper_than is not None:
        obj.data.set_sharp_from_angle(angle=sharper_than)
    return obj


def _stained(tree: Any, colour: tuple[float, ...], strength: float) -> Any:
    noise, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexNoise", "ValToRGB"))
    noise.location, ramp.location = (-550, 300), (-350, 300)
    noise.inputs["Scale"].default_value, noise.inputs["Detail"].default_value = 1.5, 6.0
    noise.inputs["Roughness"].default_value = 0.7
    dark, light = ramp.color_ramp.elements
    dark.position, dark.color = 0.3, (*(channel * (1 - strength) for channel in colour[:3]), 1.0)
    light.position, light.color = 0.7, colour
    tree.links.new(_unbroken_place(tree), noise.inputs["Vector"])
    tree.links.new(noise.outputs[0], ramp.inputs[0])
    return ramp.outputs["Color"]


def _unbroken_place(tree: Any) -> Any:
    """Object coordinates, or on a chunk those of its source, so that no crack shows before the break."""
    kinds = ("TexCoord", "Attribute", "VectorMath", "Math", "Mix")
    own, rest, length, is_chunk, choice = nodes = [tree.nodes.new(f"ShaderNode{kind}") for kind in kinds]
    for node, location in zip(nodes, ((-950, 100), (-1350, 300), (-1150, 500), (-950, 500), (-750, 300)), strict=True):
        node.location = location
    rest.attribute_name, length.operation, choice.data_type = REST, "LENGTH", "VECTOR"
    is_chunk.operation, is_chunk.inputs[1].default_value = "GREATER_THAN", 0.0
    factor, otherwise, on_chunks = (socket for socket in choice.inputs if socket.enabled)
    tree.links.new(rest.outputs["Vector"], length.inputs[0])
    tree.links.new(length.outputs["Value"], is_chunk.inputs[0])
    tree.links.new(is_chunk.outputs[0], factor)
    tree.links.new(own.outputs["Object"], otherwise)
    tree.links.new(rest.outputs["Vector"], on_chunks)
    return next(socket for socket in choice.outputs if socket.enabled)
