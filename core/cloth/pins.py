"""Pins: particles that follow the artist's animation, exactly at weight 1 and on a damped spring below it."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import routine
from ..compute.vec import lerp, load3, store3
from ..particles.state import Particles
from .fabric import Fabric
from .net import Net

HELD = 0.999  # from this weight on a pin is exact
_HALF_WEIGHT_FREQUENCY = 20.0  # rad/s: at weight 0.5 a particle sags g / ω² = 2.5 cm from its target


class Pins(NamedTuple):
    particles: np.ndarray  # (p,) int32
    targets: np.ndarray  # (p,) which of all cloths' pin targets each follows
    weights: np.ndarray  # (p,) as painted
    frequency: np.ndarray  # (p,) rad/s of the spring, for the span at hand
    start: np.ndarray  # (p, 3) float32: the target when the span begins
    end: np.ndarray  # (p, 3) float32: and when it ends


def make_pins(fabric: Fabric, net: Net) -> Pins:
    painted = np.concatenate([cloth.pin_weights for cloth in fabric.cloths])
    pinned = np.flatnonzero(painted > 0)
    # Of several vertices that are one particle, the strongest pin counts. The twins of a tear share theirs.
    by_weight = np.argsort(painted[pinned], kind="stable")
    target = np.full(net.count, -1)
    target[net.of_vertex[pinned[by_weight]]] = by_weight
    target = target[net.of_vertex[net.vertex]]
    particles = np.flatnonzero(target >= 0)
    weights = np.minimum(painted[pinned[target[particles]]], 1).astype(float)
    start = np.zeros((len(particles), 3), np.float32)
    return Pins(particles.astype(np.int32), target[particles], weights, np.zeros(len(particles)), start, start.copy())


def aim_pins(pins: Pins, rows: np.ndarray, strength: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
    """Sets the pins for a span, given every target at its two ends. Takes the inverse mass from those that are held."""
    weights = pins.weights * np.clip(strength, 0, 1)
    held = weights >= HELD
    rows[pins.particles[held], 3] = 0
    pins.frequency[:] = _HALF_WEIGHT_FREQUENCY * weights / np.maximum(1 - weights, 1 - HELD)
    pins.start[:] = np.where(held[:, None], rows[pins.particles, :3], start[pins.targets])
    pins.end[:] = end[pins.targets]


@routine
def pull_pins(particles: Particles, pins: Pins, before: float, after: float, h: float) -> None:
    """For the substep between these two shares of the span."""
    for pin, particle in enumerate(pins.particles):
        start, end = load3(pins.start, pin), load3(pins.end, pin)
        target = lerp(start, end, after)
        if particles.rows[particle, 3] > 0:
            position = load3(particles.rows, particle)
            lag = (end - start) * (after - before) - (position - load3(particles.previous, particle))
            phase = pins.frequency[pin] * h  # implicit Euler, with a damping ratio of one half
            target = position + ((target - position) * phase**2 + lag * phase) * (1 / (1 + phase + phase**2))
        store3(particles.rows, particle, target)
