"""The vehicle operators, and the panel for directing a car."""

from dataclasses import fields
from os.path import commonprefix

from bpy.props import IntProperty
from bpy.types import Context, Object, UILayout

from ...core.errors import FlotsamError
from ...core.vehicle.settings import VehicleSettings
from ..objects import Cast, is_baked, owner_of, role_of
from ..playback import position_of
from ..read.clock import working
from ..roles import vehicle
from ..roles.role import check_editable
from ..session import hide_previews, session_of
from ..stored.telemetry import CAR_READINGS, PREFIX, WHEEL_READINGS
from .base import FlotsamOperator, RolePanel, compile_ahead, draw_message, draw_settings, selection
from .presets import preset_classes

_PRESET_LABELS = {"HATCHBACK": "Hatchback", "SPORTS_CAR": "Sports Car", "OFF_ROADER": "Off-Roader", "TRUCK": "Truck"}
_SAVED = ["body.friction" if each.name == "friction" else f"vehicle.{each.name}" for each in fields(VehicleSettings)]
Menu, *_PRESET_OPERATORS = preset_classes(
    "vehicle", "VEHICLE", _PRESET_LABELS, vehicle.apply_preset, [*_SAVED, "vehicle.gear_count"]
)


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


class FLOTSAM_OT_make_vehicle(FlotsamOperator):
    """Make a car. Select its wheels, and last its body"""

    bl_idname, bl_label = "flotsam.make_vehicle", "Make Vehicle"

    @classmethod
    def require(cls, context: Context) -> None:
        vehicle.check_parts(*_parts(context))

    def run(self, context: Context) -> None:
        chassis, wheels = _parts(context)
        _hide_previews(context)
        vehicle.make_vehicle(context.scene, context.evaluated_depsgraph_get(), chassis, wheels)
        compile_ahead(context)


class VehicleOperator(FlotsamOperator):
    """Acts on the active vehicle. Subclasses have `run_on`."""

    @classmethod
    def require(cls, context: Context) -> None:
        if context.object is None or role_of(owner_of(context.object)) != "VEHICLE":
            raise FlotsamError("No vehicle is active. Select a car's body or one of its wheels.")
        check_editable(owner_of(context.object))

    def run(self, context: Context) -> None:
        _hide_previews(context)
        self.run_on(context, owner_of(context.object))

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
        Menu.draw_panel_header(self.layout)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        layout.use_property_decorate = True
        layout.row().prop(own, "control", expand=True)
        is_driven = own.control == "DRIVER"
        draw_settings(layout, own, *(("speed", "path") if is_driven else ("throttle", "brake")))
        draw_settings(layout, own, "daring" if is_driven and own.path else "steering", "handbrake")
        if not is_driven or own.gearbox == "MANUAL":
            draw_settings(layout, own, "gear")
        draw_settings(layout, own, "nose")


class VehicleSubpanel(RolePanel):
    bl_parent_id = "FLOTSAM_PT_vehicle"
    bl_options = {"DEFAULT_CLOSED"}
    roles = ("VEHICLE",)


def readings(context: Context, chassis: Object) -> list[tuple[Object, dict[str, float]]]:
    """The telemetry of the body and then of each wheel, at the scene's frame. Empty until that is simulated."""
    session = session_of(context.scene)
    wheels = session.cast(context.scene).members[chassis]
    names = [(chassis, CAR_READINGS), *((wheel, WHEEL_READINGS) for wheel in wheels)]
    if is_baked(chassis):
        return [(obj, {name: obj.get(PREFIX + name, 0) for name in own}) for obj, own in names]
    reading, index = session.shot.stage.readings.get("vehicle") if session.shot else None, position_of(context.scene)
    if not (reading and chassis in reading.objects and index < session.frames_ready()):
        return []
    output, number = session.simulation.frames[max(int(index), 0)]["vehicle"], reading.objects.index(chassis)
    first = sum(map(len, reading.wheels[:number]))
    rows = [number, *range(first, first + len(wheels))]
    return [(obj, {name: output[name][row] for name in own}) for (obj, own), row in zip(names, rows, strict=True)]


class FLOTSAM_PT_vehicle_telemetry(VehicleSubpanel):
    bl_label = "Telemetry"
    bl_options = set()
    locks_when_baked = False

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        if not (found := readings(context, obj)):
            draw_message(layout, "Press Play to see speed, revs and loads.")
            return
        (_, car), *wheels = found
        gear = {-1: "Reverse", 0: "Neutral"}.get(int(car["gear"]), f"Gear {int(car['gear'])}")
        table = layout.column(align=True)
        _draw_row(table, f"{3.6 * car['speed']:.0f} km/h", f"{car['rpm']:,.0f} rpm", gear)
        if obj.flotsam.vehicle.path:
            table.label(text=f"{car['stray']:.2f} m off the path, {car['worst_stray']:.2f} m at most")
        table = layout.box().column(align=True)
        _draw_row(table, "", "Load", "Slip")
        shared = commonprefix([wheel.name for wheel, _ in wheels]).rfind(" ") + 1  # "Car Front Left" would not fit
        for wheel, own in wheels:
            cells = wheel.name[shared:], f"{own['load']:,.0f} N", f"{own['slip']:.1f} m/s"
            _draw_row(table, *cells, alert=own["skid"] > 0)


def _draw_row(layout: UILayout, *cells: str, alert: bool = False) -> None:
    row = layout.row()
    row.alert = bool(alert)
    for cell in cells:
        row.label(text=cell, translate=False)


class FLOTSAM_PT_vehicle_chassis(VehicleSubpanel):
    bl_label = "Chassis"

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
        draw_settings(layout, own, "jump_dive", "drag_area", "trim_collides")
        draw_settings(layout, obj.flotsam.body, "restitution", "velocity")


class FLOTSAM_PT_vehicle_engine(VehicleSubpanel):
    bl_label = "Engine"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        draw_settings(layout, own, "peak_torque", "max_rpm")
        curve, count = layout.column(align=True), len(own.torque_curve)
        for index in range(count):
            label = f"{own.max_rpm * index / (count - 1):,.0f} rpm"
            curve.prop(own, "torque_curve", index=index, text=label, slider=True)


class FLOTSAM_PT_vehicle_gears(VehicleSubpanel):
    bl_label = "Drivetrain"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        draw_settings(layout, own, "drive", "gearbox", "gear_count")
        ratios = layout.column(align=True)
        for index in range(own.gear_count):
            ratios.prop(own, "gear_ratios", index=index, text=f"Gear {index + 1}")
        draw_settings(ratios, own, "reverse_ratio")
        draw_settings(layout, own, "differential_ratio", "differential_lock", "efficiency")


class FLOTSAM_PT_vehicle_suspension(VehicleSubpanel):
    bl_label = "Suspension"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        names = "spring_frequency", "damping_ratio", "bump_travel", "droop_travel", "anti_roll_front", "anti_roll_rear"
        draw_settings(layout, obj.flotsam.vehicle, *names)


class FLOTSAM_PT_vehicle_wheels(VehicleSubpanel):
    bl_label = "Tyres and Brakes"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.vehicle
        draw_settings(layout, obj.flotsam.body, "friction", text="Tyre Friction")
        draw_settings(layout, own, "cornering_stiffness", "rolling_resistance", "wheel_contact", "skid_marks")
        draw_settings(layout, own, "brake_strength", "handbrake_strength", "max_steering")


CLASSES = (
    Menu,
    *_PRESET_OPERATORS,
    FLOTSAM_OT_make_vehicle,
    FLOTSAM_OT_reset_centre_of_mass,
    FLOTSAM_OT_add_point_load,
    FLOTSAM_OT_remove_point_load,
    FLOTSAM_PT_vehicle,
    FLOTSAM_PT_vehicle_telemetry,
    FLOTSAM_PT_vehicle_chassis,
    FLOTSAM_PT_vehicle_engine,
    FLOTSAM_PT_vehicle_gears,
    FLOTSAM_PT_vehicle_suspension,
    FLOTSAM_PT_vehicle_wheels,
)
