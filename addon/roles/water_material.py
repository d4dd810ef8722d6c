"""The ready material: glossy water with fine ripples, and lacy foam where the attribute "foam" asks for it."""

from typing import Any

import bpy
from bpy.types import Material

_MARK = "flotsam_water"
_COLOUR = (0.006, 0.04, 0.05, 1.0)
_AERATED = (0.07, 0.28, 0.3, 1.0)  # under thin foam
_FOAM = (0.85, 0.88, 0.88, 1.0)


def is_water_material(material: Material | None) -> bool:
    return material is not None and material.get(_MARK) is not None


def water_material() -> Material:
    """The file's own, with whatever the artist has made of it, or a new one."""
    known = (material for material in bpy.data.materials if is_water_material(material) and not material.library)
    return next(known, None) or _build()


def _build() -> Material:
    material = bpy.data.materials.new("Flotsam Water")
    material[_MARK] = 1
    material.diffuse_color, material.roughness = (0.03, 0.2, 0.28, 1.0), 0.25  # broad highlights show the waves
    if material.node_tree is None:  # before Blender 5.0, nodes must be asked for
        material.use_nodes = True
    tree = material.node_tree

    def node(kind: str, place: tuple[int, int], label: str, inputs: dict[Any, Any], **settings: Any) -> Any:
        made = tree.nodes.new(f"ShaderNode{kind}")
        made.location, made.label = (220 * place[0], 300 - 260 * place[1]), label
        for name, value in settings.items():
            setattr(made, name, value)
        feed(made, inputs)
        return made.outputs

    def feed(target: Any, inputs: dict[Any, Any]) -> None:
        for name, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, target.inputs[name])
            else:
                target.inputs[name].default_value = value

    amount = node("Attribute", (-5, 0), "Foam", {}, attribute_name="foam")[2]
    place = node("NewGeometry", (-6, 1), "", {})["Position"]
    # Thin foam survives only along the lines where a noise crosses its middle value, which draws a lace.
    noise = node("TexNoise", (-5, 1), "Foam Pattern", {"Vector": place, "Scale": 7.0, "Detail": 4.0, "Roughness": 0.7})
    gap = node("Math", (-4, 1), "", {0: noise[0], 1: 0.5}, operation="SUBTRACT")[0]
    gap = node("Math", (-3, 1), "", {0: gap}, operation="ABSOLUTE")[0]
    excess = node("Math", (-4, 0), "", {0: gap, 1: -4.0, 2: amount}, operation="MULTIPLY_ADD")[0]
    cover = node("MapRange", (-3, 0), "Foam Cover", {0: excess, 1: 0.05, 2: 0.6}, interpolation_type="SMOOTHSTEP")[0]

    water = node("Mix", (-2, -1), "Water Colour", {0: amount, 6: _COLOUR, 7: _AERATED}, data_type="RGBA")[2]
    colour = node("Mix", (-1, -1), "Foam Colour", {0: cover, 6: water, 7: _FOAM}, data_type="RGBA")[2]
    roughness = node("MapRange", (-1, 0), "Roughness", {0: cover, 3: 0.04, 4: 0.7})[0]
    ripples = node("TexNoise", (-2, 2), "Ripples", {"Vector": place, "Scale": 3.0, "Detail": 2.0})[0]
    normal = node("Bump", (-1, 2), "", {"Height": ripples, "Strength": 0.5, "Distance": 0.02})[0]
    shader = next(each for each in tree.nodes if each.type == "BSDF_PRINCIPLED")
    feed(shader, {"Base Color": colour, "Roughness": roughness, "IOR": 1.333, "Normal": normal})
    return material
