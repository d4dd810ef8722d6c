"""All the ponds of a world. They share nothing but the bodies that may lie in several at once."""

from __future__ import annotations

import numpy as np

from ..domain import Arrays, Span, Surroundings
from .medium import PondMedium
from .setup import WaterSetup


class WaterDomain:
    def __init__(self, setup: WaterSetup, surroundings: Surroundings) -> None:
        self.media = [PondMedium(pond, number, surroundings) for number, pond in enumerate(setup.ponds)]
        self.ponds = [medium.pond for medium in self.media]
        self.floating = None
        if surroundings.solids:
            from .floating import Floating  # late: water alone need not compile it

            self.floating = Floating(surroundings.solids, self.media)
        for medium in self.media:
            medium.settle()
        surroundings.media.extend(self.media)

    def step(self, span: Span) -> None:
        if self.floating:
            self.floating.after_tick(span)
        for medium in self.media:
            medium.step(span)

    def output(self) -> Arrays:
        outputs = (medium.output() for medium in self.media)
        return {f"{name}/{number}": array for number, arrays in enumerate(outputs) for name, array in arrays.items()}

    def warnings(self) -> list[str]:
        names = dict.fromkeys(name for medium in self.media for name in medium.too_large())
        return [f'"{name}" is much larger than the water, so it makes no waves.' for name in names]

    def reach(self) -> np.ndarray:
        return np.reshape([medium.reach() for medium in self.media], (-1, 2, 3))

    def is_asleep(self) -> bool:
        return all(medium.is_asleep() for medium in self.media)

    def save(self) -> Arrays:
        state = {f"{medium.uid}/{name}": array for medium in self.media for name, array in medium.save().items()}
        return state | (self.floating.save() if self.floating else {})

    def load(self, state: Arrays) -> None:
        if self.floating:
            self.floating.load(state)
        for medium in self.media:
            prefix = f"{medium.uid}/"
            medium.load({name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)})
