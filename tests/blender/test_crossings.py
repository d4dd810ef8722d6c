"""The count of crossings, its selection, and the samples that must have none."""

import bpy
import numpy as np
import pytest
from flotsam.addon.read.crossings import find_crossings
from flotsam.sample_blends.scenes import kit, wrung_towel
from mathutils.bvhtree import BVHTree
from observe import shown


def speared_sheet():
    kit.make("collider", kit.ball("Ball", 0.2, (0, 0, -0.1)))
    return kit.make("cloth", kit.grid("Sheet", 21, 1.0))


def counted(cloth):
    return find_crossings(cloth, bpy.context.evaluated_depsgraph_get())


@pytest.mark.parametrize("subdivided", [False, True])
def test_the_button_selects_the_ring_where_a_ball_pierces_a_sheet(subdivided):
    sheet = speared_sheet()
    if subdivided:
        sheet.modifiers.new("Subdivision", "SUBSURF")
    assert counted(sheet).within == 0 < counted(sheet).with_others
    assert bpy.ops.flotsam.select_crossings() == {"FINISHED"}
    assert sheet.mode == "EDIT"
    bpy.ops.object.mode_set(mode="OBJECT")
    radii = np.array([vertex.co.length for vertex in sheet.data.vertices if vertex.select])
    assert len(radii) > 15
    assert np.abs(radii - 0.173).max() < 0.075


def test_playing_undoes_the_crossing_and_then_there_is_nothing_to_select(scene):
    sheet = speared_sheet()
    scene.frame_set(20)
    assert counted(sheet).with_others == 0
    assert bpy.ops.flotsam.count_crossings() == bpy.ops.flotsam.select_crossings() == {"FINISHED"}
    assert sheet.mode == "OBJECT"


def test_only_cloth_has_crossings():
    kit.select(kit.box("Box", 1.0))
    with pytest.raises(RuntimeError, match='"Box" does not have the role Cloth'):
        bpy.ops.flotsam.select_crossings()


def test_the_wrung_towel_is_crossed_in_no_frame(scene):
    """Judged by Blender's own test for overlap."""
    wrung_towel.build()
    towel = bpy.data.objects["Towel"]
    towel.modifiers.remove(towel.modifiers["Subdivision"])
    triangles = np.array([triangle.vertices for triangle in towel.data.loop_triangles])
    waists = []
    for frame in range(1, scene.frame_end + 1):
        points = shown(towel, frame)
        tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
        pairs = triangles[np.array(tree.overlap(tree), int).reshape(-1, 2)]
        assert (pairs[:, 0, :, None] == pairs[:, 1, None, :]).any(axis=(1, 2)).all(), f"frame {frame}"
        waists.append(np.ptp(points[np.abs(points[:, 0]) < 0.02, 1:], axis=0).max())
    assert min(waists) < 0.12
    assert waists[-1] > 0.35
