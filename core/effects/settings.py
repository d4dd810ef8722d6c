"""The settings of effects. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Agent:
    """Who is to walk on the navigation surface."""

    radius: float = 0.3  # m
    height: float = 1.8  # m
    step: float = 0.3  # m: the highest that it climbs
    slope: float = 0.7853981634  # rad: the steepest that it walks on
