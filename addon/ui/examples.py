"""The Examples menu."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context

SAMPLES = Path(__file__).parents[2] / "sample_blends"


class FLOTSAM_OT_open_example(bpy.types.Operator):
    """Open this ready scene, and look through its camera"""

    bl_idname, bl_label = "flotsam.open_example", "Open Example"
    bl_options = {"INTERNAL"}
    name: StringProperty(name="Name", options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[Any]:
        file = next((each for each in SAMPLES.glob("*.blend") if each.stem == self.name), None)
        if file is None:
            self.report({"ERROR"}, f'There is no example "{self.name}". Choose one from the Examples menu.')
            return {"CANCELLED"}
        # The artist's layout is kept, and with it the view, which could lie inside one of the example's walls.
        if view := getattr(context.space_data, "region_3d", None):
            view.view_perspective = "CAMERA"
        # As a start-up file it opens untitled, so that saving cannot overwrite it. Invoked, it offers to save first.
        bpy.ops.wm.read_homefile("INVOKE_DEFAULT", filepath=str(file), load_ui=False)
        return {"FINISHED"}


class FLOTSAM_MT_examples(bpy.types.Menu):
    """Open a ready scene"""

    bl_label = "Examples"

    def draw(self, context: Context) -> None:
        for file in sorted(SAMPLES.glob("*.blend")):
            label = bpy.path.display_name(file.stem)
            self.layout.operator(FLOTSAM_OT_open_example.bl_idname, text=label, icon="FILE_BLEND").name = file.stem


CLASSES = (FLOTSAM_OT_open_example, FLOTSAM_MT_examples)
