"""How many passes an island gets in a substep: enough for its residual, and even at rest enough for its stacks.

After a few passes a contact acts as a spring, of about I / h² against tilting. A tall stack or a heavy load would
topple on such springs, too slowly for the residual to show it. By Dunkerley's rule a stack stands while the sum over
its contacts of load x height above / stiffness is below 1. The stiffness grows as the square of the passes.

A pass hands a heavy body only the momentum of the light ones that it touches. Its *burden* is its mass over theirs, and
conjugate gradients stop it in passes that grow as the root of that. The residual then understates the error as much.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, routine
from ...compute.vec import length, load3
from ...ports.bodies import Bodies
from .. import tuning
from ..collision.manifold import MANIFOLD_ROWS, normal_force
from ..tuning import STACK_SPEED
from .graph import NONE, Graph, prefetch_manifold

_BODY = np.dtype([("slope", "f8"), ("sum", "f8"), ("first_edge", "i4"), ("is_reached", "i4")])
_WEIGHED = np.dtype([("contacts", "i8"), ("typical", "f8")])


class Stacks(NamedTuple):
    """Scratch for a breadth-first walk from the ground, over the contacts that carry a load."""

    bodies: np.ndarray  # (b,) _BODY: the sum in 1/s² if it were the top, and its growth with the height
    queue: np.ndarray  # (b,) int32
    next_edge: np.ndarray  # (2 x contacts,) int32
    load: np.ndarray  # (contacts,) N
    weighed: np.ndarray  # (b,) _WEIGHED: its contacts; and for a root, its island's typical mass (first a sum of logs)


def make_stacks(graph: Graph) -> Stacks:
    bodies, contacts = len(graph.root), len(graph.contacts)
    by_contact = np.zeros(2 * contacts, np.int32), np.zeros(contacts)
    return Stacks(np.zeros(bodies, _BODY), np.zeros(bodies, np.int32), *by_contact, np.zeros(bodies, _WEIGHED))


@inline
def least_passes(island: Any, h: float) -> int:
    """A stack sways less with more passes than it needs to stand, so it gets more where they are cheap."""
    needed, cheap = h * np.sqrt(island.slenderness), tuning.PASS_BUDGET / (2 * (island.contacts + island.ties))
    safe = min(tuning.STACK_SAFETY * needed, tuning.MOST_STACK_PASSES)
    ample = min(tuning.AMPLE_STACK_SAFETY * needed, cheap, tuning.MOST_PASSES)
    return int64(max(safe, ample, tuning.LEAST_PASSES))


@inline
def most_passes(island: Any) -> int:
    budget = tuning.PASS_BUDGET // (island.contacts + island.ties)
    for_weight = tuning.FEWEST_ALLOWED_PASSES + tuning.HEAVY_PASSES * (island.effort - 1)
    return int64(min(max(budget, for_weight), tuning.MOST_PASSES))


@inline
def allowed_error(island: Any, h: float) -> float:
    """The sum of the squared changes of speed in a pass."""
    count = island.contacts + island.ties
    return float(count * (min(tuning.TOLERANCE * count, tuning.LOOSEST_TOLERANCE / island.effort) * h) ** 2)


@routine
def measure_effort(graph: Graph, mass: np.ndarray, weighed: np.ndarray) -> None:
    """Gives each island the root of its worst burden over an ordinary one, or 1, and notes a heavy body.

    The light bodies are taken to have the geometric mean of its masses, so that a stray sliver does not count.
    """
    for body in range(len(graph.root)):
        weighed[body].contacts, weighed[body].typical = 0, 0.0
    for contact in graph.contacts[: graph.found[0]]:
        weighed[contact.body].contacts += 1
        if contact.is_dynamic:
            weighed[contact.other].contacts += 1
    for body in range(len(graph.root)):
        if graph.root[body] != NONE:
            weighed[graph.root[body]].typical += np.log(mass[body])
    for body in range(len(graph.root)):
        if graph.root[body] == body:
            weighed[body].typical = np.exp(weighed[body].typical / graph.islands[body].bodies)
        if graph.root[body] != NONE and weighed[body].contacts:
            island = graph.islands[graph.root[body]]
            ratio = mass[body] / weighed[graph.root[body]].typical
            effort = np.sqrt(ratio / (weighed[body].contacts * tuning.ORDINARY_BURDEN))
            if effort > 1 or ratio > tuning.HEAVY_RATIO:
                island.effort, island.has_heavy = max(island.effort, effort), True


@routine
def measure_slenderness(graph: Graph, manifolds: np.ndarray, bodies: Bodies, stacks: Stacks) -> None:
    """Gives each dirty island the largest sum of load x height / inertia along any of its stacks."""
    for body in range(len(graph.root)):
        stacks.bodies[body].first_edge, stacks.bodies[body].is_reached = NONE, 0
    end = int64(0)
    for index in range(graph.found[0]):
        contact = graph.contacts[index]
        if not graph.islands[graph.root[contact.body]].is_dirty:
            continue
        prefetch_manifold(graph.contacts, index, manifolds)
        stacks.load[index] = load = normal_force(manifolds, contact.slot * MANIFOLD_ROWS)
        if load > 0 and contact.is_dynamic:
            for side in range(2):
                own = stacks.bodies[contact.other if side else contact.body]
                stacks.next_edge[2 * index + side], own.first_edge = own.first_edge, 2 * index + side
        elif load > 0 and not stacks.bodies[contact.body].is_reached:
            end = _visit(
                stacks, end, int64(contact.body), load * _mean_inverse_inertia(bodies, int64(contact.body)), 0.0
            )
    for place in range(len(graph.root)):
        if place == end:
            break
        body = int64(stacks.queue[place])
        own, island = stacks.bodies[body], graph.islands[graph.root[body]]
        if own.sum > island.slenderness:  # seldom written, since another thread reads this record
            island.slenderness = own.sum
        edge = own.first_edge
        while edge != NONE:
            contact = graph.contacts[edge >> 1]
            other = int64(contact.body if edge & 1 else contact.other)
            speed = length(load3(bodies.velocity, other) - load3(bodies.velocity, body))
            if not stacks.bodies[other].is_reached and speed < STACK_SPEED:
                height = length(load3(bodies.centre, other) - load3(bodies.centre, body))
                slope = own.slope + stacks.load[edge >> 1] * max(
                    _mean_inverse_inertia(bodies, body), _mean_inverse_inertia(bodies, other)
                )
                end = _visit(stacks, end, other, slope, own.sum + 0.5 * (own.slope + slope) * height)
            edge = stacks.next_edge[edge]


@inline
def _mean_inverse_inertia(bodies: Bodies, body: int) -> float:
    inverse = bodies.inverse_inertia[body]
    return float(inverse[0, 0] + inverse[1, 1] + inverse[2, 2]) / 3


@inline
def _visit(stacks: Stacks, end: int, body: int, slope: float, total: float) -> int:
    own, stacks.queue[end] = stacks.bodies[body], body
    own.slope, own.sum, own.is_reached = slope, total, 1
    return end + 1
