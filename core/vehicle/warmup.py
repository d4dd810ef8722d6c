"""A tiny scene that compiles every kernel of this domain."""

from ..world import World
from .testbed import plain_car, road, traffic


def run() -> None:
    World(traffic([plain_car()], [road()])).step()
