"""What describes a boat to the solver. Imports nothing heavy: the panels read it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Orders:
    """A boat's controls, which take keyframes."""

    control: str = "HELMSMAN"  # or MANUAL
    speed: float = 0.0  # m/s over the ground; at 0 the helmsman lets it drift
    throttle: float = 0.0  # -1 to 1
    rudder: float = 0.0  # -1 to 1; positive turns to port
    thrust: float = 3.0  # N for each kg, at full throttle
    turning_radius: float = 1.5  # lengths, at full rudder


@dataclass(frozen=True)
class Boat:
    hull: np.ndarray  # (n, 3) m from the piece's origin, along the world's axes at time zero
    faces: np.ndarray  # (t, 3), closed
    bow: np.ndarray  # (3,) unit, level
    length: float  # m, at the waterline
    beam: float
    path: np.ndarray | None = None  # (k, 3) m, in world space
    is_circuit: bool = False
