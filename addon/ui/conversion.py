"""The Convert button."""

from typing import Any

import bpy
from bpy.types import Context

from ...core.errors import FlotsamError
from ..objects import ROLE_LABELS
from ..roles.conversion import Conversion
from .base.operators import FlotsamOperator, compile_ahead, require_object_mode


class FLOTSAM_OT_convert_physics(FlotsamOperator):
    """Take over the scene's Blender rigid bodies, constraints, cloth and colliders. Remove switches them on again"""

    bl_idname, bl_label = "flotsam.convert_physics", "Convert Blender Physics"
    bl_options = {"UNDO"}

    @classmethod
    def require(cls, context: Context) -> None:
        require_object_mode(context)

    def run(self, context: Context) -> None:
        conversion = Conversion(context.scene, context.evaluated_depsgraph_get())
        counts, notes = conversion.run(), conversion.notes()
        if not counts:
            raise FlotsamError(" ".join(["The scene has no Blender physics that can be converted.", *notes]))
        summary = "Converted. " + ", ".join(f"{ROLE_LABELS[role]}: {count:,}" for role, count in counts.items())
        for note in notes:
            self.report({"WARNING"}, note)
        self.report({"INFO"}, summary)

        def draw(menu: Any, _: Context) -> None:
            for note in notes:
                menu.layout.label(text=note, icon="DOT", translate=False)

        if notes and not bpy.app.background:  # the status bar shows only the last report
            context.window_manager.popup_menu(draw, title=summary, icon="INFO")
        compile_ahead(context)


CLASSES = (FLOTSAM_OT_convert_physics,)
