"""Builds materials from code, and asks about the artist's."""

from typing import Any

import bpy
from bpy.types import Material, Mesh

from .nodes import Graph


class Shader(Graph):
    """A new material, with Blender's own Principled BSDF as `surface`."""

    def __init__(self, name: str) -> None:
        self.material = bpy.data.materials.new(name)
        if bpy.app.version < (5, 0):
            self.material.use_nodes = True
        self.tree = self.material.node_tree
        self.surface = principled(self.material)
        for node in self.tree.nodes:
            node.location.x += 1800

    def feed(self, inputs: dict[str, Any]) -> None:
        for name, value in inputs.items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, self.surface.inputs[name])
            else:
                self.surface.inputs[name].default_value = value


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
