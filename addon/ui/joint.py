"""The joint buttons and panels."""

from typing import Any, ClassVar

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Object, UILayout

from ...core.errors import FlotsamError
from ..blender.units import metres_in_a_unit
from ..objects import MEMBER_ROLES, SOLID_ROLES, Cast, carrier_of, owner_of, role_of
from ..properties.joint import FREEDOMS, KIND_ITEMS, TETHERS
from ..read.clock import Clock
from ..read.joints import LIMITED, MOTORISED, SPRUNG
from ..roles.joint import Box, fit_joint, neighbours
from ..roles.role import give_role, prepare_scene, store_role
from ..roles.vehicle import measure
from ..session import hide_previews, session_of
from .base.operators import AddEmpty, FlotsamOperator, compile_ahead, require_object_mode
from .base.panels import RolePanel, Subpanel, draw_message, draw_settings

MOST_LINKS = 2000
_JACKKNIFE = 1.5  # rad by which a trailer can swing to either side
_MOVABLE = (*SOLID_ROLES, *MEMBER_ROLES)


def _joinable(context: Context) -> list[Object]:
    """The selected solids, colliders and plain meshes. What cannot move comes first, and then the active one."""
    roles = (*_MOVABLE, "COLLIDER")
    found = [
        obj for obj in context.selected_objects if role_of(obj) in roles or (role_of(obj), obj.type) == ("NONE", "MESH")
    ]
    return sorted(found, key=lambda obj: (_can_move(obj), _is_trailer(obj), obj != context.active_object))


def _is_trailer(obj: Object) -> bool:
    return role_of(owner_of(obj)) == "VEHICLE" and owner_of(obj).flotsam.vehicle.is_trailer


def _can_move(obj: Object) -> bool:
    return role_of(obj) in _MOVABLE or bool(carrier_of(obj))


def _boxes_at_start(context: Context, objects: list[Object]) -> list[Box]:
    """Joints are set up at time zero, whatever frame is shown."""
    scene = context.scene
    prepare_scene(scene)
    with Clock(scene) as clock:
        hide_previews(Cast(scene))
        session_of(scene).invalidate()
        depsgraph = clock.at(0)
        return [Box.around(obj, depsgraph) for obj in objects]


class FLOTSAM_OT_add_joint(AddEmpty, FlotsamOperator):
    """Join the two selected objects where they meet, or one to the world at the 3D cursor"""

    bl_idname, bl_label = "flotsam.add_joint", "Add Joint"
    role, shape = "JOINT", "SINGLE_ARROW"
    kind: EnumProperty(name="Kind", items=KIND_ITEMS)

    def run(self, context: Context) -> None:
        self._is_placed = self.properties.is_property_set("location")
        super().run(context)
        if not self._is_placed:  # so that the redo panel fits it again for another kind
            self.properties.property_unset("location")

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "kind")

    def _hitch(self, context: Context, empty: Object, ends: list[Object]) -> None:
        """A ball at the front end of the trailer. Of two trailers, that is the one behind."""
        with Clock(context.scene) as clock:
            layouts = {each: measure(context.scene, clock.at(0), each).layout for each in ends if _is_trailer(each)}
        towed = min(layouts, key=lambda each: layouts[each].hubs[:, 0].mean())
        joint = empty.flotsam.joint
        joint.first, joint.second = ends[::-1] if towed == ends[0] else ends
        empty.location, empty.rotation_euler = layouts[towed].tip / metres_in_a_unit(context.scene), (0, 0, 0)
        if not self.properties.is_property_set("kind"):
            joint.kind = self.kind = "BALL"
            joint.use_limits, joint.lower, joint.upper = True, -_JACKKNIFE, _JACKKNIFE

    def set_up(self, context: Context, empty: Object) -> None:
        joint, chosen = empty.flotsam.joint, _joinable(context)
        joint.kind, empty.empty_display_size, empty.show_in_front = self.kind, 0.25, True
        if len(chosen) in (1, 2):
            joint.first, joint.second = [None, *chosen][-2:]
            if not self._is_placed:
                first, second = [None, *_boxes_at_start(context, chosen)][-2:]
                fit_joint(empty, first, second, metres_in_a_unit(context.scene))  # type: ignore[arg-type]
                if first and _is_trailer(chosen[1]):
                    self._hitch(context, empty, [owner_of(each) for each in chosen])
        elif chosen and not self._is_placed:
            self.report({"WARNING"}, "A joint has two ends. Choose them in its panel, or click Chain to join a row.")


class FLOTSAM_OT_make_chain(FlotsamOperator):
    """Join each selected object to its neighbour. Meshes without a role become rigid bodies"""

    bl_idname, bl_label = "flotsam.make_chain", "Make Chain"
    kind: EnumProperty(name="Kind", items=KIND_ITEMS, default="BALL")

    @classmethod
    def require(cls, context: Context) -> None:
        require_object_mode(context)
        if not 2 <= len(context.selected_objects) <= MOST_LINKS:
            raise FlotsamError(
                f"Select from 2 to {MOST_LINKS:,} objects in a row, and the colliders that they hang from."
            )
        if context.collection.library:
            raise FlotsamError(f'The collection "{context.collection.name}" is linked. Make another one active.')

    def run(self, context: Context) -> None:
        chosen = _joinable(context)
        plain = [
            obj for obj in chosen if role_of(obj) == "NONE" and not {carrier_of(obj), obj.parent} - {None} & {*chosen}
        ]
        links = [obj for obj in chosen if role_of(obj) in _MOVABLE or obj in plain]
        mounts = [obj for obj in chosen if role_of(obj) == "COLLIDER"]
        if not links or len(links) + len(mounts) < 2:
            raise FlotsamError("A chain needs two meshes, of which one is no collider. Select more.")
        give_role(context.scene, plain, "RIGID")
        objects = links + mounts
        boxes = _boxes_at_start(context, objects)
        pairs = _pairs(boxes, len(links))
        joined = {
            frozenset((each.flotsam.joint.first, each.flotsam.joint.second))
            for each in Cast(context.scene).by_role["JOINT"]
        }
        pairs = [(first, second) for first, second in pairs if {objects[first], objects[second]} not in joined]
        if not pairs:
            raise FlotsamError("They are joined already. Change or delete their joints.")
        for obj in context.selected_objects:
            obj.select_set(False)
        for first, second in pairs:
            empty = bpy.data.objects.new("Joint", None)
            store_role(empty, "JOINT")
            joint = empty.flotsam.joint
            joint.kind, joint.first, joint.second = self.kind, objects[first], objects[second]
            empty.empty_display_type, empty.show_in_front = "SINGLE_ARROW", True
            fit_joint(empty, boxes[first], boxes[second], metres_in_a_unit(context.scene))
            context.collection.objects.link(empty)
            empty.select_set(True)
        context.view_layer.objects.active = empty
        compile_ahead(context)


def _pairs(boxes: list[Box], link_count: int) -> list[tuple[int, int]]:
    """The links come first. Each collider after them holds the link that is nearest to it."""
    links = boxes[:link_count]

    def held_by(mount: Box) -> int:
        return min(range(link_count), key=lambda link: mount.distance(links[link].centre))

    held = [(number, held_by(boxes[number])) for number in range(link_count, len(boxes))]
    return held + neighbours(links, held[0][1] if held else 0)


class FLOTSAM_PT_joint(RolePanel):
    bl_label = "Joint"
    roles = ("JOINT",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        joint = obj.flotsam.joint
        draw_settings(layout, joint, "kind", "first", "second")
        for end, memory in ((joint.first, joint.first_memory), (joint.second, joint.second_memory)):
            if not end and memory.source:
                draw_message(layout, f'It holds the chunk of "{memory.source.name}" that is where the old one was.')
            elif not end and memory.last_name:
                draw_message(layout, f'"{memory.last_name}" has been deleted. Choose another body.', "ERROR")
        if joint.kind in TETHERS:
            draw_settings(layout, joint, "far_end")
        if joint.kind == "ROPE":
            draw_settings(layout, joint, "slack")
        if joint.kind == "SPRING":
            _draw_spring(layout, joint)
        draw_settings(layout, joint, "break_force")


def _draw_spring(layout: UILayout, joint: Any) -> None:
    turns = joint.kind in ("HINGE", "BALL")
    if joint.kind != "BALL":
        layout.prop(joint, "stiffness", text="Stiffness (N·m/rad)" if turns else "Stiffness (N/m)")
    layout.prop(joint, "damping", text="Damping (N·m·s/rad)" if turns else "Damping (N·s/m)")


class _Part(Subpanel):
    """For some kinds. It has the checkbox `switch` in its header."""

    bl_parent_id = "FLOTSAM_PT_joint"
    kinds: ClassVar[tuple[str, ...]] = ()
    switch: ClassVar[str] = ""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return role_of(context.object) == "JOINT" and context.object.flotsam.joint.kind in cls.kinds

    def draw_header(self, context: Context) -> None:
        if self.switch:
            self.layout.prop(context.object.flotsam.joint, self.switch, text="")

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        layout.active = not self.switch or getattr(obj.flotsam.joint, self.switch)
        self.draw_joint(layout, obj.flotsam.joint)

    def draw_joint(self, layout: UILayout, joint: Any) -> None:
        raise NotImplementedError


class FLOTSAM_PT_joint_limits(_Part):
    bl_label, kinds, switch = "Limits", LIMITED, "use_limits"

    def draw_joint(self, layout: UILayout, joint: Any) -> None:
        column = layout.column(align=True)
        if joint.kind == "SLIDER":
            column.prop(joint, "lower", text="Lower (m)")
            column.prop(joint, "upper", text="Upper (m)")
        else:
            draw_settings(column, joint, "lower_angle", "upper_angle")
        if joint.kind == "BALL":
            draw_settings(layout, joint, "swing")


class FLOTSAM_PT_joint_freedoms(_Part):
    bl_label, kinds = "Axes", ("GENERIC",)
    bl_options = set()

    def draw_joint(self, layout: UILayout, joint: Any) -> None:
        for name in FREEDOMS:
            freedom, column = getattr(joint, name), layout.column(align=True)
            column.prop(freedom, "mode", text=joint.bl_rna.properties[name].name)
            if freedom.mode == "LIMITED":
                draw_settings(column, freedom, "lower", "upper")
            if freedom.mode != "LOCKED":
                draw_settings(column, freedom, "stiffness", "damping", *["use_motor"] * joint.use_motor)


class FLOTSAM_PT_joint_motor(_Part):
    bl_label, kinds, switch = "Motor", MOTORISED, "use_motor"

    def draw_joint(self, layout: UILayout, joint: Any) -> None:
        speed, strength = {"HINGE": ("rad/s", "N·m"), "GENERIC": ("m/s, rad/s", "N, N·m")}.get(joint.kind, ("m/s", "N"))
        layout.prop(joint, "motor_speed", text=f"Speed ({speed})")
        layout.prop(joint, "motor_strength", text=f"Strength ({strength})")
        if joint.kind == "GENERIC" and not any(getattr(joint, name).use_motor for name in FREEDOMS):
            draw_message(layout, "Tick Driven on an axis that is not locked.")


class FLOTSAM_PT_joint_spring(_Part):
    bl_label, kinds, switch = "Spring and Damping", SPRUNG, "use_spring"

    def draw_joint(self, layout: UILayout, joint: Any) -> None:
        _draw_spring(layout, joint)


class FLOTSAM_PT_joint_more(_Part):
    bl_label, kinds = "More", tuple(kind for kind, *_ in KIND_ITEMS)

    def draw_joint(self, layout: UILayout, joint: Any) -> None:
        if joint.kind in LIMITED:
            draw_settings(layout.row(), joint, "axis", expand=True)
        if joint.kind not in TETHERS:
            draw_settings(layout, joint, "break_torque")
        draw_settings(layout, joint, "collide")


CLASSES = (
    FLOTSAM_OT_add_joint,
    FLOTSAM_OT_make_chain,
    FLOTSAM_PT_joint,
    FLOTSAM_PT_joint_limits,
    FLOTSAM_PT_joint_freedoms,
    FLOTSAM_PT_joint_motor,
    FLOTSAM_PT_joint_spring,
    FLOTSAM_PT_joint_more,
)
