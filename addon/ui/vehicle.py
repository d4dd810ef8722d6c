"""The vehicle operators, presets and panels."""

from dataclasses import fields

from bpy.props import IntProperty
from bpy.types import Context, Object, UILayout

from ...core.errors import FlotsamError
from ...core.vehicle.settings import VehicleSettings
from ..objects import Cast, owner_of
from ..read.clock import working
from ..roles import vehicle
from ..roles.role import check_editable
from ..session import hide_previews, session_of
from .base.operators import (
    FlotsamOperator,
    active_owner,
    compile_ahead,
    selection,
)
from .base.panels import RolePanel, Subpanel, draw_settings
from .base.presets import preset_classes

_PRESET_LABELS = {
    "HATCHBACK": "Hatchback",
    "SPORTS_CAR": "Sports Car",
    "OFF_ROADER": "Off-Roader",
    "TRUCK": "Truck",
    "TRAILER": "Trailer",
}
_SAVED = ["body.friction" if each.name == "friction" else f"vehicle.{each.name}" for each in fields(VehicleSettings)]
_PRESETS = preset_classes("vehicle", "VEHICLE", _PRESET_LABELS, vehicle.apply_preset, [*_SAVED, "vehicle.gear_count"])


def _hide_previews(context: Context) -> None:
    """So that the car is measured as it is modelled."""
    with working():
        hide_previews(Cast(context.scene))
        context.view_layer.update()
    session_of(context.scene).invalidate()


def _parts(context: Context) -> tuple[Object, list[Object]]:
    first, *others = selection(context)
    chassis = owner_of(first)
    # A box selection also catches lights, the path and the centre of mass.
    return chassis, [obj for obj in (first, *others) if obj != chassis and obj.type == "MESH"]


class _MakeVehicle(FlotsamOperator):
    is_trailer = False

    @classmethod
    def require(cls, context: Context) -> None:
        vehicle.check_parts(*_parts(context), cls.is_trailer)

    def run(self, context: Context) -> None:
        chassis, wheels = _parts(context)
        _hide_previews(context)
        vehicle.make_vehicle(context.scene, context.evaluated_depsgraph_get(), chassis, wheels, self.is_trailer)
        compile_ahead(context)


class FLOTSAM_OT_make_vehicle(_MakeVehicle):
    """Make a car. Select its wheels, and last its body"""

    bl_idname, bl_label = "flotsam.make_vehicle", "Make Vehicle"


class FLOTSAM_OT_make_trailer(_MakeVehicle):
    """Make a vehicle without an engine. Select its wheels, and last its body. Then hitch it with a joint"""

    bl_idname, bl_label = "flotsam.make_trailer", "Make Trailer"
    is_trailer = True


class VehicleOperator(FlotsamOperator):
    """Acts on the active vehicle. Subclasses have `run_on`."""

    @classmethod
    def require(cls, context: Context) -> None:
        check_editable(active_owner(context, "VEHICLE"))

    def run(self, context: Context) -> None:
        _hide_previews(context)
        self.run_on(context, active_owner(context, "VEHICLE"))

    def run_on(self, context: Context, chassis: Object) -> None:
        raise NotImplementedError


class FLOTSAM_OT_reset_centre_of_mass(VehicleOperator):
    """Put the centre of mass where a usual car of this shape has it"""

    bl_idname, bl_label = "flotsam.reset_centre_of_mass", "Reset Centre of Mass"

    def run_on(self, context: Context, chassis: Object) -> None:
        model = vehicle.measure(context.scene, context.evaluated_depsgraph_get(), chassis)
        vehicle.place_centre_of_mass(context.scene, model)


class FLOTSAM_OT_add_point_load(VehicleOperator):
    """Add a passenger or a piece of cargo, as an empty that you can move"""

    bl_idname, bl_label = "flotsam.add_point_load", "Add Point Load"

    def run_on(self, context: Context, chassis: Object) -> None:
        vehicle.add_load(context.scene, vehicle.measure(context.scene, context.evaluated_depsgraph_get(), chassis))


class FLOTSAM_OT_remove_point_load(VehicleOperator):
    """Take this load off the car"""

    bl_idname, bl_label = "flotsam.remove_point_load", "Remove Point Load"
    index: IntProperty(min=0, options={"HIDDEN"})

    def run_on(self, context: Context, chassis: Object) -> None:
        if self.index >= len(chassis.flotsam.vehicle.loads):
            raise FlotsamError(f'"{chassis.name}" has no load number {self.index}. Choose one from its list.')
        vehicle.remove_load(chassis, self.index)


class FLOTSAM_PT_vehicle(RolePanel):
    bl_label = "Vehicle"
    roles = ("VEHICLE",)

    def draw_header_preset(self, context: Context) -> None:
        _PRESETS.menu.draw_panel_header(self.layout)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        layout.use_property_decorate = True
        if own.is_trailer:
            draw_settings(layout, own, "brake", "handbrake", "nose")
            return
        layout.row().prop(own, "control", expand=True)
        is_driven = own.control == "DRIVER"
        draw_settings(layout, own, *(("speed", "path") if is_driven else ("throttle", "brake")))
        draw_settings(layout, own, "daring" if is_driven and own.path else "steering", "handbrake")
        if not is_driven or own.gearbox == "MANUAL":
            draw_settings(layout, own, "gear")
        draw_settings(layout, own, "nose")


class FLOTSAM_PT_vehicle_chassis(Subpanel):
    bl_label, bl_parent_id = "Chassis", "FLOTSAM_PT_vehicle"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        draw_settings(layout, own, "mass")
        row = layout.row(align=True)
        row.prop(own, "centre_of_mass")
        row.operator("flotsam.reset_centre_of_mass", text="", icon="LOOP_BACK")
        for index, load in enumerate(own.loads):
            row = layout.row(align=True)
            row.use_property_split = False
            draw_settings(row, load, "place", "mass", text="")
            row.operator("flotsam.remove_point_load", text="", icon="X").index = index
        layout.operator("flotsam.add_point_load", icon="ADD")
        draw_settings(layout, own, "jump_dive", "drag_area", "flooding_time", "trim_collides")
        draw_settings(layout, obj.flotsam.body, "restitution", "velocity", "gravity_scale", "ignore")


class _OfTheEngine(Subpanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.object) and not owner_of(context.object).flotsam.vehicle.is_trailer


class FLOTSAM_PT_vehicle_engine(_OfTheEngine):
    bl_label, bl_parent_id = "Engine", "FLOTSAM_PT_vehicle"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        draw_settings(layout, own, "peak_torque", "max_rpm")
        curve, count = layout.column(align=True), len(own.torque_curve)
        for index in range(count):
            label = f"{own.max_rpm * index / (count - 1):,.0f} rpm"
            curve.prop(own, "torque_curve", index=index, text=label, slider=True)


class FLOTSAM_PT_vehicle_gears(_OfTheEngine):
    bl_label, bl_parent_id = "Drivetrain", "FLOTSAM_PT_vehicle"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        draw_settings(layout, own, "drive", "gearbox", "gear_count")
        ratios = layout.column(align=True)
        for index in range(own.gear_count):
            ratios.prop(own, "gear_ratios", index=index, text=f"Gear {index + 1}")
        draw_settings(ratios, own, "reverse_ratio")
        draw_settings(layout, own, "differential_ratio", "differential_lock", "efficiency")


class FLOTSAM_PT_vehicle_suspension(Subpanel):
    bl_label, bl_parent_id = "Suspension", "FLOTSAM_PT_vehicle"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        names = "spring_frequency", "damping_ratio", "bump_travel", "droop_travel", "anti_roll_front", "anti_roll_rear"
        draw_settings(layout, obj.flotsam.vehicle, *names)


class FLOTSAM_PT_vehicle_wheels(Subpanel):
    bl_label, bl_parent_id = "Tyres and Brakes", "FLOTSAM_PT_vehicle"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        draw_settings(layout, obj.flotsam.body, "friction", text="Tyre Friction")
        draw_settings(layout, own, "cornering_stiffness", "rolling_resistance", "wheel_contact", "skid_marks")
        draw_settings(layout, own, "brake_strength", "handbrake_strength", *["max_steering"] * (not own.is_trailer))


CLASSES = (
    *_PRESETS,
    FLOTSAM_OT_make_vehicle,
    FLOTSAM_OT_make_trailer,
    FLOTSAM_OT_reset_centre_of_mass,
    FLOTSAM_OT_add_point_load,
    FLOTSAM_OT_remove_point_load,
    FLOTSAM_PT_vehicle,
    FLOTSAM_PT_vehicle_chassis,
    FLOTSAM_PT_vehicle_engine,
    FLOTSAM_PT_vehicle_gears,
    FLOTSAM_PT_vehicle_suspension,
    FLOTSAM_PT_vehicle_wheels,
)
