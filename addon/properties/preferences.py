"""Settings of this machine, which are not saved with a shot."""

import bpy
from bpy.props import IntProperty
from bpy.types import AddonPreferences, Context

from ...core.compute.cores import team_size
from ...core.compute.sources import PACKAGE
from .declare import note_edit


class FlotsamPreferences(AddonPreferences):
    bl_idname = PACKAGE

    threads: IntProperty(
        name="Threads", description="For the solvers. At 0 they use every core", min=0, max=64, update=note_edit
    )

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "threads")


def wanted_threads() -> int:
    """Without a window the command line shares the cores out, through the environment."""
    addon = None if bpy.app.background else bpy.context.preferences.addons.get(PACKAGE)
    return team_size(addon.preferences.threads if addon else 0)
