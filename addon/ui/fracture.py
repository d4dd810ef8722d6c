"""The fracture panels."""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ...core.fracture.settings import MOST_CHUNKS, MOST_TRIANGLES, FractureSettings, expected_triangles
from ..blender.units import metres_in_a_unit
from ..read.timeline import last_index
from ..stored.chunks import has_packed_chunks
from .base.panels import RolePanel, Subpanel, draw_message, draw_settings

_BYTES_A_POSE = 7 * 72  # keys for location and rotation
_BYTES_A_PACKED_POSE = 32


class FLOTSAM_PT_fracture(RolePanel):
    bl_label = "Fracture"
    bl_order = 8
    roles = ("FRACTURE",)
    locks_when_baked = False

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        settings = obj.flotsam.fracture
        draw_settings(layout, settings, "pattern")
        if settings.pattern != "POINTS" and not (settings.pattern == "BRICKS" and settings.use_brick_size):
            draw_settings(layout, settings, "chunks")
        _draw_pattern(layout, obj, settings)
        draw_settings(layout, settings, "roughness", "packed")
        _draw_budget(layout.box(), context, settings)
        layout.operator("flotsam.fracture", text="Fracture Again", icon="MOD_EXPLODE")
        if has_packed_chunks(obj):
            layout.operator("flotsam.unpack")
        if settings.report:
            draw_message(layout, f"Repaired a copy: {settings.report}.")
        draw_settings(layout, settings, "pin_base")


def _draw_pattern(layout: UILayout, obj: Object, settings: Any) -> None:
    focus = ("focus_object",) if settings.focus_object else ("focus_object", "focus_offset")
    names = {
        "CLUSTERED": ("clusters", "spread"),
        "FOCUSED": (*focus, "spread"),
        "RADIAL": focus,
        "SPLINTERS": ("grain", "stretch"),
        "BRICKS": ("use_brick_size", "brick_size") if settings.use_brick_size else ("use_brick_size",),
        "POINTS": ("points_object",),
    }
    draw_settings(layout, settings, *names.get(settings.pattern, ()))
    if settings.pattern == "PAINTED":
        layout.prop_search(settings, "paint_group", obj, "vertex_groups")


def budget(scene: bpy.types.Scene, settings: Any) -> tuple[int, int, int]:
    """The chunks and triangles that the next cut should give, and the bytes of a bake in which all keep moving."""
    chunks = settings.chunks
    if settings.pattern == "POINTS":
        chunks = len(getattr(getattr(settings.points_object, "data", None), "vertices", ()))
    elif settings.pattern == "BRICKS" and settings.use_brick_size:
        length, depth, height = settings.brick_size
        x, y, z = settings.id_data.dimensions * metres_in_a_unit(scene)
        chunks = round(max(1, max(x, y) / length) * max(1, round(min(x, y) / depth)) * max(1, z / height))
    planned = FractureSettings(chunks=chunks, roughness=settings.roughness, detail=settings.detail)
    return (
        chunks,
        expected_triangles(planned, settings.source_triangles),
        chunks * (_BYTES_A_PACKED_POSE if settings.packed else _BYTES_A_POSE) * max(1, last_index(scene)),
    )


def _draw_budget(layout: UILayout, context: Context, settings: Any) -> None:
    chunks, triangles, size = budget(context.scene, settings)
    column = layout.column(align=True)
    column.alert = chunks > MOST_CHUNKS or triangles > MOST_TRIANGLES
    count = len(settings.collection.objects) if settings.collection else 0
    now = "packed" if has_packed_chunks(settings.id_data) else f"{count:,} chunks"
    after = f"Next: about {chunks:,}" if chunks <= MOST_CHUNKS else f"The limit is {MOST_CHUNKS:,}"
    column.label(text=f"Now: {now}. {after}")
    triangles, megabytes = round(triangles, 2 - len(str(triangles))), max(1, round(size / 2**20))
    column.label(text=f"{triangles:,} triangles, {megabytes:,} MB baked")


class FLOTSAM_PT_fracture_more(Subpanel):
    bl_label, bl_parent_id = "More", "FLOTSAM_PT_fracture"
    locks_when_baked = False

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        settings = obj.flotsam.fracture
        draw_settings(layout, settings, "levels", "seed", *["detail"] * bool(settings.roughness), "fill")
        draw_settings(layout, settings, *["thickness"] * (settings.fill != "SOLID"), *["carve"] * bool(settings.family))
        layout.prop_search(settings, "strength_group", obj, "vertex_groups")


class FLOTSAM_PT_fracture_refine(Subpanel):
    bl_label, bl_parent_id = "Refine", "FLOTSAM_PT_fracture"
    locks_when_baked = False

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.fracture, "refinement")
        row = layout.row(align=True)
        row.operator("flotsam.refine_at_impacts")
        if obj.flotsam.fracture.hits:
            row.operator("flotsam.refine_at_impacts", text="", icon="X").clear = True


class FLOTSAM_PT_fracture_inside(Subpanel):
    bl_label, bl_parent_id = "Inner Faces", "FLOTSAM_PT_fracture"
    locks_when_baked = False

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        settings = obj.flotsam.fracture
        draw_settings(layout, settings, "inner_material")
        row, has_image = layout.row(align=True), settings.image_material is not None
        row.operator("flotsam.texture_inside", text="Procedural", depress=not has_image).method = "PROCEDURAL"
        row.operator("flotsam.texture_inside", text="Baked Image", depress=has_image).method = "IMAGE"


class FLOTSAM_PT_fracture_view(Subpanel):
    bl_label, bl_parent_id = "View", "FLOTSAM_PT_fracture"
    locks_when_baked = False

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.fracture, "explode", "show_bonds", "show_source")
        if not has_packed_chunks(obj):
            draw_settings(layout, obj.flotsam.fracture, "colour_level")


class FLOTSAM_PT_anchor(RolePanel):
    bl_label = "Anchor"
    roles = ("ANCHOR",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_message(layout, "Pins the chunks whose centres are in this box at the start frame. They move with it.")
        draw_settings(layout, obj.flotsam.anchor, "holds")
        layout.prop(obj, "scale")


CLASSES = (
    FLOTSAM_PT_fracture,
    FLOTSAM_PT_fracture_refine,
    FLOTSAM_PT_fracture_inside,
    FLOTSAM_PT_fracture_view,
    FLOTSAM_PT_fracture_more,
    FLOTSAM_PT_anchor,
)
