"""How long contact steps and substeps may be."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ...domain import Arrays
from .constraints import PUSH, THICKNESS, Constraints
from .schedule import BODY_GROUP

_LONGEST_STEP = 1 / 48  # s, in which an unforeseen fall covers 2 mm
_LONGEST_STEP_AT_REST = 1 / 24
_CALM_START = 0.25  # s in which cloth that began too near something only creeps away from it

# A force F sinks a row into what it touches by F h² / m in each substep, and contact pushes it back. Where that is a
# large fraction of the thickness, layers are squeezed through each other and the cloth stretches; so h must shrink.
_EASY_LOAD = 0.22  # of the thickness
_LOADED_FRACTION = 0.05  # of the contacts may bear more
_SAMPLES = 128  # batches
_MOST_SPEED_UP = 6  # times the cloth's own number of substeps,
_HIGH_RATES, _HIGH_WORK = (6000.0, 30000.0), 2e7  # or, if more, the rate in this range for that many rows a second
_BURDEN_RATE = 60.0  # Hz for each square root of a ratio of masses
_RELAXING_TIME = 0.3  # s
_RESTING = 0.05  # m/s, on average


class Crossed(IntEnum):
    """What cloth may have passed through unseen. The numbers are stored."""

    NOTHING, ANYTHING, OBSTACLES = range(3)


@dataclass
class Pace:
    rows: int
    step_time: float = _LONGEST_STEP  # s: how far the next contact step looks ahead
    rate: float = 0.0  # Hz: the substeps that the load on the contacts asks for
    age: float = 0.0  # s
    may_cross: Crossed = Crossed.ANYTHING
    is_resting: bool = False  # slow, and lying on something
    is_slow: bool = False  # in the span just taken

    @property
    def is_starting(self) -> bool:
        return self.age < _CALM_START

    @property
    def _high_rate(self) -> float:
        return min(max(_HIGH_WORK / self.rows, _HIGH_RATES[0]), _HIGH_RATES[1])

    def substeps(self, duration: float, least: int) -> int:
        most = max(_MOST_SPEED_UP * least, self._high_rate * duration)
        return max(least, math.ceil(min(self.rate * duration, most) - 0.01))

    def after_step(self, duration: float, lifetime: float) -> None:
        self.age += duration
        self.step_time = min(lifetime, _LONGEST_STEP_AT_REST if self.is_resting else _LONGEST_STEP)

    def after_span(self, duration: float, substeps: int, least: int, load: float, burden: float, speed: float) -> None:
        """Each change of the rate stirs a resting pile a little, so there it holds still while it roughly suits.

        `burden` is the mass of a body that has met anchored cloth, in particles. The rate must be high before that
        body stretches the cloth: shorter substeps are stiffer, so raising it later would fling the body back.
        """
        rate, self.is_slow = substeps / duration, speed < _RESTING
        self.is_resting = self.is_slow and load > 0
        for_load = rate * math.sqrt(min(load / _EASY_LOAD, 9.0))
        for_burden = min(_BURDEN_RATE * math.sqrt(burden), self._high_rate)
        if for_burden > least / duration:
            self.rate = max(self.rate, for_burden, min(for_load, 1.05 * rate))
        elif not load:
            self.rate *= math.exp(-duration / _RELAXING_TIME)
        elif for_load > rate:
            self.rate = 1.1 * for_load
        elif max(for_load, least / duration) < rate * (0.3 if self.is_resting else 0.75):
            self.rate = min(self.rate, rate) * math.exp(-duration / _RELAXING_TIME)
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
            heaviest = max(heaviest, float(loads[-1 - int(_LOADED_FRACTION * np.count_nonzero(loads))]))
    return heaviest
