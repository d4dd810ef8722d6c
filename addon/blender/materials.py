"""Builds materials from code, and asks about the artist's."""

from typing import Any

import bpy
from bpy.types import Material, Mesh, NodeSocket

from .nodes import Inputs, Nodes


class Shader(Nodes):
    """A new material. `finish` sets the inputs of its Principled BSDF."""

    def __init__(self, name: str) -> None:
        self.material = bpy.data.materials.new(name)
        super().__init__(node_tree(self.material))

    def attribute(self, name: str, **settings: Any) -> NodeSocket:
        """A number from the mesh."""
        return self.add("ShaderNodeAttribute", attribute_name=name, **settings).outputs[2]

    def finish(self, inputs: Inputs, in_viewport: Any) -> Material:
        """`in_viewport` is its colour in Solid shading."""
        self.connect(principled(self.material), inputs)
        self.arrange()
        self.material.diffuse_color = in_viewport
        return self.material

    def finish_volume(self, inputs: Inputs, in_viewport: Any) -> Material:
        """Gives it a Principled Volume in place of its surface."""
        self.tree.nodes.remove(principled(self.material))
        output = next(node for node in self.tree.nodes if node.type == "OUTPUT_MATERIAL")
        self.connect(output, {"Volume": self.out("ShaderNodeVolumePrincipled", inputs)})
        self.arrange()
        self.material.diffuse_color = in_viewport
        return self.material


def node_tree(owner: Any) -> Any:
    """Of a material or a world. Before Blender 5.0, nodes must be asked for."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def principled(material: Material | None) -> Any:
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    return next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)


def is_see_through(material: Material | None) -> bool:
    for node in material.node_tree.nodes if material and material.node_tree else ():
        if node.type in ("BSDF_GLASS", "BSDF_REFRACTION"):
            return True
        if node.type == "BSDF_PRINCIPLED":
            return node.inputs["Transmission Weight"].default_value > 0.3 or node.inputs["Alpha"].default_value < 0.9
    return False


def copy_materials(source: Mesh, target: Mesh) -> None:
    while len(target.materials) > len(source.materials):
        target.materials.pop()
    for slot, material in enumerate(source.materials):
        if slot == len(target.materials):
            target.materials.append(None)
        target.materials[slot] = material
