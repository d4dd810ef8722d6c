"""A tiny shot that compiles the kernels by which cloth meets solids."""

import numpy as np

from ..cloth.setup import Cloth, ClothSetup
from ..rigid.setup import Piece, RigidSetup
from .setup import Setup
from .world import World


def run() -> None:
    """A triangle of cloth lies on a body, and is pinned to it."""
    corners, faces = np.vstack([np.zeros(3), np.eye(3)]), np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    face, edges = np.arange(3), np.array([[0, 1], [1, 2], [0, 2]])
    patch = Cloth(
        "cloth",
        corners[1:] * 1.001,
        edges,
        face,
        np.array([0, 3]),
        face[None],
        face[:1],
        np.eye(3)[0],
        carriers=np.zeros((3, 1), int),
    )
    World(Setup({"rigid": RigidSetup((Piece("body", corners, faces),)), "cloth": ClothSetup((patch,))})).step()
