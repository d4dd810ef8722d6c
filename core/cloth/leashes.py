"""Keeps cloth near the artist's animation: within a distance of it, and in front of a backstop."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import routine
from ..compute.vec import length, load3, store3
from ..geometry.surface import area_vectors, sum_by, unit
from .air import facing_out
from .fabric import Fabric
from .net import Net
from .pins import Pins, target_at
from .tuning import BACKSTOP_RADIUS


class Leashes(NamedTuple):
    pins: np.ndarray  # (k,) whose target each is tied to
    lengths: np.ndarray  # (k,) m; infinite for none
    depths: np.ndarray  # (k,) m from the target to the backstop; infinite for none
    normals: np.ndarray  # (k, 3) of the animated surface, for the span at hand
    triangles: np.ndarray  # (t, 3) of that surface, as pins


def make_leashes(fabric: Fabric, net: Net, pins: Pins) -> Leashes:
    owner, vertex = net.owner[pins.particles], net.vertex[pins.particles]
    longest = fabric.setting("max_distance")[owner]
    lengths = np.where(longest > 0, longest * fabric.painted("distance", 1.0)[vertex], np.inf)
    depths = np.where(fabric.setting("use_backstop"), fabric.setting("backstop"), np.inf)[owner]
    chosen, triangles = np.flatnonzero(np.isfinite(np.minimum(lengths, depths))), np.empty((0, 3), np.int64)
    if np.isfinite(depths).any():
        pin_of = np.full(net.count, -1)
        pin_of[pins.particles] = np.arange(len(owner))
        triangles = pin_of[facing_out(fabric, net)]
        triangles = triangles[(triangles >= 0).all(axis=1)]
    return Leashes(chosen, lengths[chosen], depths[chosen], np.zeros((len(chosen), 3)), triangles)


def face_backstops(leashes: Leashes, pins: Pins) -> None:
    """After the pins have been aimed."""
    if len(leashes.triangles):
        normals = np.repeat(area_vectors(pins.path[pins.steps[0]][leashes.triangles]), 3, axis=0)
        leashes.normals[:] = unit(sum_by(leashes.triangles.ravel(), normals, len(pins.particles))[leashes.pins])


@routine
def pull_leashes(rows: np.ndarray, pins: Pins, leashes: Leashes, fraction: float) -> None:
    for leash, pin in enumerate(leashes.pins):
        particle = pins.particles[pin]
        if rows[particle, 3] == 0:
            continue
        target, normal = target_at(pins, pin, fraction), load3(leashes.normals, leash)
        offset = load3(rows, particle) - target
        if length(normal) > 0 and leashes.depths[leash] < np.inf:
            outward = offset + normal * (leashes.depths[leash] + BACKSTOP_RADIUS)
            if 0 < length(outward) < BACKSTOP_RADIUS:
                offset += outward * (BACKSTOP_RADIUS / length(outward) - 1)
        if length(offset) > leashes.lengths[leash]:
            offset *= leashes.lengths[leash] / length(offset)
        store3(rows, particle, target + offset)
