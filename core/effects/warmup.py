"""Compiles the kernels of debris, dust and navigation."""

import numpy as np

from ..scene.fields import FORCE, force_fields
from .forcing import Forcing
from .rays import Scenery
from .spans import spans_of


def run() -> None:
    triangle, points = np.eye(3)[None], np.zeros((2, 3))
    Scenery(triangle, np.zeros(1, bool)).cast(points, points + 1)
    Forcing.steady(np.zeros(3), force_fields({"kind": FORCE, "strength": 1.0})).sample(points, points, 0.0, 0.1)
    spans_of(triangle, False, 0.5, np.array([[0, 0], [2, 2]]), 1.0)
