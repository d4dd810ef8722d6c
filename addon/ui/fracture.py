"""The fracture operators and panels."""

import importlib
import threading
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Object, UILayout

from ...core.errors import FlotsamError
from ...core.fracture.settings import MOST_CHUNKS, MOST_TRIANGLES, FractureSettings, expected_triangles
from .. import baking
from ..blender.units import metres_in_a_unit
from ..objects import is_baked, owner_of, role_of
from ..properties.fracture import CHUNKS, LEVELS, PATTERN, SEED
from ..read.timeline import last_index
from ..roles.role import all_roles, check_editable, check_free_for
from .base.operators import (
    AddEmpty,
    FlotsamOperator,
    LongOperator,
    Steps,
    compile_ahead,
    selection,
)
from .base.panels import RolePanel, Subpanel, draw_message, draw_settings

_OPTIONS = ("chunks", "levels", "pattern", "seed")
_BYTES_A_POSE = 7 * 72  # keys for location and rotation


def _sources(context: Context) -> list[Object]:
    """Chunks stand for their source. Empties, lights and another's Points object may be selected by the way."""
    chosen = list(dict.fromkeys(owner_of(obj) for obj in selection(context)))
    guides = {obj.flotsam.fracture.points_object for obj in chosen if obj.is_property_set("flotsam")}
    return [obj for obj in chosen if obj not in guides and obj.type not in ("EMPTY", "LIGHT", "CAMERA")] or chosen


def _loading() -> Steps:
    """numba and scipy take seconds to import, in which the window would not answer."""
    loader = threading.Thread(target=importlib.import_module, args=("...core.fracture.cut", __package__), daemon=True)
    loader.start()
    while loader.is_alive():
        loader.join(0.02)
        yield 0.0, "Loading"


class FLOTSAM_OT_fracture(LongOperator):
    """Cut the selected objects into bonded chunks, in place of any earlier ones. The objects themselves are kept"""

    bl_idname, bl_label = "flotsam.fracture", "Fracture"
    # One that is not given is taken from each object's own settings.
    chunks: IntProperty(**CHUNKS, options={"SKIP_SAVE"})
    levels: IntProperty(**LEVELS, options={"SKIP_SAVE"})
    pattern: EnumProperty(**PATTERN, options={"SKIP_SAVE"})
    seed: IntProperty(**SEED, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        for obj in _sources(context):
            check_free_for(obj, "FRACTURE")
            all_roles()["FRACTURE"].check(obj)

    def steps(self, context: Context, is_interactive: bool) -> Steps:
        sources = _sources(context)
        options = {name: getattr(self, name) for name in _OPTIONS if self.properties.is_property_set(name)}
        if options.get("chunks", 0) > MOST_CHUNKS:
            raise FlotsamError(f'"{sources[0].name}" can have up to {MOST_CHUNKS:,} chunks. Ask for fewer.')
        were_baked = [obj.name for obj in sources if is_baked(obj)]
        if is_interactive:
            yield from _loading()
        from ..fracture.job import fracture_steps  # late: it brings in numba

        yield from fracture_steps(context, sources, options, is_interactive)
        for name in _OPTIONS:  # for the redo panel
            setattr(self, name, getattr(sources[0].flotsam.fracture, name))
        for obj in sources:
            if report := obj.flotsam.fracture.report:
                self.report({"INFO"}, f'Repaired a copy of "{obj.name}": {report}')
        if were_baked:
            baking.settle(context.scene)
        for name in were_baked:
            self.report({"WARNING"}, f'The bake of "{name}" went with its old chunks. Bake again.')
        compile_ahead(context)


class FLOTSAM_OT_texture_inside(FlotsamOperator):
    """Choose how the broken faces of the selected objects are textured"""

    bl_idname, bl_label = "flotsam.texture_inside", "Texture Inside"
    method: EnumProperty(
        name="Method",
        items=[
            ("IMAGE", "Image", "Bake the inner material's colour to an image, which survives export to glTF", 0),
            ("PROCEDURAL", "Procedural", "Use the inner material itself", 1),
        ],
        options={"SKIP_SAVE"},
    )
    size: IntProperty(name="Image Size", default=2048, min=64, max=16384, subtype="PIXEL")

    @classmethod
    def require(cls, context: Context) -> None:
        for obj in _sources(context):
            check_editable(obj)
            if role_of(obj) != "FRACTURE":
                raise FlotsamError(f'"{obj.name}" has no chunks. Fracture it first.')

    def run(self, context: Context) -> None:
        from ..fracture import image  # late: it brings in numba

        for obj in _sources(context):
            if self.method == "IMAGE":
                image.use_image(obj, self.size)
            else:
                image.use_procedural(obj)


class FLOTSAM_OT_add_anchor(AddEmpty, FlotsamOperator):
    """Add a box that pins the chunks inside it to the world. Move, turn and scale it as you like"""

    bl_idname, bl_label = "flotsam.add_anchor", "Add Anchor"
    role, shape = "ANCHOR", "CUBE"

    def set_up(self, context: Context, empty: Object) -> None:
        empty.empty_display_size = 1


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
        draw_settings(layout, settings, "levels", "seed", "roughness")
        if settings.roughness:
            draw_settings(layout, settings, "detail")
        draw_settings(layout, settings, "fill")
        if settings.fill != "SOLID":
            draw_settings(layout, settings, "thickness")
        _draw_budget(layout.box(), context, settings)
        layout.operator("flotsam.fracture", text="Fracture Again", icon="MOD_EXPLODE")
        if settings.report:
            draw_message(layout, f"Repaired a copy: {settings.report}.")
        layout.separator()
        draw_settings(layout, settings, "pin_base")
        layout.prop_search(settings, "strength_group", obj, "vertex_groups")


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
        chunks * _BYTES_A_POSE * max(1, last_index(scene)),
    )


def _draw_budget(layout: UILayout, context: Context, settings: Any) -> None:
    chunks, triangles, size = budget(context.scene, settings)
    column = layout.column(align=True)
    column.alert = chunks > MOST_CHUNKS or triangles > MOST_TRIANGLES
    column.label(text=f"Now: {len(settings.collection.objects) if settings.collection else 0:,} chunks")
    column.label(
        text=f"Next: about {chunks:,} chunks" if chunks <= MOST_CHUNKS else f"The limit is {MOST_CHUNKS:,} chunks"
    )
    column.label(text=f"About {round(triangles, 2 - len(str(triangles))):,} triangles")
    column.label(text=f"Bake: up to {max(1, round(size / 2**20)):,} MB")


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
        draw_settings(layout, obj.flotsam.fracture, "explode", "colour_level", "show_bonds", "show_source")


class FLOTSAM_PT_anchor(RolePanel):
    bl_label = "Anchor"
    roles = ("ANCHOR",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_message(layout, "Pins the chunks whose centres are in this box at the start frame.")
        layout.prop(obj, "scale")


CLASSES = (
    FLOTSAM_OT_fracture,
    FLOTSAM_OT_texture_inside,
    FLOTSAM_OT_add_anchor,
    FLOTSAM_PT_fracture,
    FLOTSAM_PT_fracture_inside,
    FLOTSAM_PT_fracture_view,
    FLOTSAM_PT_anchor,
)
