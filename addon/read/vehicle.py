"""Reads vehicles. The rigid reader asks for their `pieces` first."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from bpy.types import Depsgraph, Object

from ...core.errors import FlotsamError
from ...core.vehicle.settings import Controls, VehicleSettings
from ...core.vehicle.setup import Vehicle, VehicleSetup
from .car import CarModel
from .motion import is_animated
from .rigid import RigidReading
from .solid import solid_piece
from .stage import EachFrame, Reading, Stage, settings_from

if TYPE_CHECKING:
    from ...core.rigid.setup import Piece


@dataclass(kw_only=True)
class VehicleReading(Reading):
    setup: VehicleSetup
    wheels: list[list[Object]]  # of each vehicle


def pieces(stage: Stage) -> list[tuple[Object, Piece]]:
    return [(chassis, _chassis(stage, chassis)) for chassis in stage.cast.live("VEHICLE")]


def read(stage: Stage) -> VehicleReading | None:
    objects = stage.cast.live("VEHICLE")
    if not objects:
        return None
    vehicles, watched = [], []
    for chassis in objects:
        model, own = _model(stage, chassis), chassis.flotsam.vehicle
        is_driven = (own.control == "DRIVER" or is_animated(chassis)) and not own.is_trailer
        path = model.path(own.path, stage.warnings) if own.path and is_driven else None
        piece = stage.reading(RigidReading).piece_of[chassis]
        vehicles.append(Vehicle(chassis.name, piece, model.layout, _settings(chassis), path))
        watched += filter(None, (own.path, own.centre_of_mass, *(load.place for load in own.loads), *model.trim))

    inputs = EachFrame([partial(_controls, chassis) for chassis in objects], list(map(is_animated, objects)))

    return VehicleReading(
        setup=VehicleSetup(tuple(vehicles)),
        objects=objects,
        inputs=inputs,
        animated=inputs.is_animated,
        watched=watched,
        wheels=[stage.cast.members[chassis] for chassis in objects],
    )


_models: WeakKeyDictionary[Stage, dict[Object, CarModel]] = WeakKeyDictionary()


def _model(stage: Stage, chassis: Object) -> CarModel:
    """Measured once, for both `pieces` and `read`."""
    models = _models.setdefault(stage, {})
    if chassis not in models:
        own, wheels = chassis.flotsam.vehicle, stage.cast.members[chassis]
        nose = own.nose
        model = models[chassis] = CarModel(chassis, wheels, nose, stage.depsgraph, stage.metres, own.is_trailer)
        if not model.points_forward(nose):
            raise FlotsamError(
                f'The {nose} axis of "{chassis.name}" does not point the way its wheels roll. '
                f"Set its Nose to {model.likely_nose()}, or to the opposite."
            )
    return models[chassis]


def _controls(chassis: Object, depsgraph: Depsgraph) -> Controls:
    return settings_from(Controls, chassis.evaluated_get(depsgraph).flotsam.vehicle)


def _settings(chassis: Object) -> VehicleSettings:
    own = chassis.flotsam.vehicle
    return settings_from(VehicleSettings, own, chassis.flotsam.body, gear_ratios=own.gear_ratios[: own.gear_count])


def _chassis(stage: Stage, chassis: Object) -> Piece:
    from ...core.vehicle.assembly import PointLoad, chassis_piece  # late: it brings in scipy

    model, own = _model(stage, chassis), chassis.flotsam.vehicle
    loads = [PointLoad(model.origin(load.place), load.mass) for load in own.loads if load.place]
    trim = model.trim_points() if own.trim_collides else []
    body = solid_piece(chassis, stage)
    return chassis_piece(body, model.layout, _settings(chassis), model.centre_of_mass(), loads, trim)
