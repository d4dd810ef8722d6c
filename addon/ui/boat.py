"""The boat's button and panel."""

from bpy.types import Context, Object, UILayout

from ..objects import Cast, owner_of
from ..properties.boat import is_boat
from ..read.clock import working
from ..roles.boat import make_boats
from ..session import hide_previews
from .base.operators import MakeRole, compile_ahead, selection
from .base.panels import RolePanel, Subpanel, draw_settings


class FLOTSAM_OT_make_boat(MakeRole):
    """Make the selected meshes float upright as they are modelled in the water, with an engine and a rudder"""

    bl_idname, bl_label = "flotsam.make_boat", "Make Boat"
    role = "RIGID"

    def run(self, context: Context) -> None:
        with working():
            hide_previews(Cast(context.scene))
            context.view_layer.update()
        make_boats(context, selection(context))
        compile_ahead(context)


class FLOTSAM_PT_boat(RolePanel):
    bl_label = "Boat"
    bl_order = 5
    roles = ("RIGID",)

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and is_boat(owner_of(context.object))

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        boat = obj.flotsam.boat
        draw_settings(
            layout, boat, "control", *(("speed", "path") if boat.control == "HELMSMAN" else ("throttle", "rudder"))
        )


class FLOTSAM_PT_boat_hull(Subpanel):
    bl_label, bl_parent_id = "Hull and Engine", "FLOTSAM_PT_boat"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.boat, "thrust", "turning_radius", "draught", "ballast", "swap_bow")


CLASSES = (FLOTSAM_OT_make_boat, FLOTSAM_PT_boat, FLOTSAM_PT_boat_hull)
