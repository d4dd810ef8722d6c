"""The cloth button, presets and panels."""

from dataclasses import asdict, fields

from bpy.types import Context, Object, UILayout

from ...core.cloth.settings import MATERIALS, Material
from ..roles.cloth import make_cloths
from ..write.cloth import tailoring_of
from .base.operators import MakeRole, compile_ahead, selection
from .base.panels import RolePanel, Subpanel, draw_message, draw_settings
from .base.presets import preset_classes

_TAILORING_LABELS = ("Simulated vertices", "Sewn vertices", "Riding parts", "Solidified parts", "Loose parts")
_PAINTED = {
    "stiffness_group": "stiffening",
    "bending_group": "bending_factor",
    "mass_group": "mass_factor",
    "friction_group": "painted_friction",
    "shrink_group": "shrink",
}


class FLOTSAM_OT_make_cloth(MakeRole):
    """Turn the selected meshes into cloth. Curves and loose edges become ropes, and loose edges between faces seams"""

    bl_idname, bl_label = "flotsam.make_cloth", "Make Cloth"
    role = "CLOTH"

    def run(self, context: Context) -> None:
        chosen = selection(context)
        for source, cloth in zip(chosen, make_cloths(context, chosen), strict=True):
            if cloth != source:
                source.select_set(False)
                cloth.select_set(True)
            if context.view_layer.objects.active == source:
                context.view_layer.objects.active = cloth
        compile_ahead(context)


def _apply_material(obj: Object, key: str) -> None:
    for name, value in asdict(MATERIALS[key]).items():
        setattr(obj.flotsam.cloth, name, value)


_PRESETS = preset_classes(
    "cloth",
    "CLOTH",
    {key: key.title() for key in MATERIALS},
    _apply_material,
    [f"cloth.{field.name}" for field in fields(Material)],
)


class FLOTSAM_PT_cloth(RolePanel):
    bl_label = "Cloth"
    roles = ("CLOTH",)

    def draw_header_preset(self, context: Context) -> None:
        _PRESETS.menu.draw_panel_header(self.layout)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        cloth = obj.flotsam.cloth
        if cloth.curve and not (cloth.curve.data.bevel_depth or cloth.curve.data.bevel_object):
            draw_message(layout, "To render this rope, click Remove, give its curve a bevel, and make it again.")
        layout.prop_search(cloth, "pin_group", obj, "vertex_groups")
        if cloth.pin_group:
            draw_settings(layout, cloth, "pin_strength")
        draw_settings(layout, cloth, "bending_length", "self_collision", "quality")


class FLOTSAM_PT_cloth_material(Subpanel):
    bl_label, bl_parent_id = "Material", "FLOTSAM_PT_cloth"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        cloth = obj.flotsam.cloth
        draw_settings(layout, cloth, "area_density", "rope_density")
        stretch = layout.column()
        stretch.active = cloth.solver != "PBD"
        draw_settings(stretch, cloth, "stretch_stiffness")
        draw_settings(layout, cloth, "shear_stiffness", "thickness", "damping", "air_drag", "shelter")
        draw_settings(layout, obj.flotsam.body, "friction")


class FLOTSAM_PT_cloth_garment(Subpanel):
    bl_label, bl_parent_id = "Garment", "FLOTSAM_PT_cloth"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        cloth = obj.flotsam.cloth
        if cloth.tearing != "NEVER":
            draw_message(layout, "Cloth that can tear is simulated as it is modelled.")
        else:
            draw_settings(layout, cloth, "attach", "use_proxy", *["proxy_spacing"] * cloth.use_proxy)
        if keys := obj.data.shape_keys:
            layout.prop_search(cloth, "rest_key", keys, "key_blocks")
        elif cloth.rest_key:
            draw_settings(layout, cloth, "rest_key")
        draw_settings(layout, cloth, "rest_from_uvs", "use_folds", *["fold_angle"] * cloth.use_folds, "layer")
        if tailoring := tailoring_of(obj):
            column = layout.column(align=True)
            for label, count in zip(_TAILORING_LABELS, tailoring, strict=True):
                if count:
                    column.label(text=f"{label}: {count:,}")


class FLOTSAM_PT_cloth_animation(Subpanel):
    bl_label, bl_parent_id = "Follow Animation", "FLOTSAM_PT_cloth"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        cloth = obj.flotsam.cloth
        draw_settings(layout, cloth, "max_distance")
        if cloth.max_distance or cloth.distance_group:
            layout.prop_search(cloth, "distance_group", obj, "vertex_groups")
        draw_settings(layout, cloth, "use_backstop", *["backstop"] * cloth.use_backstop)
        if cloth.pin_group:
            draw_settings(layout, cloth, "inertia")


class FLOTSAM_PT_cloth_paint(Subpanel):
    bl_label, bl_parent_id = "Painted Weights", "FLOTSAM_PT_cloth"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        cloth = obj.flotsam.cloth
        for group, amount in _PAINTED.items():
            layout.prop_search(cloth, group, obj, "vertex_groups")
            if getattr(cloth, group):
                draw_settings(layout, cloth, amount)
        layout.prop_search(obj.flotsam.body, "no_contact_group", obj, "vertex_groups")


class FLOTSAM_PT_cloth_shape(Subpanel):
    bl_label, bl_parent_id = "Sewing and Pressure", "FLOTSAM_PT_cloth"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.cloth, "sewing", "shrink", "pressure", "keep_volume", "fitting_time")


class FLOTSAM_PT_cloth_tearing(Subpanel):
    bl_label, bl_parent_id = "Tearing", "FLOTSAM_PT_cloth"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        cloth = obj.flotsam.cloth
        draw_settings(layout, cloth, "tearing")
        details = layout.column()
        details.active = cloth.tearing != "NEVER"
        draw_settings(details, cloth, "tear_strain", "hide_tears")


class FLOTSAM_PT_cloth_solver(Subpanel):
    bl_label, bl_parent_id = "Start and Solver", "FLOTSAM_PT_cloth"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.cloth, "warm_up")
        row = layout.row(align=True)
        row.operator("flotsam.set_start_pose")
        if obj.flotsam.cloth.start_pose:
            row.operator("flotsam.clear_start_pose", text="", icon="X")
        draw_settings(layout, obj.flotsam.body, "density", "velocity", "gravity_scale", "ignore")
        draw_settings(layout, obj.flotsam.cloth, "solver", "subframe_keys")


CLASSES = (
    FLOTSAM_OT_make_cloth,
    *_PRESETS,
    FLOTSAM_PT_cloth,
    FLOTSAM_PT_cloth_material,
    FLOTSAM_PT_cloth_garment,
    FLOTSAM_PT_cloth_animation,
    FLOTSAM_PT_cloth_paint,
    FLOTSAM_PT_cloth_shape,
    FLOTSAM_PT_cloth_tearing,
    FLOTSAM_PT_cloth_solver,
)
