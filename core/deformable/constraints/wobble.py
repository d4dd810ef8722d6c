"""Damps all motion of a solid but that of a rigid body, which keeps both its momenta (Müller and others 2007).

A solid that something bears up also resists rolling, as a rigid body does: by a moment of μ N r.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, routine
from ...compute.rotation import apply, inverse
from ...compute.vec import Vec3, cross, dot, length, load3, store3, vec3
from ..particles import Particles

_HELD = 1e4  # a held particle outweighs the others by this, so a pinned solid comes to rest against its pins


class Wobbles(NamedTuple):
    starts: np.ndarray  # (parts + 1,) int64
    particles: np.ndarray  # int64, part by part
    mass: np.ndarray  # kg, for each of those
    rates: np.ndarray  # (parts,) 1/s
    rolling: np.ndarray  # (parts,) μ
    drifts: np.ndarray  # (parts, 3) m/s: what each would move at by now, had it fallen freely; NaN at first


@inline
def _weight(particles: Particles, wobbles: Wobbles, slot: int) -> float:
    return float(wobbles.mass[slot] * (1.0 if particles.rows[wobbles.particles[slot], 3] > 0 else _HELD))


@routine
def damp_wobbles(particles: Particles, wobbles: Wobbles, gravity: Vec3, duration: float) -> None:
    rows, velocities, zero = particles.rows, particles.velocity, vec3(0.0, 0.0, 0.0)
    for part in range(len(wobbles.rates)):
        slots, total, centre, drift = range(wobbles.starts[part], wobbles.starts[part + 1]), 0.0, zero, zero
        free = 0.0
        for slot in slots:
            mass, particle = _weight(particles, wobbles, slot), wobbles.particles[slot]
            free += wobbles.mass[slot]
            total, centre = total + mass, centre + (load3(rows, particle) + zero) * mass
            drift += (load3(velocities, particle) + zero) * mass
        centre, drift, turning, x, y, z = centre / total, drift / total, zero, zero, zero, zero
        for slot in slots:
            mass, particle = _weight(particles, wobbles, slot), wobbles.particles[slot]
            arm = load3(rows, particle) - centre
            turning += cross(arm, load3(velocities, particle) - drift) * mass
            x, y, z = x + arm * (arm.x * mass), y + arm * (arm.y * mass), z + arm * (arm.z * mass)
        trace = (x.x + y.y + z.z) * (1 + 1e-9) + 1e-30
        spin = apply(inverse((vec3(trace, 0, 0) - x, vec3(0, trace, 0) - y, vec3(0, 0, trace) - z)), turning)
        lost = -math.expm1(-wobbles.rates[part] * duration)
        borne = length(drift - load3(wobbles.drifts, part)) * total  # N s
        store3(wobbles.drifts, part, drift + gravity * duration)
        resisted = wobbles.rolling[part] * borne * math.sqrt(trace / total) / (length(turning) + 1e-30)
        braked = spin * (min(resisted, 1.0) if resisted > 0 and total < 2 * free else 0.0)
        for slot in slots if dot(spin, spin) < math.inf else range(0):
            particle = wobbles.particles[slot]
            own, arm = load3(velocities, particle) + zero, load3(rows, particle) - centre
            store3(velocities, particle, own + (drift + cross(spin, arm) - own) * lost - cross(braked, arm))
