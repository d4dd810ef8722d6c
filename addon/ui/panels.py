"""The panels that serve every domain: roles at the top, then the active object's settings, then the scene."""

from collections.abc import Iterable, Sequence

import bpy
from bpy.types import Context, Object, UILayout

from ...core.errors import FlotsamError
from .. import compiler, playback
from ..objects import DOMAIN_OF_ROLE, MEMBER_ROLES, ROLE_ICONS, ROLE_LABELS, Cast, is_baked, owner_of, role_of
from ..read.timeline import last_index, timeline_of
from ..session import Session, session_of
from .base.operators import MOST_CHECKED_AT_REDRAW, LongOperator, known_cast
from .base.panels import RolePanel, SidebarPanel, draw_message, draw_settings

Button = tuple[str, str, str]  # the operator, its label and its icon

_MAKERS = (
    ("make_cloth", "Make Cloth", ROLE_ICONS["CLOTH"]),
    ("make_water", "Make Water", ROLE_ICONS["WATER"]),
    ("make_rigid", "Make Rigid Body", ROLE_ICONS["RIGID"]),
    ("make_soft", "Make Soft Body", ROLE_ICONS["SOFT"]),
    ("fracture", "Fracture", ROLE_ICONS["FRACTURE"]),
    ("make_vehicle", "Make Vehicle", ROLE_ICONS["VEHICLE"]),
    ("make_collider", "Make Collider", ROLE_ICONS["COLLIDER"]),
)
_RIG_MAKERS = (
    ("make_bone_chain", "Make Bone Chain", "BONE_DATA"),
    ("make_ragdoll", "Make Ragdoll", "ARMATURE_DATA"),
)
_BOAT = ("make_boat", "Make Boat", ROLE_ICONS["WATER"])
_TRAILER = ("make_trailer", "Make Trailer", ROLE_ICONS["VEHICLE"])
_CONVERT = ("convert_physics", "Convert Blender Physics", "PHYSICS")
_BREAKING = (("add_impact", "Impact", ROLE_ICONS["IMPACT"]), ("add_anchor", "Anchor", ROLE_ICONS["ANCHOR"]))
_STIRRING = (("add_vortex", "Vortex", ROLE_ICONS["VORTEX"]), ("add_source", "Source", ROLE_ICONS["SOURCE"]))
_JOINING = (("add_joint", "Joint", ROLE_ICONS["JOINT"]), ("make_chain", "Chain", "LINKED"))
_MORE = (_BOAT, _TRAILER, *_RIG_MAKERS), _JOINING, _BREAKING, _STIRRING, (_CONVERT,)
_MOST_ROWS = 12
_MOST_WARNINGS = 4


class FLOTSAM_MT_more(bpy.types.Menu):
    """The other roles, and what can be added to a scene"""

    bl_label = "More"

    def draw(self, context: Context) -> None:
        for number, buttons in enumerate(_MORE):
            if number:
                self.layout.separator()
            _draw_buttons(self.layout, buttons)


class FLOTSAM_PT_main(SidebarPanel):
    """Shows the buttons that suit the selection. The menu More always has the rest."""

    bl_label = "Flotsam"

    def draw_header_preset(self, context: Context) -> None:
        self.layout.menu("FLOTSAM_MT_examples")

    def draw(self, context: Context) -> None:
        layout, cast = self.layout, known_cast(context)
        owner = owner_of(context.object) if context.object else None
        role, selected = role_of(owner), context.selected_objects[:MOST_CHECKED_AT_REDRAW]
        if role != "NONE":
            row = layout.split(factor=0.6)
            row.label(text=owner.name, icon=ROLE_ICONS[role], translate=False)
            row.operator("flotsam.remove", icon="X")
        if role == "NONE" or any(role_of(obj) == "NONE" for obj in selected):
            _draw_buttons(layout.column(align=True), _makers(owner, cast))
        row = layout.row(align=True)
        _draw_buttons(row, _companions(owner, len(selected)))
        row.menu("FLOTSAM_MT_more")
        if role == "NONE" and owner and _has_blender_physics(owner):
            _draw_buttons(layout, [_CONVERT])
        if cast.simulated():
            _draw_status(layout.box(), context, session_of(context.scene))


def _draw_buttons(layout: UILayout, buttons: Iterable[Button]) -> None:
    for operator, label, icon in buttons:
        layout.operator(f"flotsam.{operator}", text=label, icon=icon)


def _makers(owner: Object | None, cast: Cast) -> Sequence[Button]:
    if owner and owner.type == "ARMATURE":
        return _RIG_MAKERS
    return [*_MAKERS, *[_BOAT] * bool(cast.by_role["WATER"]), *[_TRAILER] * bool(cast.by_role["VEHICLE"])]


def _companions(owner: Object | None, selected: int) -> Sequence[Button]:
    """What is usually added next."""
    role = role_of(owner)
    if role in ("FRACTURE", "IMPACT", "ANCHOR"):
        return _BREAKING
    if owner and role == "WATER":
        return _STIRRING if owner.flotsam.water.model == "FLOW" else _STIRRING[:1]
    if selected > 1:
        return _JOINING
    return _JOINING[:1] if role == "RIGID" else ()


def _has_blender_physics(obj: Object) -> bool:
    modifiers = {each.type for each in obj.modifiers}
    return bool(obj.rigid_body or obj.rigid_body_constraint or {"CLOTH", "COLLISION"} & modifiers)


def _draw_status(layout: UILayout, context: Context, session: Session) -> None:
    scene, compiling = context.scene, compiler.seconds_compiling()
    if LongOperator.progress:
        layout.progress(factor=LongOperator.progress[0], text=LongOperator.progress[1])
        layout.label(text="Esc cancels")
        return
    if compiling is not None:
        draw_message(layout, f"Compiling the solvers, once only ({compiling:.0f} s)", "TIME")
    row = layout.row(align=True)
    if not session.cast(scene).live():
        row.label(text="Baked", icon="CHECKMARK")
    elif session.needs_reading and not playback.is_waiting():
        row.label(text="Stale: press Play" if session.simulation else "Live: press Play", icon="PLAY")
        row.operator("flotsam.update", text="", icon="FILE_REFRESH")
    else:
        ready, start = session.frames_ready(), timeline_of(scene).origin
        state = "Stopped" if session.error else "Catching up" if playback.is_waiting() else "Live"
        text = f"{state}: cached to frame {start + ready - 1}" if ready else state
        row.progress(factor=min(1, ready / max(1, last_index(scene) + 1)), text=text)
        if playback.is_waiting():
            row.operator("flotsam.stop", text="", icon="CANCEL")
    if session.error:
        draw_message(layout, session.error, "ERROR", alert=True)
    for warning in session.warnings()[:_MOST_WARNINGS]:
        draw_message(layout, warning, "ERROR")
    row = layout.row(align=True)
    row.scale_y = 1.3
    row.operator("flotsam.bake", icon="REC")
    row.operator("flotsam.free_bake", icon="TRASH")


class FLOTSAM_PT_collider(RolePanel):
    bl_label = "Collider"
    roles = ("COLLIDER",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        draw_settings(layout, obj.flotsam.body, "friction", "restitution", "ignore")
        if obj.type == "MESH":
            layout.prop_search(obj.flotsam.body, "no_contact_group", obj, "vertex_groups")


class ScenePanel(SidebarPanel):
    bl_order = 100

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(known_cast(context).everyone())


class FLOTSAM_PT_objects(ScenePanel):
    bl_label = "In This Scene"

    def draw(self, context: Context) -> None:
        session = session_of(context.scene)
        cast = session.cast(context.scene)
        seconds = session.simulation.seconds_a_frame() if session.shot and session.simulation else {}
        column = self.layout.column(align=True)
        for role, objects in cast.by_role.items():
            for obj in objects[:_MOST_ROWS] if role not in MEMBER_ROLES else ():
                row = column.split(factor=0.55)
                name = row.row()
                name.alignment = "LEFT"
                button = name.operator(
                    "flotsam.select", text=obj.name, icon=ROLE_ICONS[role], emboss=False, translate=False
                )
                button.uid = obj.session_uid
                row.label(text=_state(obj, session, seconds))
            if len(objects) > _MOST_ROWS and role not in MEMBER_ROLES:
                column.label(text=f"and {len(objects) - _MOST_ROWS:,} more", icon=ROLE_ICONS[role])
        if any(seconds.values()):
            self.layout.label(text=f"Solving takes {1000 * sum(seconds.values()):.1f} ms a frame", icon="TIME")


def _state(obj: Object, session: Session, seconds: dict[int, float]) -> str:
    if role_of(obj) not in DOMAIN_OF_ROLE:
        return ROLE_LABELS[role_of(obj)]
    if is_baked(obj):
        return "Baked"
    if session.needs_reading and session.simulation:
        return "Stale"
    uid = session.shot.stage.cast.uids.get(obj, 0) if session.shot else 0
    if not (session.shot and session.simulation and uid in seconds):
        return "Live"
    last = session.shot.stage.timeline.origin + session.simulation.valid_to(uid)
    return f"To {last}, {1000 * seconds[uid]:.1f} ms"


class FLOTSAM_PT_bake(ScenePanel):
    bl_label = "Bake"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 110

    def draw(self, context: Context) -> None:
        layout, scene = self.layout, context.scene
        layout.use_property_split, layout.use_property_decorate = True, False
        draw_settings(
            layout, scene.flotsam, "start_frame", "time_scale", "loop", "gusts", "cache_memory", "surface_storage"
        )
        if scene.flotsam.surface_storage == "PC2":
            draw_settings(layout, scene.flotsam, "pc2_folder")
        session = session_of(scene)
        if session.shot and not LongOperator.progress:
            owners, count = set(session.cast(scene).live()), last_index(scene) + 1
            try:
                size = sum(writer.bake_bytes(owners, count) for writer in session.writers.values())
                layout.label(text=f"A bake takes up to {size / 2**20:,.1f} MB", icon="DISK_DRIVE")
            except FlotsamError as error:
                draw_message(layout, str(error), "ERROR", alert=True)
        row = layout.row(align=True)
        row.operator("flotsam.bake", text="Bake Selected").scope = "SELECTED"
        row.operator("flotsam.free_bake", text="Free Selected").scope = "SELECTED"
        if not scene.render.use_lock_interface:
            draw_message(layout, "Bake before rendering, or turn on Render > Lock Interface.", "ERROR")


CLASSES = (FLOTSAM_MT_more, FLOTSAM_PT_main, FLOTSAM_PT_collider, FLOTSAM_PT_objects, FLOTSAM_PT_bake)
