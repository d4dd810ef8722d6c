"""Cases with a textbook answer. `test_known_answers.py` asserts each, and docs/validation.md tabulates them."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class KnownAnswer:
    domain: str
    case: str
    setup: str
    expected: float
    unit: str
    tolerance: float  # in the same unit
    measure: Callable[[], float]


_answers = []


def known_answer(case, setup, expected, unit, tolerance):
    """Marks a function that simulates the case and returns the measured value."""

    def note(measure):
        domain = measure.__module__.rpartition(".")[2]
        _answers.append(KnownAnswer(domain, case, setup, expected, unit, tolerance, measure))
        return measure

    return note


def all_answers():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f".{module.name}", __name__)
    return list(_answers)
