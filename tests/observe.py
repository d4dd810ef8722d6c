"""Looks at a scene as Blender shows it, and sets the small scenes that several test files share."""

from contextlib import contextmanager

import bpy
import flotsam
import numpy as np
from flotsam.sample_blends.scenes import kit


def shown(obj, frame=None):
    """World positions of the evaluated vertices, at that frame or the current one."""
    if frame is not None:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(evaluated.matrix_world)
    return kit.points(evaluated) @ matrix[:3, :3].T + matrix[:3, 3]


def played(obj, frames):
    return np.array([shown(obj, frame) for frame in frames])


def inventory():
    """The names of the file's data, to show that nothing was lost or left behind."""
    kinds = ("objects", "meshes", "actions", "node_groups", "shape_keys", "collections", "materials")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


@contextmanager
def reopened_without_flotsam(folder):
    path = str(folder / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    flotsam.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=path)
        yield
    finally:
        flotsam.register()


def sheet(name="Sheet", count=7, at=(0, 0, 2)):
    """A level sheet of 1 m, not yet cloth, with its +Y edge in the vertex group "Pin"."""
    made = kit.grid(name, count, 1.0, at)
    kit.group(made, "Pin", lambda points: points[:, 1] > 0.499)
    return made


def hang(obj=None, **settings):
    return kit.make("cloth", obj or sheet(), **{"pin_group": "Pin", "self_collision": False, **settings})


def torn_sheet():
    """It tears off its pins within its 12 frames."""
    kit.timeline(12)
    return hang(tearing="ANYWHERE", tear_strain=0.01, stretch_stiffness=20, area_density=2)
