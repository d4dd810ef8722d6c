"""Lets a light body bear a heavy one.

A soft contact is as stiff as its lighter body is heavy, and passes of the solver carry a load through that body only
slowly. So while it is pressed by a load, it is given extra inertia, which weighs nothing. A blow takes that away.
"""

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel
from ...compute.vec import length, load3
from ...ports.bodies import Bodies
from ..collision.patch import last_push
from ..tolerances import BLOW, LARGEST_BURDEN
from .batches import (
    PATCH,
    Plan,
    bodies_of,
    listed_rows,
)


@kernel
def brace(
    plan: Plan, patches: np.ndarray, bodies: Bodies, fall: float, before: np.ndarray, bracing: np.ndarray
) -> None:
    """Writes each body's extra mass, given that of the tick `before`. `fall` is gravity times a substep."""
    any_is_braced = False
    for body in range(len(bracing)):
        bracing[body] = 0.0 if bodies.awake[body] else before[body]
    for run in range(2 * len(plan.regions)):
        for row in listed_rows(plan, run):
            (one, other, both_move), patch = bodies_of(plan, row), int64(plan.listed[row, PATCH])
            if both_move:
                any_is_braced |= _bear(bodies, one, other, patches, patch, fall, before, bracing)
    for run in range(2 * len(plan.regions) if any_is_braced else 0):
        for row in listed_rows(plan, run):
            one, other, _ = bodies_of(plan, row)
            _drop_if_struck(bodies, one, other, patches, int64(plan.listed[row, PATCH]), bracing)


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
