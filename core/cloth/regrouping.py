"""What a cloth takes with it from one island to another, and which cloths belong in one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import overlapping
from ..geometry.union_find import label_components
from .fabric import Fabric
from .net import Net


class ClothState(NamedTuple):
    """A cloth's particles have the same order in any net."""

    positions: np.ndarray  # (particles, 3) m, in world space
    velocities: np.ndarray  # (particles, 3) m/s
    shears: np.ndarray  # (particles,)
    torn: np.ndarray  # for each half-edge
    closed: np.ndarray  # for each seam
    sewn_pose: np.ndarray  # (vertices, 3) m
    rest_shapes: np.ndarray  # (hexahedra, SHAPE)
    scale: float
    crossed: np.ndarray  # (2,) bool: whether it began crossed, and whether it was later
    rate: float  # substeps a second, against stretch
    contact_rate: float  # and for the load on its contacts
    age: float  # s that it has been simulated for


def own_parts(fabric: Fabric, net: Net, number: int) -> tuple[np.ndarray, ...]:
    """Which of the particles, half-edges, seams and vertices are those of one cloth."""
    is_own = fabric.owner == number
    return net.owner == number, is_own[fabric.triangles.ravel()], is_own[fabric.seams[:, 0]], is_own


def joined(count: int, pairs: list[list[int]]) -> list[list[int]]:
    """The sets of items that the pairs connect, each ascending, in the order of their first items."""
    sets: dict[int, list[int]] = {}
    labels = label_components(count, *np.array(pairs).T).tolist() if pairs else range(count)
    for item, label in enumerate(labels):
        sets.setdefault(label, []).append(item)
    return list(sets.values())


def clusters(boxes: np.ndarray, may_meet: Callable[[list[int], list[int]], bool]) -> list[list[int]]:
    """Joins (n, 2, 3) boxes into sets, until no two sets that may meet have overlapping boxes."""
    sets = [[number] for number in range(len(boxes))]
    while len(sets) > 1:
        around = np.array([(boxes[each, 0].min(axis=0), boxes[each, 1].max(axis=0)) for each in sets])
        pairs = np.argwhere(np.triu(overlapping(around[:, None], around), 1)).tolist()
        if not (pairs := [[a, b] for a, b in pairs if may_meet(sets[a], sets[b])]):
            break
        sets = [sorted(item for number in each for item in sets[number]) for each in joined(len(sets), pairs)]
    return sets
