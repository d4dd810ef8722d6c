"""Runs the substeps of a span, with contact."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..compute.jit import kernel
from ..domain import Arrays, Span, Surroundings
from .contact.constraints import Constraints
from .contact.recoil import Recoil, carry_ties, pull_on_ties
from .contact.scene import Sheet
from .contact.solve import solve_contacts
from .contact.stepper import ContactStepper
from .model import Model
from .substep import Clock, finish, predict, solve

if TYPE_CHECKING:
    from .domain import ClothDomain


class Stepper:
    """Belongs to one net: when a tear or a seam changes that, the domain makes another."""

    def __init__(self, domain: ClothDomain, surroundings: Surroundings) -> None:
        self.domain, net = domain, domain.net
        sheets = [
            Sheet(
                name=cloth.name,
                triangles=net.triangles[net.owner[net.triangles[:, 0]] == number],
                ropes=net.ropes[net.owner[net.ropes[:, 0]] == number],
                thickness=cloth.settings.thickness,
                friction=cloth.settings.friction,
                self_collision=cloth.settings.self_collision,
            )
            for number, cloth in enumerate(domain.cloths)
        ]
        self.contact = ContactStepper(domain.particles, net.rest, net.kin, sheets, surroundings.colliders)

    def advance(self, span: Span, clock: Clock) -> None:
        finer = _with_substeps(clock, self.contact.pace.substeps(span.duration, clock.count))
        run = partial(_run, self.domain.model, finer)
        self.contact.advance(span, finer.count, clock.count, self.domain.origin, run)

    def save(self) -> Arrays:
        return self.contact.save()

    def load(self, state: Arrays) -> None:
        self.contact.load(state)

    def warnings(self) -> list[str]:
        return self.contact.warnings()


def _with_substeps(clock: Clock, count: int) -> Clock:
    finer = count / clock.count
    return clock._replace(
        h=clock.h / finer,
        count=count,
        wind_every=round(clock.wind_every * finer),
        facing_every=round(clock.facing_every * finer),
    )


@kernel
def _run(model: Model, clock: Clock, first: int, count: int, constraints: Constraints, recoil: Recoil) -> None:
    rows = model.particles.rows
    for done in range(count):
        predict(model, clock, first + done)
        carry_ties(rows, recoil, done + 1)
        solve(model, clock, first + done)
        solve_contacts(rows, constraints, recoil, done + 1)
        pull_on_ties(rows, recoil, done + 1)
        finish(model, clock)
