"""The damage that stress beyond the limit does over time."""

from __future__ import annotations

import numpy as np

from ..compute.jit import inline, routine
from .graph import Graph
from .health import Health, wear
from .tuning import FAILING_TIME, FAILURE_WINDOW


@inline
def _damage_rate(graph: Graph, health: Health, usage: np.ndarray, bond: int) -> float:
    """Per second. A damaged bond bears less: down to half, just before it breaks."""
    return (usage[bond] * 2 / (1 + health.left[bond]) - 1) / (FAILING_TIME * graph.depth[bond])


@routine
def wear_overloaded(
    graph: Graph, health: Health, pieces: np.ndarray, usage: np.ndarray, is_crushed: np.ndarray, time_left: np.ndarray
) -> None:
    """A crack relieves its neighbours and loads its tip, so time only passes until the next bonds fail."""
    duration = time_left[pieces[0]]
    for harming in (False, True):
        for piece in pieces:
            if harming:
                time_left[piece] -= duration
            for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
                bond = graph.links[link]
                if graph.ends[bond, 0] == piece and health.left[bond] > 0:
                    rate = _damage_rate(graph, health, usage, bond)
                    if rate > 0 and harming:
                        wear(graph, health, bond, rate * duration, is_crushed[bond] and not graph.is_ductile[bond])
                    elif rate > 0:
                        duration = min(duration, FAILURE_WINDOW * health.left[bond] / rate)
