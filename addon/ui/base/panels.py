"""What Flotsam's panels have in common."""

import textwrap
from typing import Any, ClassVar

import bpy
from bpy.types import Context, Object, UILayout

from ...blender.units import metres_in_a_unit
from ...objects import is_baked, owner_of, role_of
from ...properties.declare import UNITLESS_SUFFIX

_LETTER_WIDTH = 6.2  # pixels, on average
_MARGIN_LETTERS = 13  # taken up by the icon, the tabs and the padding


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Flotsam"


class _OwnerPanel(SidebarPanel):
    """Draws the settings of the active object, or of its owner. Subclasses have `draw_role`."""

    locks_when_baked: ClassVar[bool] = True

    def draw(self, context: Context) -> None:
        owner, layout = owner_of(context.object), self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        is_locked = self.locks_when_baked and is_baked(owner)
        if is_locked and not self.bl_parent_id:
            layout.label(text="Changes apply at the next bake", icon="INFO")
        column = layout.column()
        column.active = not is_locked
        self.draw_role(context, column, owner)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        raise NotImplementedError


class RolePanel(_OwnerPanel):
    """Shown while the active object, or its owner, has one of `roles`."""

    roles: ClassVar[tuple[str, ...]] = ()
    bl_order = 10

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and role_of(owner_of(context.object)) in cls.roles


class Subpanel(_OwnerPanel):
    """Folded away inside the `RolePanel` that `bl_parent_id` names."""

    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 10


def draw_settings(layout: UILayout, group: Any, *names: str, **options: Any) -> None:
    """Like `layout.prop` for each name, and right at any unit scale."""
    is_scaled = metres_in_a_unit(bpy.context.scene) != 1
    for name in names:
        twin = name + UNITLESS_SUFFIX
        layout.prop(group, twin if is_scaled and twin in group.bl_rna.properties else name, **options)


def draw_message(layout: UILayout, text: str, icon: str = "INFO", alert: bool = False) -> None:
    """A label that wraps to the width of the sidebar."""
    pixels = bpy.context.region.width / (bpy.context.preferences.system.ui_scale or 1)
    column = layout.column(align=True)
    column.alert, column.scale_y = alert, 0.85
    for number, line in enumerate(textwrap.wrap(text, max(int(pixels / _LETTER_WIDTH) - _MARGIN_LETTERS, 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
