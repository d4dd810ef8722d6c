"""The panel that shows a car's speed, revs and gear, and each wheel's load and slip."""

from os.path import commonprefix
from typing import Any

from bpy.types import Context, Object, UILayout

from ..objects import is_baked
from ..read.timeline import position_of
from ..session import session_of
from ..stored.telemetry import CAR_READINGS, PREFIX, WHEEL_READINGS
from .base.panels import Subpanel, draw_message


def readings(context: Context, chassis: Object) -> list[tuple[Object, dict[str, float]]]:
    """The telemetry of the body and then of each wheel, at the scene's frame. Empty until that is simulated."""
    session = session_of(context.scene)
    wheels = session.cast(context.scene).members[chassis]
    names = [(chassis, CAR_READINGS), *((wheel, WHEEL_READINGS) for wheel in wheels)]
    if is_baked(chassis):
        return [(obj, {name: obj.get(PREFIX + name, 0) for name in own}) for obj, own in names]
    reading: Any = session.shot.stage.readings.get("vehicle") if session.shot else None
    index = position_of(context.scene)
    if not (reading and chassis in reading.objects and index < session.frames_ready()):
        return []
    output, number = session.simulation.frames[max(int(index), 0)]["vehicle"], reading.objects.index(chassis)
    first = sum(map(len, reading.wheels[:number]))
    rows = [number, *range(first, first + len(wheels))]
    return [(obj, {name: output[name][row] for name in own}) for (obj, own), row in zip(names, rows, strict=True)]


class FLOTSAM_PT_vehicle_telemetry(Subpanel):
    bl_label, bl_parent_id = "Telemetry", "FLOTSAM_PT_vehicle"
    bl_options = set()  # open
    bl_order = 0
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


CLASSES = (FLOTSAM_PT_vehicle_telemetry,)
