"""The impact button, and the panels of impacts and of what a fractured object is made of."""

from bpy.types import Context, Object, UILayout

from ..blender.units import metres_in_a_unit
from ..objects import owner_of, role_of
from ..properties.destruction import MATERIAL_LABELS, PLAIN_VALUES, STRESS_LIMITS
from ..properties.fracture import CHUNK_SETTINGS
from ..stored.chunks import is_packed
from .base.operators import AddEmpty, FlotsamOperator
from .base.panels import RolePanel, Subpanel, draw_message, draw_settings
from .base.presets import preset_classes

_REACH = 0.75  # of the middle one of an object's three sizes
_FUSE = 0.5  # s after the start, for an impact that is added before the shot has been played


class FLOTSAM_OT_add_impact(AddEmpty, FlotsamOperator):
    """Add a blast that breaks the bonds near it at one frame, and pushes loose things away"""

    bl_idname, bl_label = "flotsam.add_impact", "Add Impact"
    role = "IMPACT"

    def set_up(self, context: Context, empty: Object) -> None:
        """It is sized for the fractured object that was active, so that the first Play shows a break."""
        scene = context.scene
        start = scene.flotsam.start_frame if scene.flotsam.has_start else scene.frame_start
        fuse = round(_FUSE * scene.render.fps / scene.render.fps_base)
        empty.flotsam.impact.frame = scene.frame_current if scene.frame_current > start else start + fuse
        if context.object and role_of(target := owner_of(context.object)) == "FRACTURE":
            reach = _REACH * sorted(target.dimensions[:])[1] * metres_in_a_unit(scene)
            empty.flotsam.impact.radius_min, empty.flotsam.impact.radius_max = reach / 2, reach
        empty.empty_display_size, empty.show_in_front = 0.25, True


class FLOTSAM_PT_impact(RolePanel):
    bl_label = "Impact"
    roles = ("IMPACT",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        impact = obj.flotsam.impact
        draw_settings(
            layout, impact, "kind", "frame", *(("damage", "push") if impact.kind == "BLAST" else ("remaining",))
        )
        draw_settings(layout.column(align=True), impact, "radius_min", "radius_max", "falloff")
        if impact.radius_min > impact.radius_max:
            draw_message(layout, "The inner radius is the larger one. It acts in full up to the outer radius.", "ERROR")


def _choose_material(obj: Object, kind: str) -> None:
    obj.flotsam.destruction.material = kind


_SAVED = [f"destruction.{name}" for name in ("material", "strength", *STRESS_LIMITS, *PLAIN_VALUES, "scatter")]
_PRESETS = preset_classes(
    "material",
    "FRACTURE",
    MATERIAL_LABELS,
    _choose_material,
    [*_SAVED, "body.density", "body.friction", "body.restitution"],
)


class FLOTSAM_PT_destruction(RolePanel):
    bl_label = "Destruction"
    bl_order = 20
    roles = ("FRACTURE",)

    def draw_header_preset(self, context: Context) -> None:
        _PRESETS.menu.draw_panel_header(self.layout)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.destruction, "material", "strength", "reinforcement")
        draw_settings(layout.row(), context.scene.flotsam.destruction, "overlay", expand=True)


class FLOTSAM_PT_destruction_material(Subpanel):
    bl_label, bl_parent_id = "Physical Properties", "FLOTSAM_PT_destruction"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.body, "density", "friction", "restitution")
        settings = obj.flotsam.destruction
        if settings.reinforcement < 1:
            draw_settings(layout.column(align=True), settings, "compression", "tension", "shear")
        if settings.reinforcement:
            draw_settings(layout, settings, "steel_strength")
        if settings.material == "WOOD":
            draw_settings(layout, obj.flotsam.fracture, "grain")
        draw_settings(layout, settings, "toughness", "crumbling", "scatter", "seed", "speed_limit")


class FLOTSAM_PT_destruction_chunk(Subpanel):
    bl_label, bl_parent_id = "This Chunk", "FLOTSAM_PT_destruction"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return role_of(context.object) == "CHUNK" and not is_packed(context.object)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        chunk, body = context.object.flotsam.chunk, context.object.flotsam.body
        draw_settings(layout, chunk, "strength", "use_hold", *(("hold_until",) if chunk.use_hold else ()))
        draw_settings(layout, chunk, "use_removal", *(("remove_at",) if chunk.use_removal else ()))
        for name in CHUNK_SETTINGS:
            row = layout.row()
            row.active = body.is_property_set(name)  # until then it has its source's
            draw_settings(row, body, name)


CLASSES = (
    FLOTSAM_OT_add_impact,
    FLOTSAM_PT_impact,
    *_PRESETS,
    FLOTSAM_PT_destruction,
    FLOTSAM_PT_destruction_material,
    FLOTSAM_PT_destruction_chunk,
)
