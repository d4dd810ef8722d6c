"""A benchmark is a function that returns figures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str  # reads alone in a table: "Sheet of 100,000 vertices"
    value: float
    unit: str  # "ms a frame", "MB", "%", "×"
    at_most: float | None = None  # the target, if it has one
    at_least: float | None = None
    quality: str = ""  # what shows that the speed was not bought with errors: "stretch 1.2%"
    sound: bool = True  # whether that is within its limit

    @property
    def met(self) -> bool:
        low_enough = self.at_most is None or self.value <= self.at_most
        high_enough = self.at_least is None or self.value >= self.at_least
        return bool(self.sound and low_enough and high_enough)


Benchmark = Callable[[], Iterable[Figure]]
MARKED: list[Benchmark] = []


def benchmark(function: Benchmark) -> Benchmark:
    """Marks a function to be run in a process of its own. The first line of its docstring describes the scene."""
    MARKED.append(function)
    return function
