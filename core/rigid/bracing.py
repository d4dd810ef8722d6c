"""Lets a light body bear a heavy one.

A soft contact is as stiff as its lighter body is heavy, and passes of the solver carry a load through that body only
slowly. So while it is pressed by a load, it is given extra inertia, which weighs nothing. A blow takes that away.
"""

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel
from ..compute.vec import length, load3
from .batches import FIRST_LISTED, FIRST_SHARED, LISTED_END, MOVER_ROWS, OTHER, OWN, OWN_END, PATCH, Plan
from .bodies import Bodies
from .patches import last_push
from .tolerances import BLOW, LARGEST_BURDEN


@kernel
def brace(
    plan: Plan, patches: np.ndarray, bodies: Bodies, fall: float, before: np.ndarray, bracing: np.ndarray
) -> None:
    """Writes each body's extra mass, given that of the tick `before`. `fall` is gravity times a substep."""
    any_is_braced = False
    for body in range(len(bracing)):
        bracing[body] = 0.0 if bodies.awake[body] else before[body]
    for checks_blows in (False, True):
        for region in range(len(plan.regions) if any_is_braced or not checks_blows else 0):
            own = plan.regions[region]
            for first, end in ((own[FIRST_LISTED], own[OWN_END]), (own[FIRST_SHARED], own[LISTED_END])):
                for index in range(first, end):
                    entry = plan.listed[index]
                    one, other = plan.movers[entry[OWN] // MOVER_ROWS], plan.movers[entry[OTHER] // MOVER_ROWS]
                    row, a, b = int64(entry[PATCH]), int64(one[0]), int64(other[0])
                    if checks_blows:
                        _drop_if_struck(bodies, a, b, patches, row, bracing)
                    elif not other[1]:
                        any_is_braced |= _bear(bodies, a, b, patches, row, fall, before, bracing)


@inline
def _bear(
    bodies: Bodies,
    one: int,
    other: int,
    patches: np.ndarray,
    row: int,
    fall: float,
    before: np.ndarray,
    bracing: np.ndarray,
) -> bool:
    weight = bodies.mass[one] + LARGEST_BURDEN * before[one]
    other_weight = bodies.mass[other] + LARGEST_BURDEN * before[other]
    light, heavy = one if weight < other_weight else other, max(weight, other_weight)
    if heavy <= LARGEST_BURDEN * bodies.mass[light]:
        return False
    load = min(last_push(patches, row) / fall, heavy)
    wanted = load / LARGEST_BURDEN - bodies.mass[light]
    bracing[light] = max(bracing[light], wanted, min(0.9 * before[light], heavy / LARGEST_BURDEN))  # fades gradually
    return bracing[light] > 0


@inline
def _drop_if_struck(bodies: Bodies, one: int, other: int, patches: np.ndarray, row: int, bracing: np.ndarray) -> None:
    """A blow is a fast contact that did not push in the last tick. `other` is negative for a collider."""
    if bracing[one] or (other >= 0 and bracing[other]):
        relative = load3(bodies.velocity, one) - load3(bodies.velocity, max(other, 0)) * (1.0 if other >= 0 else 0.0)
        if length(relative) > BLOW and not last_push(patches, row):
            bracing[one] = bracing[other if other >= 0 else one] = 0.0
