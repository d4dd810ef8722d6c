"""Coulomb friction between cloth and a slope, and between two cloths."""

import numpy as np
from cloth_scenes import film, world_of
from contact_scenes import placed, plate, sheet

from . import Miss, known_answer

ACROSS = (4, 8, 16), "cells across"
SLIDING = 9.81 * (np.sin(np.radians(35)) - 0.5 * np.cos(np.radians(35)))
SLOW = Miss("A patch much finer than the cloth beneath it slides slightly too slowly.", (0, 0, 0.02))


def _centres(n, fps, degrees, seconds, on_cloth=False):
    """Of a patch on a slope, in each frame."""
    turn = (np.radians(degrees), 0, 0)
    patch = sheet(n + 1, 0.3, placed((0.01, 0.7, 0.0045), turn=turn), turn, friction=0.5, air_drag=0.0)
    if on_cloth:
        slope = sheet((12, 40), (0.6, 2.0), turn=turn, friction=0.5, pinned=lambda x: x[:, 0] < 9)
        world = world_of(patch, slope, fps=fps)
    else:
        world = world_of(patch, colliders=[plate(turn=turn, friction=0.5)], fps=fps)
    return film(world, seconds * fps).mean(axis=1)


def _creep(n, fps, **slope):
    centres = _centres(n, fps, 25, 3, **slope)
    return 1000 * np.linalg.norm(centres[-1] - centres[fps // 2])


def _acceleration(n, fps, **slope):
    return np.linalg.norm(np.diff(_centres(n, fps, 35, 1, **slope)[fps // 3 :: fps // 3], 2, axis=0)) * 3**2


@known_answer("Cloth holds on a slope", "μ = 0.5, 25°: creep in 2.5 s, against 10 mm", 0, "mm", *ACROSS, scale=10)
def holds(n, fps):
    return _creep(n, fps)


@known_answer("Cloth slides down a slope", "μ = 0.5, 35°", SLIDING, "m/s²", *ACROSS)
def slides(n, fps):
    return _acceleration(n, fps)


@known_answer("Cloth holds on cloth", "μ = 0.5, 25°: creep in 2.5 s, against 10 mm", 0, "mm", *ACROSS, scale=10)
def holds_on_cloth(n, fps):
    return _creep(n, fps, on_cloth=True)


@known_answer("Cloth slides on cloth", "μ = 0.5, 35°", SLIDING, "m/s²", *ACROSS, miss=SLOW)
def slides_on_cloth(n, fps):
    return _acceleration(n, fps, on_cloth=True)
