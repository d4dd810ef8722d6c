"""The default material of inner faces: a 3D texture in the unbroken object's space, which stays put as chunks fly."""

import numpy as np
from bpy.types import Material

from ..blender.materials import Shader, is_see_through, principled
from ..stored.chunks import REST, made_here

_STONE, _WOOD, _GLASS = np.array([(0.46, 0.44, 0.41), (0.62, 0.42, 0.22), (0.8, 0.95, 0.9)])
_GLASS_IN_VIEWPORT = (0.45, 0.7, 0.62, 1)
_SPECKLES_A_CHUNK = 9  # across it
_FIBRE_LENGTH = 25  # times its width


def new_inner_material(name: str, outer: Material | None, size: float, metres: float, grain: int | None) -> Material:
    """Glass within glass, wood along a grain, and otherwise stone. `size` is that of a chunk, in metres."""
    shader, is_glass, tint = Shader(name), is_see_through(outer), _plain_colour(outer)
    scale = np.full(3, _SPECKLES_A_CHUNK * metres / size)
    if grain is not None:
        scale[grain] /= _FIBRE_LENGTH
    rest = shader.add("ShaderNodeAttribute", attribute_name=REST).outputs["Vector"]
    place = shader.vector("MULTIPLY", rest, scale.tolist())
    noise = shader.out("ShaderNodeTexNoise", {"Vector": place, "Scale": 1, "Detail": 5, "Roughness": 0.65})
    bump = {"Height": noise, "Distance": 0.03 * size / metres, "Strength": 0.1 if is_glass else 0.6}
    normal = shader.out("ShaderNodeBump", bump)
    if is_glass:
        colour = _GLASS if tint is None else _GLASS * tint
        surface = {"Base Color": (*colour, 1), "Transmission Weight": 1, "Roughness": 0.12, "Normal": normal}
        return made_here(shader.finish(surface, _GLASS_IN_VIEWPORT))

    base = _STONE if grain is None else _WOOD
    base = base if tint is None else (base + tint) / 2
    ramp = shader.add("ShaderNodeValToRGB", {0: noise})
    for stop, position, brightness in zip(ramp.color_ramp.elements, (0.3, 0.7), (0.5, 1.25), strict=True):
        stop.position, stop.color = position, (*np.minimum(base * brightness, 1), 1)
    return made_here(shader.finish({"Base Color": ramp.outputs[0], "Roughness": 0.9, "Normal": normal}, (*base, 1)))


def _plain_colour(material: Material | None) -> np.ndarray | None:
    """None if it has no colour, or a texture."""
    surface = principled(material)
    colour = surface.inputs["Base Color"] if surface else None
    return None if colour is None or colour.is_linked else np.array(colour.default_value[:3])
