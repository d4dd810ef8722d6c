"""A tiny scene that compiles every kernel of this domain."""

import numpy as np

from ..world.world import World
from .setup import Path
from .testbed import plain_car, road, traffic


def run() -> None:
    path = Path("Path", np.array([[0.0, 0.0, 0.0], [0.0, -20.0, 0.0]]))
    World(traffic([plain_car(path=path)], [road()])).step()
