"""Pins: particles that follow the artist's animation, exactly at weight 1 and on a damped spring below it."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.vec import Vec3, clamp, lerp, load3, store3
from ..deformable.particles import Particles
from ..scene.trajectory import MOST_POINT_SAMPLES
from .fabric import Fabric
from .net import Net
from .setup import HELD
from .tuning import HALF_WEIGHT_FREQUENCY


class Pins(NamedTuple):
    particles: np.ndarray  # (p,) int32
    targets: np.ndarray  # (p,) which of all cloths' pin targets each follows
    weights: np.ndarray  # (p,) as painted, or as animated for the span at hand; 0 for one that only has a leash
    frequency: np.ndarray  # (p,) rad/s of the spring, for the span at hand
    path: np.ndarray  # (knots, p, 3) float32: the target at equal steps through that span
    steps: np.ndarray  # (1,) int64: how many of those there are


def make_pins(fabric: Fabric, net: Net) -> Pins:
    painted = np.concatenate([cloth.pin_weights for cloth in fabric.cloths])
    pinned = np.flatnonzero(np.concatenate([cloth.guide_rows() for cloth in fabric.cloths]) >= 0)
    # Of several vertices that are one particle, the strongest pin counts. The twins of a tear share theirs.
    by_weight = np.argsort(painted[pinned], kind="stable")
    target = np.full(net.count, -1, np.int64)
    target[net.of_vertex[pinned[by_weight]]] = by_weight
    target = target[net.of_vertex[net.vertex]]
    particles = np.flatnonzero(target >= 0)
    weights = np.minimum(painted[pinned[target[particles]]], 1).astype(float)
    path, frequency = np.zeros((MOST_POINT_SAMPLES + 1, len(particles), 3), np.float32), np.zeros(len(particles))
    return Pins(particles.astype(np.int32), target[particles], weights, frequency, path, np.ones(1, np.int64))


@kernel
def aim_pins(pins: Pins, rows: np.ndarray, strength: np.ndarray, path: np.ndarray) -> None:
    """Sets the pins for a span, given every target's path. Takes the inverse mass from those that are held."""
    pins.steps[0] = steps = len(path) - 1
    for pin, particle in enumerate(pins.particles):
        weight, target = pins.weights[pin] * clamp(strength[pin], 0, 1), pins.targets[pin]
        pins.frequency[pin] = HALF_WEIGHT_FREQUENCY * weight / max(1 - weight, 1 - HELD)
        # One that has just taken hold has the span to reach its target.
        astray = (load3(rows, particle) - load3(path, (0, target))) * (1.0 if weight >= HELD else 0.0)
        for step in range(steps + 1):
            store3(pins.path, (step, pin), load3(path, (step, target)) + astray * (1 - step / steps))
        if weight >= HELD:
            rows[particle, 3] = 0


@inline
def target_at(pins: Pins, pin: int, fraction: float) -> Vec3:
    place = fraction * pins.steps[0]
    step = min(int(place), pins.steps[0] - 1)
    return lerp(load3(pins.path, (step, pin)), load3(pins.path, (step + 1, pin)), place - step)


@routine
def pull_pins(particles: Particles, pins: Pins, before: float, after: float, h: float) -> None:
    """For the substep between these two fractions of the span."""
    for pin, particle in enumerate(pins.particles):
        if pins.frequency[pin] == 0:
            continue
        target = target_at(pins, pin, after)
        if particles.rows[particle, 3] > 0:
            position = load3(particles.rows, particle)
            lag = target - target_at(pins, pin, before) - (position - load3(particles.previous, particle))
            phase = pins.frequency[pin] * h  # implicit Euler, with a damping ratio of one half
            target = position + ((target - position) * phase**2 + lag * phase) * (1 / (1 + phase + phase**2))
        store3(particles.rows, particle, target)
