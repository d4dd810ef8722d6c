"""What the water samples share."""

import bpy

from .looks import paint
from .roles import make
from .shapes import mesh


def open_water(name: str, width: float, length: float, faces: int, **settings: object) -> bpy.types.Object:
    """A simulated patch at the origin, about `faces` across, in a flat sea that goes on to the horizon."""
    x, y, along = width / 2, length / 2, max(1, round(length / width))
    edge = [(side * x, y * (2 * row / along - 1), 0) for row in range(along + 1) for side in (-1, 1)]
    patch = mesh(name, edge, [(2 * row, 2 * row + 1, 2 * row + 3, 2 * row + 2) for row in range(along)])
    make("water", patch, **settings)  # which subdivides it, so that the file stays small
    subdivision = patch.modifiers[0]
    subdivision.levels = subdivision.render_levels = (faces - 1).bit_length()

    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    points = [(u * x, v * y, 0) for u, v in corners] + [(u * 900, v * 900, 0) for u, v in corners]
    sea = mesh("Sea", points, [(i, i + 4, (i + 1) % 4 + 4, (i + 1) % 4) for i in range(4)])
    paint(sea, patch.data.materials[0])
    return patch
