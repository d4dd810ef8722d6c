"""The cloth button and panels."""

from bpy.types import Context, Object, UILayout

from .base import MakeRole, RolePanel, draw_settings


class FLOTSAM_OT_make_cloth(MakeRole):
    """Turn the selected meshes into cloth. Loose edges become ropes"""

    bl_idname, bl_label = "flotsam.make_cloth", "Make Cloth"
    role = "CLOTH"


class FLOTSAM_PT_cloth(RolePanel):
    bl_label = "Cloth"
    roles = ("CLOTH",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        cloth = obj.flotsam.cloth
        layout.prop_search(cloth, "pin_group", obj, "vertex_groups")
        draw_settings(layout, cloth, "bending_length", "self_collision", "solver", "quality")
        draw_settings(layout, obj.flotsam.body, "friction")


CLASSES = (FLOTSAM_OT_make_cloth, FLOTSAM_PT_cloth)
