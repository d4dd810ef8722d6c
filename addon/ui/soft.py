"""The soft body's button and panels."""

from bpy.types import Context, Object, UILayout

from ...core.soft.settings import PRESET_FIELDS, PRESETS
from .base.operators import MakeRole
from .base.panels import RolePanel, Subpanel, draw_message, draw_settings
from .base.presets import preset_classes

_FEW_VERTICES = 27


class FLOTSAM_OT_make_soft(MakeRole):
    """Make the selected meshes squash, wobble and dent"""

    bl_idname, bl_label = "flotsam.make_soft", "Make Soft Body"
    role = "SOFT"


def _apply_preset(obj: Object, key: str) -> None:
    *values, obj.flotsam.body.density = PRESETS[key]
    for name, value in zip(PRESET_FIELDS, values, strict=True):
        setattr(obj.flotsam.soft, name, value)


_PRESETS = preset_classes(
    "soft",
    "SOFT",
    {key: key.replace("_", " ").title() for key in PRESETS},
    _apply_preset,
    [*(f"soft.{name}" for name in PRESET_FIELDS), "body.density"],
)


class FLOTSAM_PT_soft(RolePanel):
    bl_label = "Soft Body"
    roles = ("SOFT",)

    def draw_header_preset(self, context: Context) -> None:
        _PRESETS.menu.draw_panel_header(self.layout)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        if len(obj.data.vertices) < _FEW_VERTICES and len(obj.modifiers) < 2:  # one is the preview
            draw_message(layout, "Subdivide it to see it bulge and bend.")
        draw_settings(layout, obj.flotsam.soft, "stiffness", "damping", "yield_strain")
        draw_settings(layout, obj.flotsam.body, "density", "friction")
        layout.prop_search(obj.flotsam.soft, "pin_group", obj, "vertex_groups")


class FLOTSAM_PT_soft_more(Subpanel):
    bl_label, bl_parent_id = "More", "FLOTSAM_PT_soft"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        soft = obj.flotsam.soft
        layout.prop_search(soft, "stiffness_group", obj, "vertex_groups")
        draw_settings(
            layout,
            soft,
            "stiffening",
            "poisson",
            "rolling_resistance",
            "pin_strength",
            "cells",
            "quality",
            "self_collision",
        )
        layout.prop_search(obj.flotsam.body, "no_contact_group", obj, "vertex_groups")
        draw_settings(layout, obj.flotsam.body, "velocity", "gravity_scale", "ignore")


CLASSES = (*_PRESETS, FLOTSAM_OT_make_soft, FLOTSAM_PT_soft, FLOTSAM_PT_soft_more)
