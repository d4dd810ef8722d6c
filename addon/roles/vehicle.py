"""Makes a body and its wheels into a vehicle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Literal

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Vector

from ...core.errors import FlotsamError
from ...core.vehicle.settings import preset_for
from ..blender.units import metres_in_a_unit
from ..objects import Cast, is_baked, owner_of, role_of
from ..properties.vehicle import all_ratios
from ..read.checks import check_not_in_rigid_body_world
from ..read.motion import is_animated
from ..stored.markers import MARK, add_marker, delete_marker
from ..stored.records import Recorder
from .role import Role, check_free_for, check_mesh, prepare_scene, store_role

if TYPE_CHECKING:
    from ..read.car import CarModel


def check_parts(chassis: Object, wheels: Sequence[Object], is_trailer: bool) -> None:
    check_free_for(chassis, "VEHICLE")
    if is_baked(chassis):
        raise FlotsamError(f'"{chassis.name}" is baked. Click Free Bake before changing its wheels.')
    if len(wheels) < (least := 2 if is_trailer else 4):
        raise FlotsamError(
            f'"{chassis.name}" has {len(wheels)} wheels selected, and needs {least} or more, as separate objects. '
            "Select the wheels, then Shift-click the body."
        )
    for wheel in wheels:
        check_free_for(wheel, "WHEEL")
        if owner_of(wheel) not in (wheel, chassis):
            raise FlotsamError(f'"{wheel.name}" is a wheel of "{owner_of(wheel).name}". Click Remove on that first.')
    for part in (chassis, *wheels):
        check_mesh(part)
        check_not_in_rigid_body_world(part)


def make_vehicle(
    scene: Scene, depsgraph: Depsgraph, chassis: Object, wheels: Sequence[Object], is_trailer: bool
) -> None:
    """On a vehicle, it replaces the wheels and keeps the settings. Previews must be hidden."""
    check_parts(chassis, wheels, is_trailer)
    nose = chassis.flotsam.vehicle.nose if chassis.is_property_set("flotsam") else "-Y"
    model = _model(scene, depsgraph, chassis, wheels, nose, is_trailer)
    if not model.points_forward(nose):
        nose = model.likely_nose()
        model = _model(scene, depsgraph, chassis, wheels, nose, is_trailer)
    if is_trailer and role_of(chassis) == "NONE" and model.has_longer_tail():
        nose = {"+": "-", "-": "+"}[nose[0]] + nose[1]
        model = _model(scene, depsgraph, chassis, wheels, nose, is_trailer)

    is_new, own, body = role_of(chassis) == "NONE", chassis.flotsam.vehicle, chassis.flotsam.body
    for former in Cast(scene).members[chassis]:
        former.flotsam.role, former.flotsam.owner = "NONE", None
    store_role(chassis, "VEHICLE")
    for wheel in wheels:
        store_role(wheel, "WHEEL", chassis)
        _unskew(wheel)
    own.nose, own.is_trailer = nose, is_trailer
    if is_new:
        Recorder(chassis, "role_record").set(body, "friction", body.friction)  # a tyre's would not suit another role
        _set_preset(chassis, "TRAILER" if is_trailer else "HATCHBACK", model.layout.wheelbase, keep_edited=True)
        place_centre_of_mass(scene, model)
    prepare_scene(scene)


def measure(scene: Scene, depsgraph: Depsgraph, chassis: Object) -> CarModel:
    own = chassis.flotsam.vehicle
    return _model(scene, depsgraph, chassis, Cast(scene).members[chassis], own.nose, own.is_trailer)


def _model(
    scene: Scene, depsgraph: Depsgraph, chassis: Object, wheels: Sequence[Object], nose: str, is_trailer: bool
) -> CarModel:
    from ..read.car import CarModel  # late: it brings in scipy

    return CarModel(chassis, wheels, nose, depsgraph, metres_in_a_unit(scene), is_trailer)


def apply_preset(chassis: Object, preset: str) -> None:
    model = measure(bpy.context.scene, bpy.context.evaluated_depsgraph_get(), chassis)
    _set_preset(chassis, preset, model.layout.wheelbase, keep_edited=False)


def place_centre_of_mass(scene: Scene, model: CarModel) -> None:
    """Puts the car's empty where a usual car balances, and makes it if need be."""
    from ...core.vehicle.assembly import usual_centre  # late: it brings in scipy

    chassis, metres = model.chassis, metres_in_a_unit(scene)
    marker = chassis.flotsam.vehicle.centre_of_mass
    if not (marker and marker.users_collection and marker.parent == chassis):
        marker = chassis.flotsam.vehicle.centre_of_mass = _add_marker(model, "Centre of Mass", "SPHERE", metres)
    centre = Vector(usual_centre(model.layout, np.concatenate([model.body, *model.trim_points()])) / metres)
    marker.location = (chassis.matrix_world @ marker.matrix_parent_inverse).inverted() @ centre


def add_load(scene: Scene, model: CarModel) -> None:
    own, metres = model.chassis.flotsam.vehicle, metres_in_a_unit(scene)
    load = own.loads.add()
    load.place, load.mass = _add_marker(model, "Load", "CUBE", metres), 0.06 * own.mass
    load.place.location = model.body.mean(axis=0) / metres


def remove_load(chassis: Object, index: int) -> None:
    loads = chassis.flotsam.vehicle.loads
    place = loads[index].place
    loads.remove(index)
    if all(load.place != place for load in loads):
        delete_marker(chassis, place)


def _set_preset(chassis: Object, preset: str, wheelbase: float, keep_edited: bool) -> None:
    values = asdict(preset_for(preset, wheelbase))
    values |= {"gear_count": len(values["gear_ratios"]), "gear_ratios": all_ratios(values["gear_ratios"])}
    own, body = chassis.flotsam.vehicle, chassis.flotsam.body
    friction = values.pop("friction")
    if not keep_edited or body.friction == body.bl_rna.properties["friction"].default:
        body.friction = friction
    for name, value in values.items():
        if not (keep_edited and own.is_property_set(name)):
            setattr(own, name, value)


def _add_marker(model: CarModel, name: str, shape: Literal["SPHERE", "CUBE"], metres: float) -> Object:
    return add_marker(model.chassis, name, shape, 0.05 * model.layout.wheelbase / metres)


def _unskew(wheel: Object) -> None:
    """A wheel that undoes its parent's uneven scale by its own would skew as it turns. It stays where it is."""
    if wheel.parent and wheel.parent_type == "OBJECT" and not (is_animated(wheel) or wheel.constraints):
        socket, world = wheel.parent.matrix_world @ wheel.matrix_parent_inverse, wheel.matrix_world.copy()
        stretches = np.linalg.svd(np.array(socket.to_3x3()), compute_uv=False)
        if stretches[0] > 1.001 * stretches[2] and world.to_3x3().is_orthogonal_axis_vectors:
            wheel.matrix_parent_inverse, wheel.matrix_basis = wheel.parent.matrix_world.inverted(), world


def _take(chassis: Object) -> None:
    own = chassis.flotsam.vehicle
    for index in reversed(range(len(own.loads))):
        if own.loads[index].place is None or own.loads[index].place.get(MARK):
            remove_load(chassis, index)
    delete_marker(chassis, own.centre_of_mass)


ROLES = (Role("VEHICLE", take=_take),)
