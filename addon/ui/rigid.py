"""The rigid body button and panels."""

from bpy.types import Context, Object, UILayout

from ..properties.boat import is_boat
from .base.operators import MakeRole
from .base.panels import RolePanel, draw_settings


class FLOTSAM_OT_make_rigid(MakeRole):
    """Make the selected meshes fall, collide and come to rest as solids"""

    bl_idname, bl_label = "flotsam.make_rigid", "Make Rigid Body"
    role = "RIGID"


class FLOTSAM_PT_rigid(RolePanel):
    bl_label = "Rigid Body"
    roles = ("RIGID",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.body, *(() if is_boat(obj) else ("density",)), "friction", "restitution")
        draw_settings(layout, obj.flotsam.rigid, "rolling_resistance", text="Rolling Friction")
        draw_settings(layout, obj.flotsam.rigid, "shape", "material")


class FLOTSAM_PT_motion(RolePanel):
    bl_label = "Motion"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 30
    roles = ("RIGID", "FRACTURE")

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        settings = obj.flotsam.rigid
        draw_settings(layout, settings, "keyframed")
        if settings.keyframed:
            draw_settings(layout, settings, "release_frame")
        else:
            draw_settings(layout, obj.flotsam.body, "velocity")
            draw_settings(layout, settings, "spin")
        layout.separator()
        draw_settings(layout, settings, "air_drag")
        draw_settings(layout, obj.flotsam.body, "gravity_scale", "ignore")
        layout.separator()
        draw_settings(layout, context.scene.flotsam.rigid, "quality")


CLASSES = (FLOTSAM_OT_make_rigid, FLOTSAM_PT_rigid, FLOTSAM_PT_motion)
