"""A tiny scene that compiles every kernel of rigid bodies."""

from dataclasses import replace

import numpy as np

from ..domain import Inputs
from ..ports.bodies import DYNAMIC, set_mode
from ..scene.collider import Collider
from ..scene.trajectory import Trajectory
from ..world.setup import Setup
from ..world.world import World
from .displacement import motions_between, moved_points
from .domain import RigidDomain
from .setup import Piece, RigidInputs, RigidSetup
from .shapes.revolution import find_profiles


def run() -> None:
    corners = np.array([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])
    triangles = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    pieces = tuple(Piece("warm-up", corners, triangles, (0, 0, z), keyframed=z == 1) for z in range(3))
    floor = Collider("floor", corners[:3], triangles[:1], moves=True)
    keys = RigidInputs(corners[3:], np.array([[1.0, 0.0, 0.0, 0.0]]), np.array([True]))
    world = World(
        Setup({"rigid": RigidSetup(pieces, fixed=np.array([False, False, True]))}, (floor,)),
        Inputs(colliders=(Trajectory.to(corners[:3]),), domains={"rigid": keys}),
    )
    rigid = world.domains["rigid"]
    assert isinstance(rigid, RigidDomain)
    rigid.after_solve.append(lambda step, contacts: None)
    poses = world.step()["rigid"]
    half_a_turn = replace(keys, orientation=np.array([[0.0, 0.0, 0.0, 1.0]]))  # which takes shorter steps
    world.step(Inputs(colliders=(Trajectory.to(corners[:3]),), domains={"rigid": half_a_turn}))
    world.reach()
    find_profiles([np.tile(corners, (4, 1))])
    motions_between(poses["position"], poses["orientation"], poses["position"], poses["orientation"])
    moved_points(corners, np.zeros(4), np.eye(4)[None])
    set_mode(rigid.bodies, 0, DYNAMIC)
