"""Makes the frame on show a cloth's start pose."""

import bpy
import numpy as np
from bpy.types import Context

from ...core.errors import FlotsamError
from ..blender.datablocks import delete_unused
from ..objects import carrier_of, is_baked
from ..read.mesh import local_positions, transformed
from ..stored.preview_modifier import carrier_object, find_preview, is_showing
from .base.operators import FlotsamOperator, active_owner


class _OnLiveCloth(FlotsamOperator):
    @classmethod
    def require(cls, context: Context) -> None:
        obj = active_owner(context, "CLOTH")
        if is_baked(obj):
            raise FlotsamError(f'"{obj.name}" is baked. Click Free Bake first.')


class FLOTSAM_OT_set_start_pose(_OnLiveCloth):
    """Begin the shot with the cloth as it lies at this frame. Its rest shape stays as it is"""

    bl_idname, bl_label = "flotsam.set_start_pose", "Start from This Frame"

    def run(self, context: Context) -> None:
        obj = active_owner(context, "CLOTH")
        preview, cloth = find_preview(obj), obj.flotsam.cloth
        if cloth.tearing != "NEVER":
            raise FlotsamError(f'"{obj.name}" can tear. Set Tears to Never while you take its start pose.')
        if not (preview and is_showing(preview)):
            raise FlotsamError(f'"{obj.name}" is not simulated at this frame. Play the shot first.')
        points = local_positions(carrier_object(preview).data)
        if carrier_of(obj):  # then the preview is in world space
            points = transformed(points, np.array(obj.matrix_world.inverted_safe()))
        mesh = bpy.data.meshes.new(f".{obj.name} Start")
        mesh.vertices.add(len(points))
        mesh.vertices.foreach_set("co", points.ravel())
        previous, cloth.start_pose = cloth.start_pose, mesh
        delete_unused([previous] if previous else [])


class FLOTSAM_OT_clear_start_pose(_OnLiveCloth):
    """Begin the shot with the cloth as it is modelled"""

    bl_idname, bl_label = "flotsam.clear_start_pose", "Clear Start Pose"

    def run(self, context: Context) -> None:
        cloth = active_owner(context, "CLOTH").flotsam.cloth
        previous, cloth.start_pose = cloth.start_pose, None
        delete_unused([previous] if previous else [])


CLASSES = (FLOTSAM_OT_set_start_pose, FLOTSAM_OT_clear_start_pose)
