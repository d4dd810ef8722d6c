"""Preset menus: Flotsam's own presets, followed by those that the artist has saved with Blender's + button."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import bpy
from bl_operators.presets import AddPresetBase
from bl_ui.utils import PresetPanel
from bpy.props import EnumProperty
from bpy.types import Context, Object

from ....core.errors import FlotsamError
from ...objects import ROLE_LABELS, owner_of, role_of
from ...roles.role import check_editable
from .operators import FlotsamOperator, active_owner


class PresetClasses(NamedTuple):
    menu: Any  # a panel shows it by `menu.draw_panel_header(self.layout)`, in `draw_header_preset`
    apply: type  # `flotsam.<name>_preset(preset)`
    save: type  # `flotsam.<name>_preset_add`


def preset_classes(
    name: str, role: str, presets: Mapping[str, str], apply: Callable[[Object, str], None], saved: Sequence[str]
) -> PresetClasses:
    """`presets` maps keys to labels. `saved` lists what an artist's preset holds, as paths below `object.flotsam`."""
    folder, menu_name = f"flotsam/{name}", f"FLOTSAM_PT_{name}_presets"

    class Apply(FlotsamOperator):
        """Give the selected objects the values of this preset"""

        bl_idname, bl_label = f"flotsam.{name}_preset", "Apply Preset"
        preset: EnumProperty(name="Preset", items=[(key, label, "") for key, label in presets.items()])

        def run(self, context: Context) -> None:
            chosen = context.selected_objects or [active_owner(context, role)]
            owners = {owner for obj in chosen if role_of(owner := owner_of(obj)) == role}
            if not owners:
                raise FlotsamError(
                    f'"{chosen[0].name}" does not have the role {ROLE_LABELS[role]}. Select one that has.'
                )
            for owner in owners:
                check_editable(owner)
            for owner in owners:
                apply(owner, self.preset)

    class Save(AddPresetBase, bpy.types.Operator):
        """Save these settings as a preset, or remove one"""

        bl_idname, bl_label = f"flotsam.{name}_preset_add", "Add Preset"
        preset_menu, preset_subdir = menu_name, folder
        preset_defines = ["settings = (bpy.context.object.flotsam.owner or bpy.context.object).flotsam"]
        preset_values = [f"settings.{path}" for path in saved]

    class Menu(PresetPanel, bpy.types.Panel):
        bl_idname, bl_label = menu_name, "Presets"
        preset_subdir, preset_operator, preset_add_operator = folder, "script.execute_preset", Save.bl_idname

        def draw(self, context: Context) -> None:
            column = self.layout.column(align=True)
            column.emboss = "PULLDOWN_MENU"
            for key, label in presets.items():
                column.operator(Apply.bl_idname, text=label).preset = key
            PresetPanel.draw(self, context)

    Menu.__name__ = menu_name  # Blender's preset code finds the menu by its class name
    return PresetClasses(Menu, Apply, Save)
