"""What the water samples share."""

from collections.abc import Callable

import bpy
import numpy as np

from .looks import paint
from .roles import make
from .shapes import grid, mesh, reshape


def open_water(name: str, counts: tuple[int, int], size: tuple[float, float], **settings: object) -> bpy.types.Object:
    """A simulated patch at the origin, in a flat sea that goes on to the horizon."""
    patch, x, y = make("water", grid(name, counts, size), **settings), size[0] / 2, size[1] / 2
    patch.data.uv_layers.remove(patch.data.uv_layers[0])  # the material needs none, and they would double the file
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    points = [(u * x, v * y, 0) for u, v in corners] + [(u * 900, v * 900, 0) for u, v in corners]
    sea = mesh("Sea", points, [(i, i + 4, (i + 1) % 4 + 4, (i + 1) % 4) for i in range(4)])
    paint(sea, patch.data.materials[0])
    return patch


def hull(name: str) -> bpy.types.Object:
    """It has no deck and no thickness, 3 m long, with its bow along +X."""
    along, around = np.linspace(0, 1, 15)[:, None], np.linspace(-np.pi / 2, np.pi / 2, 11)
    beam, sheer = 0.6 * (0.85 + 0.6 * along - 1.44 * along**3), 0.3 + 0.18 * along**2
    keel = -0.2 + 0.5 * along**7
    z = sheer + (keel - sheer) * np.abs(np.cos(around)) ** 0.7
    points = np.stack(np.broadcast_arrays(3 * along - 1.5, beam * np.sin(around), z), axis=-1)
    index = np.arange(z.size).reshape(z.shape)
    planks = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(-1, 4)
    return mesh(name, points.reshape(-1, 3), [*planks.tolist(), index[0, ::-1].tolist()])


def sculpted(obj: bpy.types.Object, height: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> bpy.types.Object:
    """With its vertices at `height(x, y)`."""
    reshape(obj, lambda points: np.column_stack([points[:, :2], height(points[:, 0], points[:, 1])]))
    return obj
