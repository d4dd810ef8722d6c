"""What the water samples share."""

import bpy

from .looks import paint
from .roles import make
from .shapes import grid, mesh


def open_water(name: str, counts: tuple[int, int], size: tuple[float, float], **settings: object) -> bpy.types.Object:
    """A simulated patch at the origin, in a flat sea that goes on to the horizon."""
    patch, x, y = make("water", grid(name, counts, size), **settings), size[0] / 2, size[1] / 2
    patch.data.uv_layers.remove(patch.data.uv_layers[0])  # the material needs none, and they would double the file
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    points = [(u * x, v * y, 0) for u, v in corners] + [(u * 900, v * 900, 0) for u, v in corners]
    sea = mesh("Sea", points, [(i, i + 4, (i + 1) % 4 + 4, (i + 1) % 4) for i in range(4)])
    paint(sea, patch.data.materials[0])
    return patch
