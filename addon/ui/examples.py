"""The Examples menu."""

from pathlib import Path

import bpy
from bpy.types import Context

SAMPLES = Path(__file__).parents[2] / "sample_blends"


class FLOTSAM_MT_examples(bpy.types.Menu):
    """Open a ready scene"""

    bl_label = "Examples"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"  # so that Blender offers to save unsaved work first
        for file in sorted(SAMPLES.glob("*.blend")):
            # As a start-up file it opens untitled, so that saving cannot overwrite the example.
            item = self.layout.operator("wm.read_homefile", text=bpy.path.display_name(file.stem), icon="FILE_BLEND")
            item.filepath, item.load_ui = str(file), False


CLASSES = (FLOTSAM_MT_examples,)
