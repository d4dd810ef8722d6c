"""Shows the navigation surface: each of its faces, while that is walkable."""

from bpy.types import Object

from ....core.effects.walkable import Walkable
from ...blender.materials import Shader
from ...blender.nodes import Graph
from ...effects.surface import surface_mesh
from ...stored.chunks import made_here
from ..writer import Bake
from .tables import present_rows, show_table

_HOVER = 0.15  # cell sizes above the floor
_COLOUR = (0.05, 0.55, 0.9, 1.0)


def add_surface(bake: Bake, owners: list[Object], surface: Walkable) -> None:
    """It stays until the last of the owners is freed."""
    recorder = bake.recorder(owners[0])
    mesh = recorder.own(surface_mesh(bake.stage, bake.tempo, surface))
    material = recorder.own(made_here(Shader("Navigation").finish({"Base Color": _COLOUR}, _COLOUR)))
    mesh.materials.append(material)

    graph = Graph("Flotsam Navigation")
    tree = graph.finish(present_rows(graph, "FACE", graph.frame()))
    obj = show_table(bake, recorder, "Navigation", mesh, tree)
    obj.hide_render, obj.location.z = True, _HOVER * surface.cell_size / bake.stage.metres
    for owner in owners[1:]:
        for data in (obj, mesh, tree, material):
            bake.recorder(owner).own(data)
