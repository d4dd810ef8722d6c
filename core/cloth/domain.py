"""Cloth as the world steps it."""

from __future__ import annotations

import math

import numpy as np

from ..domain import TICK_RATE, Arrays, Inputs, Span, Surroundings
from ..errors import DivergedError
from ..wind import make_wind
from .advance import Stepper
from .fabric import make_fabric
from .model import make_model
from .net import make_net
from .pins import aim_pins
from .setup import ClothSetup
from .substep import Clock

_FACING_RATE = 2 * TICK_RATE  # Hz
_ORIGIN_GRID = 4.0  # m: the origin moves by whole multiples, which float32 subtracts without error


class ClothDomain:
    def __init__(self, setup: ClothSetup, surroundings: Surroundings) -> None:
        self.cloths = setup.cloths
        self.surroundings = surroundings
        self.fabric = fabric = make_fabric(setup.cloths)
        self.origin = (fabric.rest.min(axis=0) + fabric.rest.max(axis=0)) / 2  # m: world = rows + origin
        self.immersed = False  # whether `model.medium` acts
        self._first_fields = surroundings.inputs.fields
        self.net = make_net(fabric, np.zeros(fabric.triangles.size, bool), np.zeros(len(fabric.seams), bool))
        self.model, self.links, self.rate = make_model(fabric, self.net, self.net.rest - self.origin)
        self.particles = self.model.particles
        self.stepper = Stepper(self, surroundings)
        self.particles.velocity[: self.net.count, :3] += fabric.setting("velocity")[self.net.owner]

    def step(self, span: Span) -> None:
        self.stepper.advance(span, self._prepare(span))
        self._check()

    def output(self) -> Arrays:
        world = (self.particles.rows[:, :3] + self.origin).astype(np.float32)
        return {f"positions/{n}": world.take(particles, axis=0) for n, particles in enumerate(self.net.particle_of)}

    def warnings(self) -> list[str]:
        return self.stepper.warnings()

    def save(self) -> Arrays:
        state = {"rows": self.particles.rows, "velocity": self.particles.velocity, "origin": self.origin}
        return {name: array.copy() for name, array in state.items()} | self.stepper.save()

    def load(self, state: Arrays) -> None:
        self.particles.rows[:], self.particles.velocity[:] = state["rows"], state["velocity"]
        self.origin = state["origin"].copy()
        self.stepper.load(state)

    def _prepare(self, span: Span) -> Clock:
        before, after = (self._pin_targets(inputs) - self.origin for inputs in (span.before, span.after))
        start, end = (before + (after - before) * share for share in (span.first, span.last))
        aim_pins(self.model.pins, self.particles.rows, np.ones(1), start, end)
        count = max(1, math.ceil(span.duration * self.rate - 0.01))
        return Clock(
            h=span.duration / count,
            count=count,
            first=float(span.first),
            last=float(span.last),
            time=float(span.time),
            vectors=np.array([span.after.gravity, self.origin], float),
            wind=make_wind(span.after.fields, self._first_fields),
            wind_every=max(1, round(self.rate / TICK_RATE)),
            facing_every=max(1, round(self.rate / _FACING_RATE)),
            immersed=bool(self.immersed),
        )

    def _pin_targets(self, inputs: Inputs) -> np.ndarray:
        if "cloth" in inputs.domains:
            return np.concatenate([each.pin_targets for each in inputs.domains["cloth"]])
        return np.concatenate([cloth.positions[cloth.pin_weights > 0] for cloth in self.cloths])

    def _check(self) -> None:
        if not np.isfinite(self.particles.rows).all():
            lost = ~np.isfinite(self.particles.rows[: self.net.count]).all(axis=1)
            raise DivergedError(self.cloths[self.net.owner[lost.argmax()]].name)
