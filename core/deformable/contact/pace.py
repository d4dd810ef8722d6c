"""How long contact steps and substeps may be."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ...domain import Arrays
from ..tuning import (
    BURDEN_RATE,
    CALM_START,
    EASY_LOAD,
    HIGH_RATES,
    HIGH_WORK,
    LOADED_FRACTION,
    LONGEST_STEP,
    LONGEST_STEP_AT_REST,
    MOST_SPEED_UP,
    RELAXING_TIME,
    RESTING,
)
from .constraints import PUSH, THICKNESS, Constraints
from .schedule import BODY_GROUP

_SAMPLES = 128  # batches


class Crossed(IntEnum):
    """What cloth may have passed through unseen. The numbers are stored."""

    NOTHING, ANYTHING, OBSTACLES = range(3)


@dataclass
class Pace:
    rows: int
    step_time: float = LONGEST_STEP  # s: how far the next contact step looks ahead
    rate: float = 0.0  # Hz: the substeps that the load on the contacts asks for
    age: float = 0.0  # s
    may_cross: Crossed = Crossed.ANYTHING
    is_resting: bool = False  # slow, and lying on something
    is_slow: bool = False  # in the span just taken

    @property
    def is_starting(self) -> bool:
        return self.age < CALM_START

    @property
    def _high_rate(self) -> float:
        return min(max(HIGH_WORK / self.rows, HIGH_RATES[0]), HIGH_RATES[1])

    def substeps(self, duration: float, least: int) -> int:
        most = max(MOST_SPEED_UP * least, self._high_rate * duration)
        return max(least, math.ceil(min(self.rate * duration, most) - 0.01))

    def after_step(self, duration: float, lifetime: float) -> None:
        self.age += duration
        self.step_time = min(lifetime, LONGEST_STEP_AT_REST if self.is_resting else LONGEST_STEP)

    def after_span(self, duration: float, substeps: int, least: int, load: float, burden: float, speed: float) -> None:
        """Each change of the rate stirs a resting pile a little, so there it holds still while it roughly suits.

        `burden` is the mass of a body that has met anchored cloth, in particles. The rate must be high before that
        body stretches the cloth: shorter substeps are stiffer, so raising it later would fling the body back.
        """
        rate, self.is_slow = substeps / duration, speed < RESTING
        self.is_resting = self.is_slow and load > 0
        for_load = rate * math.sqrt(min(load / EASY_LOAD, 9.0))
        for_burden = min(BURDEN_RATE * math.sqrt(burden), self._high_rate)
        if for_burden > least / duration:
            self.rate = max(self.rate, for_burden, min(for_load, 1.05 * rate))
        elif not load:
            self.rate *= math.exp(-duration / RELAXING_TIME)
        elif for_load > rate:
            self.rate = 1.1 * for_load
        elif max(for_load, least / duration) < rate * (0.3 if self.is_resting else 0.75):
            self.rate = min(self.rate, rate) * math.exp(-duration / RELAXING_TIME)
        elif substeps > 1:  # slow motion's single short substep says nothing of what the load needs
            self.rate = rate

    def save(self) -> Arrays:
        return {"contact/pace": np.array([self.step_time, self.rate, self.age, self.may_cross, self.is_resting])}

    def load(self, state: Arrays) -> None:
        self.step_time, self.rate, self.age, crossed, resting = state["contact/pace"].tolist()
        self.may_cross, self.is_resting = Crossed(int(crossed)), bool(resting)


def heaviest_load(constraints: Constraints) -> float:
    """In thicknesses, in the last substep. Bodies are judged apart, as a few contacts may carry all their weight."""
    first, _, end = constraints.batches[BODY_GROUP]
    heaviest = 0.0
    for batches in (constraints.values[:first], constraints.values[first:end]):
        if len(batches):
            sample = batches[:: len(batches) // _SAMPLES + 1]
            loads = np.sort(sample[:, PUSH] / sample[:, THICKNESS], axis=None)
            heaviest = max(heaviest, float(loads[-1 - int(LOADED_FRACTION * np.count_nonzero(loads))]))
    return heaviest
