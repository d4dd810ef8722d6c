"""What is left of each bond. It is whole; or cracked and held by its steel; or parted."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..fracture.structure import WORLD
from .graph import Graph

NORMAL, SLIDING = range(2)  # the columns of a closure
_ROUNDING = 1e-6  # ten blasts of 0.1 must break a bond


class Health(NamedTuple):
    left: np.ndarray  # (b,) 1 when sound, and 0 once broken
    strength: np.ndarray  # (b,) scales its limits, its steel and its energy
    has_steel: np.ndarray  # (b,) bool
    closure: np.ndarray  # (b, 2) of a crack inside an actor: the fractions of its stiffness that act
    shaken: np.ndarray  # (n,) bool: the piece's bonds have changed since its actor's stress was last solved
    is_crumbled: np.ndarray  # (n,) bool: a blow or a blast has broken one of its bonds
    broken: np.ndarray  # (b,) int32: the bonds that broke since the actors were last split
    broken_count: np.ndarray  # (1,) int64
    seam_damage: np.ndarray  # (seams,) what the present blast has done to each


def sound_health(graph: Graph, strength: np.ndarray) -> Health:
    return Health(
        left=(strength > 0).astype(float),
        strength=np.array(strength, float),
        has_steel=graph.steel * strength > 0,
        closure=np.zeros((len(graph.ends), 2)),
        shaken=np.ones(len(graph.mass), bool),
        is_crumbled=np.zeros(len(graph.mass), bool),
        broken=np.zeros(len(graph.ends), np.int32),
        broken_count=np.zeros(1, np.int64),
        seam_damage=np.zeros(len(graph.seam_starts) - 1),
    )


@inline
def wear(graph: Graph, health: Health, bond: int, damage: float, spalls: bool) -> None:
    """If it breaks and `spalls`, its bars have nothing left to hold on to."""
    if health.left[bond] > 0:
        health.left[bond] -= damage
        if health.left[bond] <= _ROUNDING:
            health.left[bond] = 0.0
            health.has_steel[bond] &= not spalls
            health.broken[health.broken_count[0]] = bond
            health.broken_count[0] += 1
            flag_ends(graph, bond, health.shaken)


@inline
def flag_ends(graph: Graph, bond: int, flags: np.ndarray) -> None:
    flags[graph.ends[bond, 0]] = True
    if graph.ends[bond, 1] != WORLD:
        flags[graph.ends[bond, 1]] = True


@kernel
def cut(graph: Graph, health: Health, bonds: np.ndarray) -> None:
    for bond in bonds:
        wear(graph, health, bond, 1.0, True)
        health.has_steel[bond] = False


@routine
def blast_seam(graph: Graph, health: Health, struck: int, damage: float) -> None:
    """Damages the bond's whole seam. Of one blast, only the worst that it does anywhere on the seam counts.

    Cutting the steel takes a damage of 1 more than breaking the bond does.
    """
    seam = graph.seam[struck]
    if damage > health.seam_damage[seam]:
        for place in range(graph.seam_starts[seam], graph.seam_starts[seam + 1]):
            bond = graph.seam_bonds[place]
            if health.left[bond] > 0:
                needed = health.strength[bond] * graph.depth[bond]
                wear(graph, health, bond, (damage - health.seam_damage[seam]) / needed, False)
                if health.left[bond] == 0:
                    flag_ends(graph, bond, health.is_crumbled)
        health.seam_damage[seam] = damage
    health.has_steel[struck] &= damage < health.strength[struck] * (graph.depth[struck] + 1)


@inline
def across(graph: Graph, bond: int, piece: int) -> int:
    """The bond's other piece, or WORLD."""
    return graph.ends[bond, 0] + graph.ends[bond, 1] - piece
