"""Shows the navigation surface: each of its faces, while that is walkable."""

from bpy.types import Object

from ....core.effects.walkable import Walkable
from ...blender.materials import Shader
from ...effects.surface import surface_mesh
from ..writer import Bake
from .particles import show_table
from .timed_graph import TimedGraph

_HOVER = 0.15  # cell sizes above the floor
_COLOUR = (0.05, 0.55, 0.9, 1.0)


def add_surface(bake: Bake, owners: list[Object], surface: Walkable) -> None:
    """It stays until the last of the owners is freed."""
    recorder = bake.recorder(owners[0])
    mesh, shader = recorder.own(surface_mesh(bake.stage, surface)), Shader("Navigation")
    shader.feed({"Base Color": _COLOUR})
    shader.material.diffuse_color = _COLOUR
    mesh.materials.append(recorder.own(shader.material))

    graph = TimedGraph("Flotsam Navigation")
    tree = graph.finish(graph.present("FACE"))
    obj = show_table(bake, recorder, "Navigation", mesh, tree)
    obj.hide_render, obj.location.z = True, _HOVER * surface.cell_size / bake.stage.metres
    for owner in owners[1:]:
        for data in (obj, mesh, tree, shader.material):
            bake.recorder(owner).own(data)
