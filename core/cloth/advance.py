"""Runs the substeps of a span."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..compute.jit import kernel
from ..domain import Arrays, Span, Surroundings
from .model import Model
from .substep import Clock, finish, predict, solve

if TYPE_CHECKING:
    from .domain import ClothDomain


class Stepper:
    """Belongs to one net: when a tear or a seam changes that, the domain makes another."""

    def __init__(self, domain: ClothDomain, surroundings: Surroundings) -> None:
        self.domain = domain

    def advance(self, span: Span, clock: Clock) -> None:
        _run(self.domain.model, clock, 0, clock.count)

    def save(self) -> Arrays:
        return {}

    def load(self, state: Arrays) -> None:
        pass

    def warnings(self) -> list[str]:
        return []


@kernel
def _run(model: Model, clock: Clock, first: int, count: int) -> None:
    for substep in range(first, first + count):
        predict(model, clock, substep)
        solve(model, clock, substep)
        finish(model, clock)
