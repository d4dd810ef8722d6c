"""The effects panel and its exports."""

import os
from pathlib import Path
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Event, UILayout

from ...core.errors import FlotsamError
from ..blender.versions import PATH_OPTIONS
from ..read.timeline import position_of
from .base.operators import FlotsamOperator, known_cast, require_object_mode
from .base.panels import SidebarPanel, draw_message, draw_settings


class _Export:
    """Mixed into a `FlotsamOperator` that writes one file."""

    suffix: ClassVar[str]
    filepath: StringProperty(name="File", subtype="FILE_PATH", options=PATH_OPTIONS)
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def check(self, context: Context) -> bool:
        before, self.filepath = self.filepath, bpy.path.ensure_ext(self.filepath, self.suffix)
        return before != self.filepath

    def invoke(self, context: Context, event: Event) -> set[Any]:
        self.filepath = self.filepath or str(Path(bpy.data.filepath or "untitled").with_suffix(self.suffix))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> Path:
        if not self.filepath:
            raise FlotsamError("No file was named. Give a file path.")
        return Path(bpy.path.abspath(bpy.path.ensure_ext(os.path.expanduser(self.filepath), self.suffix)))


class FLOTSAM_OT_export_events(_Export, FlotsamOperator):
    """Write the bake's breaks, splits, impacts and rests, and its navigation surface, to a JSON file"""

    bl_idname, bl_label = "flotsam.export_events", "Export Events"
    bl_options = {"REGISTER"}
    suffix = ".json"

    def run(self, context: Context) -> None:
        from ..effects.files import export_events

        self.report({"INFO"}, f"Exported {export_events(context.scene, self.path()):,} events")


class FLOTSAM_OT_export_navigation(_Export, FlotsamOperator):
    """Write the baked navigation surface, as it is at this frame, to an OBJ file"""

    bl_idname, bl_label = "flotsam.export_navigation", "Export Navigation"
    bl_options = {"REGISTER"}
    suffix = ".obj"

    def run(self, context: Context) -> None:
        from ..effects.files import export_navigation

        export_navigation(context.scene, self.path(), position_of(context.scene))


class FLOTSAM_OT_export_skinned(_Export, FlotsamOperator):
    """Write the baked solids, cloths and soft bodies as one skinned mesh, to a glTF or FBX file"""

    bl_idname, bl_label = "flotsam.export_skinned", "Export Skinned Mesh"
    bl_options = {"REGISTER"}
    bones: IntProperty(
        name="Bones", description="For each cloth and soft body. At 0 they are left out", default=32, min=0, max=256
    )

    @property
    def suffix(self) -> str:  # type: ignore[override]
        return ".fbx" if self.filepath.lower().endswith(".fbx") else ".glb"

    def run(self, context: Context) -> None:
        from ..write.skinned import export_skinned

        require_object_mode(context)
        self.report({"INFO"}, f"Exported {export_skinned(context, self.path(), self.bones):,} bones")


class FLOTSAM_PT_effects(SidebarPanel):
    bl_label = "Effects"
    bl_order = 90
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(known_cast(context).solids())

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.flotsam.effects
        layout.use_property_decorate = False
        draw_message(layout, "Sound, navigation and markers are made by the next bake.")
        _section(layout, settings, "use_debris", "debris_amount")
        _section(layout, settings, "use_dust", "dust_amount")
        _section(layout, settings, "use_sound", "break_sound", "impact_sound", "volume")
        if column := _section(layout, settings, "use_navigation", "navigation_margin"):
            draw_settings(column, settings.agent, "radius", "height", "step", "slope")
            column.operator("flotsam.export_navigation", icon="EXPORT")
        draw_settings(layout, settings, "use_markers", "use_bars", "hide_cracks")
        layout.operator("flotsam.export_events", icon="EXPORT")
        layout.operator("flotsam.export_skinned", icon="EXPORT")


def _section(layout: UILayout, settings: Any, switch: str, *names: str) -> UILayout | None:
    layout.prop(settings, switch)
    if not getattr(settings, switch):
        return None
    column = layout.column()
    column.use_property_split = True
    draw_settings(column, settings, *names)
    return column


CLASSES = (FLOTSAM_OT_export_events, FLOTSAM_OT_export_navigation, FLOTSAM_OT_export_skinned, FLOTSAM_PT_effects)
