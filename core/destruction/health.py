"""What is left of each bond, and the two ways in which it is lessened."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..fracture.structure import WORLD
from .graph import Graph

_SPENT = 1e-6  # of a bond's sound health: ten blows of 0.1 must break it, whatever the rounding


class Health(NamedTuple):
    left: np.ndarray  # (b,) 0 once broken
    shaken: np.ndarray  # (n,) bool: the piece has lost a bond since its actor's stress was last solved
    broken: np.ndarray  # (b,) int32: the bonds that broke since the actors were last sorted out
    broken_count: np.ndarray  # (1,) int64
    blow: np.ndarray  # (1,) int64: counts up with each separate blow
    seam_blow: np.ndarray  # (seams,) int64: the last blow to reach each seam
    seam_damage: np.ndarray  # (seams,) and the damage that it did there


def sound_health(graph: Graph) -> Health:
    seams = len(graph.seam_starts) - 1
    return Health(
        left=graph.sound_health.copy(),
        shaken=np.ones(len(graph.mass), bool),
        broken=np.zeros(len(graph.ends), np.int32),
        broken_count=np.zeros(1, np.int64),
        blow=np.ones(1, np.int64),
        seam_blow=np.zeros(seams, np.int64),
        seam_damage=np.zeros(seams),
    )


@inline
def wear(graph: Graph, health: Health, bond: int, damage: float) -> None:
    if health.left[bond] > 0:
        health.left[bond] -= damage
        if health.left[bond] <= _SPENT * graph.sound_health[bond]:
            health.left[bond] = 0.0
            health.broken[health.broken_count[0]] = bond
            health.broken_count[0] += 1
            health.shaken[graph.ends[bond, 0]] = True
            if graph.ends[bond, 1] != WORLD:
                health.shaken[graph.ends[bond, 1]] = True


@routine
def strike(graph: Graph, health: Health, bond: int, damage: float) -> None:
    """Damages the bond's whole seam. Of one blow, only the worst that it does anywhere on the seam counts."""
    seam = graph.seam[bond]
    done = health.seam_damage[seam] if health.seam_blow[seam] == health.blow[0] else 0.0
    if damage > done:
        health.seam_blow[seam], health.seam_damage[seam] = health.blow[0], damage
        for place in range(graph.seam_starts[seam], graph.seam_starts[seam + 1]):
            wear(graph, health, graph.seam_bonds[place], damage - done)


@inline
def across(graph: Graph, bond: int, piece: int) -> int:
    """The bond's other piece, or WORLD."""
    return graph.ends[bond, 0] + graph.ends[bond, 1] - piece
