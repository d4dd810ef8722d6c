"""Draws bonds as lines between chunks, and pins as dots, while the scene is at its start."""

from contextlib import ExitStack, suppress
from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Context, Depsgraph, Scene

from ...core.compute.pinned import require_numba
from ...core.errors import FlotsamError
from ..blender.units import metres_in_a_unit
from ..objects import Cast
from ..read.timeline import position_of
from .base.operators import known_cast
from .base.overlays import Shape, add_overlay

_BOND_COLOUR, _PIN_COLOUR = np.array([0.2, 0.8, 1.0, 0.7]), np.array([1.0, 0.35, 0.1, 1.0])


def bond_marks(scene: Scene, cast: Cast, depsgraph: Depsgraph) -> tuple[np.ndarray, np.ndarray]:
    """In Blender units: the ends of each line, (2 n, 3), and the pins, of the objects that ask for them."""
    metres = metres_in_a_unit(scene)
    with suppress(FlotsamError):  # playback reports it
        require_numba()
        from ..read.fracture import read_bonds  # late: it brings in numba

        if found := read_bonds(cast, depsgraph, metres):
            bonds, centres, sources = found
            shown = np.array([source.flotsam.fracture.show_bonds for source in sources] + [False])
            bonds = bonds[shown[bonds.chunks].any(axis=1)]
            is_pin = bonds.chunks[:, 1] < 0
            return centres[bonds.chunks[~is_pin].ravel()] / metres, bonds.centroids[is_pin] / metres
    return np.empty((0, 3)), np.empty((0, 3))


def shapes(context: Context) -> list[Shape]:
    cast = known_cast(context)
    shown = tuple(obj.session_uid for obj in cast.by_role.get("FRACTURE", ()) if obj.flotsam.fracture.show_bonds)
    return _measured(cast, shown) if shown and position_of(context.scene) <= 0 else []


@lru_cache(maxsize=1)
def _measured(cast: Cast, _shown: tuple[int, ...]) -> list[Shape]:
    """Kept until another object is shown, or an edit brings a new cast."""
    lines, pins = bond_marks(bpy.context.scene, cast, bpy.context.view_layer.depsgraph)
    return [Shape("LINES", lines, _BOND_COLOUR), Shape("TRIS", _diamonds(pins, lines), _PIN_COLOUR)]


def _diamonds(pins: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """The triangles of a small octahedron at each pin. Not every graphics backend draws large points."""
    radius = 0.12 * np.median(np.linalg.norm(lines[::2] - lines[1::2], axis=1)) if len(lines) else 0.05
    faces = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1)[:, :, None] * np.eye(3)
    return (pins[:, None] + radius * faces.reshape(-1, 3)).reshape(-1, 3)


def register(undo: ExitStack) -> None:
    add_overlay(undo, shapes)
    undo.callback(_measured.cache_clear)
