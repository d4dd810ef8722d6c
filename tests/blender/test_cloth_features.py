"""Cloth's settings, as an artist reaches them."""

from dataclasses import fields

import bpy
import numpy as np
import pytest
from flotsam.core.cloth.settings import MATERIALS, ClothSettings
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.sewing import stitch
from observe import hang, inventory, played, reopened_without_flotsam, sheet, shown


def tearing_banner(**settings):
    """Its two ends are drawn apart by a shape key."""
    kit.timeline(20)
    banner = kit.grid("Banner", (9, 5), (1.0, 0.5), (0, 0, 2))
    ends = kit.group(banner, "Ends", lambda x: np.abs(x[:, 0]) > 0.499)
    banner.shape_key_add(name="Basis")
    wide = banner.shape_key_add(name="Wide")
    wide.data.foreach_set("co", (kit.points(banner) * (1.8, 1, 1)).ravel())
    kit.keyframes(wide, "value", {1: 0.0, 20: 1.0}, linear=True)
    return hang(banner, pin_group=ends, **{"tearing": "ANYWHERE", "tear_strain": 0.2, **settings})


def corners(obj, frame):
    points = shown(obj, frame)
    return points[[loop.vertex_index for loop in obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.loops]]


def test_every_setting_of_the_solver_is_on_the_object(scene):
    settings = hang().flotsam
    assert all(
        hasattr(settings.cloth, each.name) or hasattr(settings.body, each.name) for each in fields(ClothSettings)
    )


def test_presets_set_the_material_and_cotton_is_the_default(scene):
    cloth = hang().flotsam.cloth
    assert cloth.bending_length == pytest.approx(MATERIALS["COTTON"].bending_length)
    bpy.ops.flotsam.cloth_preset(preset="DENIM")
    assert cloth.area_density == pytest.approx(MATERIALS["DENIM"].area_density)


def test_a_keyed_pin_strength_lets_go(scene):
    obj = hang()
    kit.keyframes(obj.flotsam.cloth, "pin_strength", {6: 1.0, 7: 0.0})
    held, dropped = played(obj, [6, 24])[..., 2].max(axis=1)
    assert held == pytest.approx(2, abs=1e-5) and dropped < 1.5


def test_a_stiffness_group_holds_a_sheet_out(scene):
    limp, stiff = (sheet(name, at=(x, 0, 2)) for name, x in (("Limp", 0), ("Stiff", 3)))
    for obj in (limp, stiff):
        hang(obj, pin_group=kit.group(obj, "Clamp", lambda x: x[:, 1] > 0.3), bending_length=0.05, stiffening=20)
    stiff.flotsam.cloth.stiffness_group = kit.group(stiff, "Starch", lambda x: x[:, 2] == 0)
    assert shown(limp, 24)[:, 2].min() < 1.4 < 1.8 < shown(stiff)[:, 2].min()


def test_loose_edges_sew_panels_together(scene):
    panels = stitch(kit.join(sheet(), sheet("Lower", at=(0, -1.3, 2))), np.c_[:7, 91:98])
    points = shown(hang(panels, pin_group=kit.group(panels, "Top", lambda x: x[:, 1] > 0.499)), 24)
    assert np.array_equal(points[:7], points[91:])


@pytest.mark.smoke
def test_a_tear_plays_as_it_bakes_and_shows_no_seam_before(scene, tmp_path):
    banner = tearing_banner()
    before, frames = inventory(), (1, 4, 12, 20)
    previewed = [corners(banner, frame) for frame in frames]
    assert len(shown(banner, 20)) > len(shown(banner, 4)) == 45
    assert np.linalg.norm(np.diff(previewed[-1].reshape(-1, 4, 3), axis=1), axis=2).max() < 0.14
    bpy.ops.flotsam.bake()
    with reopened_without_flotsam(tmp_path):
        banner = bpy.data.objects["Banner"]
        assert np.allclose([corners(banner, frame) for frame in frames], previewed, atol=1e-4)
        assert len(shown(banner, 20)) > len(shown(banner, 4)) == 45
    bpy.ops.flotsam.free_bake()
    assert [each.type for each in bpy.data.objects["Banner"].modifiers] == ["NODES"]
    assert inventory()["objects"] == before["objects"]


def test_a_bake_without_the_weld_keeps_one_topology(scene):
    banner = tearing_banner(hide_tears=False)
    bpy.ops.flotsam.bake()
    assert len(shown(banner, 1)) == len(shown(banner, 20)) > 45


def test_marked_edges_tear_and_having_none_is_an_error(scene):
    banner = tearing_banner(tearing="MARKED")
    with pytest.raises(RuntimeError, match="Mark Seam"):
        bpy.ops.flotsam.bake()
    points = kit.points(banner)
    for edge in banner.data.edges:
        edge.use_seam = bool(np.allclose(points[edge.vertices[:], 0], 0))
    banner.data.update()
    bpy.ops.flotsam.bake()
    assert len(shown(banner, 20)) == 50
