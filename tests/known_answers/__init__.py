"""Cases with a textbook answer. `test_known_answers.py` asserts each, and docs/validation.md tabulates them."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

FRAME_RATES = (24, 30, 60)  # their ticks differ too: 1/72, 1/90 and 1/120 s
FLOOR = 0.005  # of the answer: for single precision, and for reading a period or a peak off the frames
AIM = 0.02


@dataclass(frozen=True)
class Truncation:
    """The leading term of a method's error at resolution n, as a fraction of the answer."""

    formula: str
    at: Callable[[float], float]


@dataclass(frozen=True)
class Miss:
    """A case that is known to be outside its tolerance. The page says so, and the tests keep it from getting worse."""

    cause: str
    at_most: tuple[float, float, float]  # the error at each resolution; 0 where the tolerance holds


EXACT = Truncation("", lambda n: 0.0)
FIRST_ORDER = Truncation("1/n", lambda n: 1 / n)
SECOND_ORDER = Truncation("1/n²", lambda n: 1 / n**2)


@dataclass(frozen=True)
class KnownAnswer:
    measure: Callable[[float, int], float]  # at a resolution and a frame rate
    case: str
    setup: str
    expected: float
    unit: str
    resolutions: tuple[float, float, float]  # coarse to fine
    counted: str  # what n counts
    truncation: Truncation = EXACT
    margin: float = 0.0  # how far the known answer itself is uncertain, as a fraction
    scale: float = 0.0  # what errors are a fraction of, where the known answer is 0
    label: str = ""  # "fitted" or "self-check", for a case that is no independent evidence
    miss: Miss | None = None

    @property
    def domain(self):
        return self.measure.__module__.rpartition(".")[2]

    def error(self, measured):
        return (measured - self.expected) / (self.scale or self.expected)

    def tolerance(self, resolution):
        return FLOOR + self.margin + self.truncation.at(resolution)

    def allowed(self, resolution):
        missed = self.miss.at_most[self.resolutions.index(resolution)] if self.miss else 0
        return max(self.tolerance(resolution), missed)


_answers = []


def known_answer(*fields, **named):
    """Marks a function of the resolution and the frame rate that simulates the case and returns the measured value."""

    def note(measure):
        _answers.append(KnownAnswer(measure, *fields, **named))
        return measure

    return note


def all_answers():
    for module in pkgutil.iter_modules(__path__):
        if module.name != "__main__":
            importlib.import_module(f".{module.name}", __name__)
    return sorted(_answers, key=lambda answer: answer.domain)
