"""Gabled houses for a street or a quay."""

import bpy
import numpy as np

from .looks import material, paint
from .shapes import Triple, box, join, mesh

_COLOURS = ("#a85a48", "#e0c487", "#53748a", "#e6dfd0", "#8e5a3c", "#6f8b6a")


def house(number: int, at: Triple, heading: float = 0.0) -> bpy.types.Object:
    """7.6 m wide and 12 m deep, with its front at its origin and facing -Y. The number picks its colour and height."""
    slate, panes = material("Slate", "#454b55"), material("Windows", "#1f2a33", roughness=0.15)
    height, look = 6.0 + 1.3 * (number * 5 % 3), material(f"House {number % 6}", _COLOURS[number % 6], mottle=0.2)
    front = [(-3.8, 0), (3.8, 0), (3.8, height), (0, height + 3), (-3.8, height)]
    faces = [(0, 1, 2, 3, 4), (9, 8, 7, 6, 5), *((i, i + 5, (i + 1) % 5 + 5, (i + 1) % 5) for i in range(5))]
    walls = paint(mesh("House", [(u, y, z) for y in (0, 12) for u, z in front], faces), look)
    paint(walls, slate, lambda centres: (centres[:, 2] > height) & (abs(centres[:, 0]) > 1))
    rows = [(u, 0, z) for u in (-2.3, 0, 2.3) for z in np.arange(1.9, height, 2.3)]
    join(walls, *(paint(box("Window", (0.9, 0.12, 1.3), place), panes) for place in rows))
    walls.location, walls.rotation_euler.z = at, heading
    return walls
