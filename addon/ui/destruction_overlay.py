"""Draws the two radii of each impact, and colours the bonds by their health or their stress."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Scene

from ..blender.units import metres_in_a_unit
from ..read.timeline import position_of
from ..session import session_of
from .base.overlays import Shape, add_overlay

_INNER, _OUTER = (1.0, 0.25, 0.1, 0.9), (1.0, 0.75, 0.2, 0.55)
_RAMPS = {
    "HEALTH": np.array([(1.0, 0.1, 0.05, 1), (1.0, 0.85, 0.1, 1), (0.15, 0.85, 0.25, 0.5)]),
    "STRESS": np.array([(0.1, 0.3, 1.0, 0.5), (0.1, 0.9, 0.5, 0.9), (1.0, 0.85, 0.1, 1), (1.0, 0.1, 0.05, 1)]),
}
_SEGMENTS = 48

Lines = tuple[np.ndarray, np.ndarray]  # the ends of each line in turn, (2k, 3), and their colours, (2k, 4)


def impact_lines(scene: Scene) -> Lines:
    """Three circles for each radius. An empty's scale does not change them."""
    angles = np.repeat(np.linspace(0, 2 * np.pi, _SEGMENTS + 1), 2)[1:-1]
    circle = np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=1)
    sphere = np.concatenate([np.roll(circle, shift, axis=1) for shift in range(3)])
    metres = metres_in_a_unit(scene)
    points, colours = [np.empty((0, 3))], [np.empty((0, 4))]
    for obj in session_of(scene).cast(scene).by_role["IMPACT"]:
        impact = obj.flotsam.impact
        for radius, colour in ((impact.radius_min, _INNER), (impact.radius_max, _OUTER)) if obj.visible_get() else ():
            points.append(sphere * radius / metres + obj.matrix_world.translation[:])
            colours.append(np.tile(colour, (len(sphere), 1)))
    return np.concatenate(points), np.concatenate(colours)


def bond_lines(scene: Scene) -> Lines:
    """A line between the centres of each two chunks that still hold, or from a chunk to its pin."""
    session, mode = session_of(scene), scene.flotsam.destruction.overlay
    solids: Any = session.shot.stage.readings.get("rigid") if session.frames_ready() else None
    if mode == "NONE" or not (solids and solids.chunks):
        return np.empty((0, 3)), np.empty((0, 4))
    frame = session.simulation.frames[int(np.clip(position_of(scene), 0, session.frames_ready() - 1))]
    holding = frame["destruction"]["health"] > 0
    bonds = solids.chunks.bonds[holding]
    ends = np.where(bonds.chunks[..., None] >= 0, frame["rigid"]["position"][bonds.chunks], bonds.centroids[:, None])
    value = frame["destruction"][mode.lower()][holding] / 255
    if mode == "STRESS":
        value = np.sqrt(value)  # a sound structure uses a few percent of its strength, and that should show
    stops = np.linspace(0, 1, len(_RAMPS[mode]))
    colours = np.stack([np.interp(value, stops, channel) for channel in _RAMPS[mode].T], axis=1)
    return ends.reshape(-1, 3) / session.shot.stage.metres, np.repeat(colours, 2, axis=0)


def register(undo: ExitStack) -> None:
    add_overlay(undo, lambda context: [Shape("LINES", *lines(context.scene)) for lines in (impact_lines, bond_lines)])
