"""The water and vortex buttons and panels."""

from bpy.types import Context, Object, UILayout

from ...core.errors import FlotsamError
from ..objects import role_of
from ..properties.water import show_radius
from ..roles.role import check_editable, check_mesh
from ..roles.water_material import is_water_material, water_material
from ..roles.wet_ground import mark_wet
from .base.operators import AddEmpty, FlotsamOperator, MakeRole, active_owner, selection
from .base.panels import RolePanel, Subpanel, draw_settings


class FLOTSAM_OT_make_water(MakeRole):
    """Turn the selected level meshes into water surfaces. A bare plane is subdivided"""

    bl_idname, bl_label = "flotsam.make_water", "Make Water"
    role = "WATER"


class FLOTSAM_OT_add_vortex(AddEmpty, FlotsamOperator):
    """Add a whirlpool. It stirs the water that it is in, over or under"""

    bl_idname, bl_label = "flotsam.add_vortex", "Add Vortex"
    role, shape = "VORTEX", "SPHERE"

    def set_up(self, context: Context, empty: Object) -> None:
        show_radius(empty.flotsam.vortex, context)


class FLOTSAM_OT_add_source(AddEmpty, FlotsamOperator):
    """Add a spring or a drain to water whose Model is Flow"""

    bl_idname, bl_label = "flotsam.add_source", "Add Source"
    role, shape = "SOURCE", "ARROWS"

    def set_up(self, context: Context, empty: Object) -> None:
        show_radius(empty.flotsam.source, context)


class FLOTSAM_OT_mark_wet_ground(FlotsamOperator):
    """Give the other selected meshes the attribute "wet" in renders, where the active water has been"""

    bl_idname, bl_label = "flotsam.mark_wet_ground", "Mark Wet Ground"

    @classmethod
    def require(cls, context: Context) -> None:
        water = active_owner(context, "WATER")
        if water.flotsam.water.model != "FLOW":
            raise FlotsamError(f'"{water.name}" wets no ground. Set its Model to Flow.')
        if len(selection(context)) < 2:
            raise FlotsamError(f'Only "{water.name}" is selected. Select the ground, then Shift-click the water.')
        for obj in selection(context)[1:]:
            check_editable(obj)
            check_mesh(obj)

    def run(self, context: Context) -> None:
        water, *grounds = selection(context)
        for ground in grounds:
            mark_wet(ground, water)


class FLOTSAM_OT_use_water_material(FlotsamOperator):
    """Put Flotsam's water material, which shows the foam, in the active material slot"""

    bl_idname, bl_label = "flotsam.use_water_material", "Use Water Material"

    @classmethod
    def require(cls, context: Context) -> None:
        for obj in selection(context):
            check_editable(obj)
            if role_of(obj) != "WATER":
                raise FlotsamError(f'"{obj.name}" is not water. Click Make Water first, or deselect it.')
            if obj.data.library:
                raise FlotsamError(f'The mesh of "{obj.name}" is linked from a library. Make it local first.')

    def run(self, context: Context) -> None:
        for obj in selection(context):
            obj.active_material = water_material()


class FLOTSAM_PT_water(RolePanel):
    bl_label = "Water"
    roles = ("WATER",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.water, "model", "depth", "border", "calming_time", "current")
        if obj.flotsam.water.model == "FLOW":
            draw_settings(layout, obj.flotsam.water, "level", "bed_friction")
            layout.operator(FLOTSAM_OT_mark_wet_ground.bl_idname)
        if not is_water_material(obj.active_material):
            layout.operator(FLOTSAM_OT_use_water_material.bl_idname, icon="MATERIAL")


class FLOTSAM_PT_water_wind(Subpanel):
    bl_label, bl_parent_id = "Wind Waves", "FLOTSAM_PT_water"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        if obj.flotsam.water.model == "NET":
            layout.label(text="The Particle Net has none", icon="INFO")
            return
        layout.label(text="Raised by Wind force fields", icon="FORCE_WIND")
        draw_settings(layout, obj.flotsam.water, "swell", "fetch", "choppiness")


class FLOTSAM_PT_water_foam(Subpanel):
    bl_label, bl_parent_id = "Foam and Spray", "FLOTSAM_PT_water"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.water, "foam", "foam_life", "flow_attribute")
        if obj.flotsam.water.model != "NET":
            draw_settings(layout, obj.flotsam.water, "spray", "most_drops")


class FLOTSAM_PT_water_solver(Subpanel):
    bl_label, bl_parent_id = "Solver", "FLOTSAM_PT_water"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        water = obj.flotsam.water
        own = ("tension", "buoyancy", "buoyancy_length") if water.model == "NET" else ("detail",)
        draw_settings(layout, water, *own)
        draw_settings(layout, obj.flotsam.body, "gravity_scale", "ignore")


class FLOTSAM_PT_vortex(RolePanel):
    bl_label = "Vortex"
    roles = ("VORTEX",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.vortex, "radius", "speed")


class FLOTSAM_PT_source(RolePanel):
    bl_label = "Source"
    roles = ("SOURCE",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.source, "rate", "radius", "speed")


CLASSES = (
    FLOTSAM_OT_make_water,
    FLOTSAM_OT_add_vortex,
    FLOTSAM_OT_add_source,
    FLOTSAM_OT_mark_wet_ground,
    FLOTSAM_OT_use_water_material,
    FLOTSAM_PT_water,
    FLOTSAM_PT_water_wind,
    FLOTSAM_PT_water_foam,
    FLOTSAM_PT_water_solver,
    FLOTSAM_PT_vortex,
    FLOTSAM_PT_source,
)
