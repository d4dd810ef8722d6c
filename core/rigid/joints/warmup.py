"""A tiny scene that compiles every kernel of joints."""

import numpy as np

from ...domain import Inputs
from ...scene.collider import Collider
from ...scene.trajectory import Cut, Trajectory
from ...world.setup import Setup
from ...world.world import World
from ..setup import Piece, RigidSetup
from .setup import End, Joint


def run() -> None:
    corners = np.array([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])
    triangles = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    hook = Collider("hook", corners[:3], triangles[:1], moves=True, is_rigid=True, uid=1)
    joint = Joint("warm-up", "GENERIC", End(collider=1), End(0), muscle="LIMITED")
    solids = RigidSetup((Piece("warm-up", corners, triangles, uid=2),), joints=(joint,))
    world = World(Setup({"rigid": solids}, (hook,)), Inputs(colliders=(Trajectory.to(np.eye(4)),)))
    world.step(Inputs(colliders=(Trajectory(np.eye(4)[None], Cut(np.eye(4), np.eye(4))),)))
