"""A plain car made of numbers alone, without Blender."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.geometry.box import box_mesh
from ..core.rigid.setup import Piece, RigidSetup
from ..core.scene.collider import Collider
from ..core.vehicle.assembly import chassis_piece
from ..core.vehicle.fitting import Layout, Wheel
from ..core.vehicle.settings import PRESETS, VehicleSettings
from ..core.vehicle.setup import Path, Vehicle, VehicleSetup
from ..core.world.setup import Setup

WHEELBASE, TRACK = 2.6, 1.6
_AXES = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])


def road(size: float = 4000.0, friction: float = 0.5) -> Collider:
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * size / 2
    return Collider("Road", corners, np.array([[0, 1, 2], [0, 2, 3]]), friction)


def plain_car(
    settings: VehicleSettings | None = None,
    at: Sequence[float] = (0.0, 0.0, 0.0),
    speed: float = 0.0,
    ahead: float = 0.0,
    radius: float = 0.33,
    path: Path | None = None,
) -> tuple[Piece, Vehicle]:
    """Faces -Y. Its wheels are front left, front right, rear left and rear right.

    Its centre of mass is 0.5 m up, and `ahead` of the middle.
    """
    settings = settings or VehicleSettings()
    hubs = [np.array([x, y, radius]) + at for y in (-WHEELBASE / 2, WHEELBASE / 2) for x in (TRACK / 2, -TRACK / 2)]
    layout = Layout(_AXES, tuple(Wheel("Wheel", hub, _AXES[1], radius, 0.22) for hub in hubs))
    body = Piece("Car", *box_mesh((1.3, 4.0, 0.6), (0, 0, 0.7)), position=tuple(at), velocity=(0.0, -speed, 0.0))
    piece = chassis_piece(body, layout, settings, np.array([0.0, -ahead, 0.5]) + at)
    return piece, Vehicle("Car", 0, layout, settings, path)


def plain_trailer(hitch: Sequence[float], speed: float = 0.0) -> tuple[Piece, Vehicle]:
    """Faces -Y, with its one axle 3 m behind the hitch."""
    at, settings = np.array([hitch[0], hitch[1] + 3, 0.0]), PRESETS["TRAILER"]
    wheels = tuple(Wheel("Wheel", at + (x, 0, 0.33), _AXES[1], 0.33, 0.22) for x in (TRACK / 2, -TRACK / 2))
    layout = Layout(_AXES, wheels, np.array(hitch, float))
    body = Piece("Trailer", *box_mesh((1.3, 2.6, 0.5), (0, -0.3, 0.7)), position=tuple(at), velocity=(0.0, -speed, 0.0))
    return chassis_piece(body, layout, settings), Vehicle("Trailer", 0, layout, settings)


def traffic(
    cars: Sequence[tuple[Piece, Vehicle]], ground: Sequence[Collider], others: Sequence[Piece] = (), fps: float = 24.0
) -> Setup:
    """The chassis are the first pieces, and the others follow."""
    rigid = RigidSetup((*(piece for piece, _ in cars), *others))
    vehicles = VehicleSetup(tuple(replace(vehicle, piece=number) for number, (_, vehicle) in enumerate(cars)))
    return Setup({"rigid": rigid, "vehicle": vehicles}, tuple(ground), 1 / fps)
