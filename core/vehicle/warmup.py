"""A tiny scene that compiles every kernel of this domain."""

import numpy as np

from ..geometry.box import box_mesh
from ..rigid.setup import Piece, RigidSetup
from ..scene.collider import Collider
from ..world.setup import Setup
from ..world.world import World
from .assembly import chassis_piece
from .fitting import Layout, Wheel
from .settings import VehicleSettings
from .setup import Path, Vehicle, VehicleSetup


def run() -> None:
    axes, settings = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), VehicleSettings()
    hubs = [np.array([x, y, 0.33]) for y in (-1.3, 1.3) for x in (0.8, -0.8)]
    layout = Layout(axes, tuple(Wheel("Wheel", hub, axes[1], 0.33, 0.22) for hub in hubs))
    chassis = chassis_piece(Piece("Car", *box_mesh((1.3, 4.0, 0.6), (0, 0, 0.7))), layout, settings)
    car = Vehicle("Car", 0, layout, settings, Path("Path", np.array([[0.0, 0, 0], [0, -20, 0]])))
    road = Collider("Road", *box_mesh((100, 100, 1), (0, 0, -0.5)))
    World(Setup({"rigid": RigidSetup((chassis,)), "vehicle": VehicleSetup((car,))}, (road,))).step()
