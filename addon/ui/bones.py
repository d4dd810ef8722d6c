"""The buttons, panels and overlay of bone chains and ragdolls."""

from contextlib import ExitStack, suppress
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.props import IntProperty, StringProperty
from bpy.types import Context, Object, UILayout, UIList

from ...core.errors import FlotsamError
from ...core.rigid.setup import Piece
from ..blender.units import metres_in_a_unit
from ..blender.versions import is_selected
from ..objects import Cast, role_of
from ..properties.declare import note_edit
from ..read.armature import Armature
from ..roles.bones import check_rig, make_chains, make_ragdoll
from ..roles.role import take_role
from .base.operators import FlotsamOperator, compile_ahead, known_cast
from .base.overlays import Shape, add_overlay
from .base.panels import RolePanel, Subpanel, draw_settings

_COLOUR = np.array([1.0, 0.6, 0.15, 0.2])


class _RigOperator(FlotsamOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        check_rig(context.view_layer.objects.active)


class FLOTSAM_OT_make_bone_chain(_RigOperator):
    """Let the selected bones, and all below them, swing about their animated pose"""

    bl_idname, bl_label = "flotsam.make_bone_chain", "Make Bone Chain"
    root: StringProperty(name="Root", description="By default the selected bones", options={"SKIP_SAVE", "HIDDEN"})

    def run(self, context: Context) -> None:
        rig = context.view_layer.objects.active
        chosen = {bone for bone in rig.pose.bones if is_selected(bone)}
        roots = sorted(bone.name for bone in chosen if chosen.isdisjoint(bone.parent_recursive))
        make_chains(context, rig, [self.root] if self.root else roots)
        compile_ahead(context)


class FLOTSAM_OT_make_ragdoll(_RigOperator):
    """Let the active armature fall limp after a frame, with shapes and masses from the mesh that it deforms"""

    bl_idname, bl_label = "flotsam.make_ragdoll", "Make Ragdoll"
    release_frame: IntProperty(name="Release Frame", description="By default the present one", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        if not self.properties.is_property_set("release_frame"):
            self.release_frame = context.scene.frame_current
        make_ragdoll(context, context.view_layer.objects.active, self.release_frame)
        compile_ahead(context)


class FLOTSAM_OT_remove_bones(_RigOperator):
    """Give these bones back to their animation"""

    bl_idname, bl_label = "flotsam.remove_bones", "Remove"
    chain: IntProperty(
        description="Its number, or -1 for the ragdoll", default=-1, min=-1, options={"HIDDEN", "SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        rig = context.view_layer.objects.active
        own = rig.flotsam.bones
        if self.chain >= len(own.chains):
            raise FlotsamError(f'"{rig.name}" has no chain number {self.chain}. Choose one from its list.')
        own.parts.clear() if self.chain < 0 else own.chains.remove(self.chain)
        note_edit()
        if not (own.parts or own.chains):
            take_role(context.scene, [rig])


class FLOTSAM_UL_bones(UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, name: str) -> None:  # type: ignore[override]
        layout.label(text=item.root if hasattr(item, "root") else item.bone, icon="BONE_DATA", translate=False)


class FLOTSAM_PT_bones(RolePanel):
    bl_label = "Bones"
    roles = ("BONES",)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own, row = obj.flotsam.bones, layout.row(align=True)
        row.operator(FLOTSAM_OT_make_bone_chain.bl_idname, text="Add Chain")
        row.operator(FLOTSAM_OT_make_ragdoll.bl_idname, text="Fit Ragdoll")
        if own.chains:
            layout.template_list("FLOTSAM_UL_bones", "chains", own, "chains", own, "active_chain", rows=2)
            chain = own.chains[number := min(max(own.active_chain, 0), len(own.chains) - 1)]
            layout.prop_search(chain, "root", obj.data, "bones")
            draw_settings(layout, chain, "frequency", "damping", "angle_limit", "radius", "taper")
            layout.operator(FLOTSAM_OT_remove_bones.bl_idname, text="Remove Chain").chain = number
        if own.parts:
            draw_settings(layout, own, "release_frame", "strength")
        draw_settings(layout, own, "show_shapes")


class FLOTSAM_PT_bones_parts(Subpanel):
    bl_label, bl_parent_id = "Ragdoll's Parts", "FLOTSAM_PT_bones"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return role_of(context.object) == "BONES" and bool(context.object.flotsam.bones.parts)

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        own = obj.flotsam.bones
        layout.template_list("FLOTSAM_UL_bones", "parts", own, "parts", own, "active_part", rows=3)
        part = own.parts[min(max(own.active_part, 0), len(own.parts) - 1)]
        layout.prop_search(part, "bone", obj.data, "bones")
        draw_settings(layout, part, "mass", "size", "swing", "twist", "is_hinge", *["hinge_axis"] * part.is_hinge)
        layout.operator(FLOTSAM_OT_remove_bones.bl_idname, text="Remove Ragdoll")


class FLOTSAM_PT_bones_more(Subpanel):
    bl_label, bl_parent_id = "More", "FLOTSAM_PT_bones"

    def draw_role(self, context: Context, layout: UILayout, obj: Object) -> None:
        names = *["density"] * bool(obj.flotsam.bones.chains), "friction", "restitution", "gravity_scale", "ignore"
        draw_settings(layout, obj.flotsam.body, *names)


def shapes(context: Context) -> list[Shape]:
    rig = context.view_layer.objects.active
    if role_of(rig) == "BONES" and rig.flotsam.bones.show_shapes:
        with suppress(FlotsamError):  # the panel shows it
            armature, bones, points = _outlines(known_cast(context), rig.name_full)
            pose = armature.pose(context.view_layer.depsgraph)[bones, :3]
            return [Shape("LINES", np.einsum("nij,nj->ni", pose, points) / metres_in_a_unit(context.scene), _COLOUR)]
    return []


@lru_cache(maxsize=1)
def _outlines(cast: Cast, _name: str) -> tuple[Armature, np.ndarray, np.ndarray]:
    """The ends of the shapes' edges, each in the space of its bone. Kept until an edit brings a new cast."""
    from ..read.bones import links_of  # late: it brings in scipy

    rig, depsgraph = bpy.context.view_layer.objects.active, bpy.context.view_layer.depsgraph
    armature = Armature(rig, depsgraph, metres_in_a_unit(cast.scene))
    undone, bones, points = np.linalg.inv(armature.pose(depsgraph)), [np.empty(0, int)], [np.empty((0, 4))]
    for link in links_of(armature, cast.scene, depsgraph, Piece("", np.empty(0), np.empty(0)), {}):
        ends = (link.piece.vertices + link.piece.position)[link.piece.triangles[:, [0, 1, 1, 2, 2, 0]].ravel()]
        points.append(np.column_stack([ends, np.ones(len(ends))]) @ undone[link.bone].T)
        bones.append(np.full(len(ends), link.bone))
    return armature, np.concatenate(bones), np.concatenate(points)


def register(undo: ExitStack) -> None:
    add_overlay(undo, shapes)
    undo.callback(_outlines.cache_clear)


CLASSES = (
    FLOTSAM_OT_make_bone_chain,
    FLOTSAM_OT_make_ragdoll,
    FLOTSAM_OT_remove_bones,
    FLOTSAM_UL_bones,
    FLOTSAM_PT_bones,
    FLOTSAM_PT_bones_parts,
    FLOTSAM_PT_bones_more,
)
