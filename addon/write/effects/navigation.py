"""Shows the navigation surface: each of its faces, while that is walkable."""

from bpy.types import Object

from ....core.effects.walkable import Walkable
from ...blender.materials import Shader
from ...blender.nodes import Graph
from ...effects.surface import surface_mesh
from ...stored.chunks import made_here
from ..writer import Bake
from .tables import own_jointly, present_rows, show_table

_HOVER = 0.15  # cell sizes above the floor
_COLOUR = (0.05, 0.55, 0.9, 1.0)


def add_surface(bake: Bake, owners: list[Object], surface: Walkable) -> None:
    mesh = surface_mesh(bake.stage, bake.tempo, surface)
    material = made_here(Shader("Navigation").finish({"Base Color": _COLOUR}, _COLOUR))
    mesh.materials.append(material)

    graph = Graph("Flotsam Navigation")
    tree = graph.finish(present_rows(graph, "FACE", graph.frame()))
    obj = show_table(bake, "Navigation", mesh, tree)
    obj.hide_render, obj.location.z = True, _HOVER * surface.cell_size / bake.stage.metres
    own_jointly(bake, owners, [mesh, material, obj, tree])
