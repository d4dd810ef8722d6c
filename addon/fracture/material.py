"""The default material of inner faces: a 3D texture in the unbroken object's space, which stays put as chunks fly."""

from typing import Any

import numpy as np
from bpy.types import Material

from ..blender.materials import Shader, is_see_through, principled
from ..stored.chunks import REST, made_here

_STONE, _WOOD = (0.46, 0.44, 0.41), (0.62, 0.42, 0.22)


def new_inner_material(name: str, outer: Material | None, size: float, metres: float, grain: int | None) -> Material:
    """Glass within glass, wood along a grain, and otherwise stone. `size` is that of a chunk, in metres."""
    shader, outside = Shader(name), principled(outer)
    made_here(shader.material)
    rest = shader.add("ShaderNodeAttribute", attribute_name=REST).outputs["Vector"]
    scale = np.full(3, 9 * metres / size)
    if grain is not None:
        scale[grain] /= 25
    place = shader.out("ShaderNodeVectorMath", {0: rest, 1: scale.tolist()}, operation="MULTIPLY")
    noise = shader.out("ShaderNodeTexNoise", {"Vector": place, "Scale": 1, "Detail": 5, "Roughness": 0.65})
    bump: dict[str | int, Any] = {
        "Height": noise,
        "Distance": 0.03 * size / metres,
        "Strength": 0.1 if is_see_through(outer) else 0.6,
    }
    shader.feed({"Normal": shader.out("ShaderNodeBump", bump)})

    has_colour = outside and not outside.inputs["Base Color"].is_linked
    tint = np.array(outside.inputs["Base Color"].default_value[:3] if has_colour else (1, 1, 1))
    if is_see_through(outer):
        shader.feed({"Base Color": (*tint * (0.8, 0.95, 0.9), 1), "Transmission Weight": 1, "Roughness": 0.12})
        shader.material.diffuse_color = (0.45, 0.7, 0.62, 1)
        return shader.material
    base = np.array(_STONE if grain is None else _WOOD)
    base = (base + tint) / 2 if has_colour else base
    ramp = shader.add("ShaderNodeValToRGB", {0: noise})
    for stop, position, brightness in zip(ramp.color_ramp.elements, (0.3, 0.7), (0.5, 1.25), strict=True):
        stop.position, stop.color = position, (*np.minimum(base * brightness, 1), 1)
    shader.feed({"Base Color": ramp.outputs[0], "Roughness": 0.9})
    shader.material.diffuse_color = (*base, 1)
    return shader.material
