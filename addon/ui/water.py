"""The water and vortex buttons and panels."""

from bpy.types import Context, Object, UILayout

from ...core.errors import FlotsamError
from ..objects import role_of
from ..properties.water import show_radius
from ..roles.role import check_editable
from ..roles.water_material import is_water_material, water_material
from .base.operators import AddEmpty, FlotsamOperator, MakeRole, selection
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
        draw_settings(layout, obj.flotsam.water, "depth", "border", "calming_time", "current")
        draw_settings(layout, obj.flotsam.body, "gravity_scale", "ignore")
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
    bl_label, bl_parent_id = "Foam", "FLOTSAM_PT_water"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.water, "foam", "foam_life", "flow_attribute")


class FLOTSAM_PT_water_solver(Subpanel):
    bl_label, bl_parent_id = "Solver", "FLOTSAM_PT_water"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        water = obj.flotsam.water
        own = ("tension", "buoyancy", "buoyancy_length") if water.model == "NET" else ("detail",)
        draw_settings(layout, water, "model", *own)


class FLOTSAM_PT_vortex(RolePanel):
    bl_label = "Vortex"
    roles = ("VORTEX",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.vortex, "radius", "speed")


CLASSES = (
    FLOTSAM_OT_make_water,
    FLOTSAM_OT_add_vortex,
    FLOTSAM_OT_use_water_material,
    FLOTSAM_PT_water,
    FLOTSAM_PT_water_wind,
    FLOTSAM_PT_water_foam,
    FLOTSAM_PT_water_solver,
    FLOTSAM_PT_vortex,
)
