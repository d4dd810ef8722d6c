"""Coulomb friction between cloth and a slope, and between two cloths."""

import numpy as np
from cloth_scenes import film, world_of
from contact_scenes import placed, plate, sheet

from . import known_answer


def _centres(degrees, on_cloth=False):
    """Of a patch on a slope, a quarter of a second apart."""
    turn = (np.radians(degrees), 0, 0)
    patch = sheet(8, 0.3, placed((0.01, 0.7, 0.0045), turn=turn), turn, friction=0.5, air_drag=0.0)
    if on_cloth:
        world = world_of(patch, sheet((12, 40), (0.6, 2.0), turn=turn, friction=0.5, pinned=lambda x: x[:, 0] < 9))
    else:
        world = world_of(patch, colliders=[plate(turn=turn, friction=0.5)])
    return film(world, 18)[6::6].mean(axis=1)


def _acceleration(centres):
    return float(np.linalg.norm(np.diff(centres, 2, axis=0))) / 0.25**2


@known_answer("Cloth holds on a slope", "μ = 0.5, 25°", 0.0, "mm/s", 0.5)
def holds():
    return 2000 * float(np.linalg.norm(np.subtract(*_centres(25)[::2])))


@known_answer("Cloth slides down a slope", "μ = 0.5, 35°", 1.609, "m/s²", 0.05)
def slides():
    return _acceleration(_centres(35))


@known_answer("Cloth holds on cloth", "μ = 0.5, 22°", 0.0, "mm/s", 1.0)
def holds_on_cloth():
    return 2000 * float(np.linalg.norm(np.subtract(*_centres(22, on_cloth=True)[::2])))


@known_answer("Cloth slides on cloth", "μ = 0.5, 35°", 1.609, "m/s²", 0.15)
def slides_on_cloth():
    return _acceleration(_centres(35, on_cloth=True))
