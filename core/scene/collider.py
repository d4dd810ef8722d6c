"""What describes a collider. Imports no numba."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Collider:
    name: str = field(compare=False)
    vertices: np.ndarray  # (n, 3) m, at time zero
    triangles: np.ndarray  # (t, 3), anticlockwise seen from outside; the mesh may be open
    friction: float = 0.5
    restitution: float = 0.0
    moves: bool = False  # if so, each frame's inputs carry its `Trajectory`
    is_rigid: bool = False  # that trajectory is of matrices, which take `vertices` to their place; otherwise of points
    uid: int = 0  # of its object; instances share their instancer's
    ignore: tuple[int, ...] = ()  # the uids of what passes through it
    approach: np.ndarray | None = None  # (k, n, 3) m: its vertices on the way from its rig's rest pose, for the warm-up
