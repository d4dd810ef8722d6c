"""The ready material: glossy water with fine ripples, and lacy foam where the attribute "foam" asks for it."""

import bpy
from bpy.types import Material

from ..blender.materials import Shader
from ..stored.seals import seal

_MARK = "flotsam_water"
_COLOUR = (0.006, 0.04, 0.05, 1.0)
_AERATED = (0.07, 0.28, 0.3, 1.0)  # under thin foam
_FOAM = (0.85, 0.88, 0.88, 1.0)
_IN_VIEWPORT = (0.03, 0.2, 0.28, 1.0)


def is_water_material(material: Material | None) -> bool:
    return material is not None and material.get(_MARK) is not None


def water_material() -> Material:
    """The file's own, with whatever the artist has made of it, or a new one."""
    known = (material for material in bpy.data.materials if is_water_material(material) and not material.library)
    return next(known, None) or _build()


def _build() -> Material:
    shader = Shader("Flotsam Water")
    amount, place = shader.attribute("foam", label="Foam"), shader.out("ShaderNodeNewGeometry")
    # Thin foam survives only along the lines where a noise crosses its middle value, which draws a lace.
    pattern = {"Vector": place, "Scale": 7.0, "Detail": 4.0, "Roughness": 0.7}
    noise = shader.out("ShaderNodeTexNoise", pattern, label="Foam Pattern")
    excess = shader.math("MULTIPLY_ADD", shader.math("ABSOLUTE", shader.math("SUBTRACT", noise, 0.5)), -4.0, amount)
    edge = {"Value": excess, "From Min": 0.05, "From Max": 0.6}
    cover = shader.out("ShaderNodeMapRange", edge, interpolation_type="SMOOTHSTEP", label="Foam Cover")

    water = shader.out(
        "ShaderNodeMix", {0: amount, "A": _COLOUR, "B": _AERATED}, data_type="RGBA", label="Water Colour"
    )
    colour = shader.out("ShaderNodeMix", {0: cover, "A": water, "B": _FOAM}, data_type="RGBA", label="Foam Colour")
    roughness = shader.out("ShaderNodeMapRange", {"Value": cover, "To Min": 0.04, "To Max": 0.7}, label="Roughness")
    ripples = shader.out("ShaderNodeTexNoise", {"Vector": place, "Scale": 3.0, "Detail": 2.0}, label="Ripples")
    normal = shader.out("ShaderNodeBump", {"Height": ripples, "Strength": 0.5, "Distance": 0.02})
    surface = {"Base Color": colour, "Roughness": roughness, "IOR": 1.333, "Normal": normal}
    material = shader.finish(surface, _IN_VIEWPORT)
    material[_MARK], material.roughness = 1, 0.25  # in the viewport, broad highlights show the waves
    return seal(material)
