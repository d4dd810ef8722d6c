import os
import subprocess
import sys

import bpy
import numpy as np
import pytest
from flotsam.addon.ui import command
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.figure import doll
from observe import hang, sheet, shown
from PIL import Image
from shot_files import (
    COMMAND,
    LAST,
    baked_motion,
    caught_blender,
    has_ended,
    motion_baked_here,
    run,
    save,
    save_with_trap,
    stage_sheet,
    start,
    visible_and_drafts,
    wait_until,
)

pytestmark = pytest.mark.processes


def test_a_bake_has_the_same_bits_as_one_in_the_panel_whatever_the_names(tmp_path, capsys):
    name = "旗 \"a\" 'b' [0]\\"
    cloth = stage_sheet(name)
    shot, output = save(tmp_path / "镜头 it's $(1).blend"), tmp_path / "输出 '*'" / "out (2).blend"
    before = shot.read_bytes()
    options = ["--object", name, "--set", f"{name}:body.friction=0.1", "--contact-sheet", "--export", "abc"]
    status, [report] = run(tmp_path, "bake", shot, "-o", output, *options)

    assert (status, report["outcome"], report["objects"], report["frames"]) == (0, "baked", [name], [1, LAST])
    assert report["seconds"]["total"] > report["seconds"]["simulating"] > 0
    assert str(output) in capsys.readouterr().out
    assert shot.read_bytes() == before
    assert visible_and_drafts(output.parent) == ["out (2).abc", "out (2).blend", "out (2).png"]
    tiles = np.array(Image.open(output.with_suffix(".png")), float)
    assert np.abs(tiles[:200, :400] - tiles[-225:-25, -400:]).max() > 30  # the first frame is not the last
    cloth.flotsam.body.friction = 0.1
    assert np.array_equal(motion_baked_here(cloth), baked_motion(output, name))


def test_a_scene_some_objects_and_a_range_can_be_chosen(tmp_path, scene):
    first = bpy.context.window.scene = bpy.data.scenes.new("Empty")
    bpy.context.window.scene = scene
    stage_sheet()
    hang(sheet("Other", at=(3, 0, 2)))
    bpy.context.window.scene = first
    shot = save(tmp_path / "shot.blend")

    status, [report] = run(tmp_path, "check", shot)
    assert status == 1 and 'Try --scene "Scene"' in report["error"]
    choices = ["--scene", "Scene", "--object", "Other", "--frames", "3:6"]
    assert command.execute(["bake", str(shot), "-o", str(tmp_path / "out.blend"), *choices]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    baked = bpy.data.scenes["Scene"]
    assert bpy.context.scene.name == "Empty"
    assert (baked.frame_start, baked.frame_end, baked.flotsam.start_frame) == (3, 6, 1)
    assert bpy.data.objects["Sheet"].data.shape_keys is None
    assert len(bpy.data.objects["Other"].data.shape_keys.key_blocks) == 1 + 6


def test_a_soft_body_and_a_ragdoll_bake_with_a_setting_and_a_sheet(tmp_path):
    kit.timeline(LAST)
    kit.make("soft", kit.box("Jelly", 0.5, (3, 0, 1)), cells=8)
    rig, body = doll()
    kit.select(rig)
    bpy.ops.flotsam.make_ragdoll(release_frame=1)
    names, skin, output = {"Jelly", rig.name}, body.name, tmp_path / "out.blend"
    options = ["--set", "Jelly:soft.stiffness=2e4", "--contact-sheet"]
    status, [report] = run(tmp_path, "bake", save(tmp_path / "shot.blend"), "-o", output, *options)
    assert (status, report["outcome"], set(report["objects"])) == (0, "baked", names)
    bpy.ops.wm.open_mainfile(filepath=str(output))
    assert bpy.data.objects["Jelly"].flotsam.soft.stiffness == 2e4
    for obj in (bpy.data.objects[name] for name in ("Jelly", skin)):
        assert shown(obj, LAST)[:, 2].mean() < shown(obj, 1)[:, 2].mean() - 0.1


def test_each_varied_value_gets_its_own_bake(tmp_path):
    stage_sheet()
    varied = ["--vary", "scene.gravity=(0,0,-1),(0,0,-9)", "--jobs", 2]
    status, reports = run(tmp_path, "bake", save(tmp_path / "shot.blend"), "-o", tmp_path / "out", *varied)
    assert status == 0
    weak, strong = (baked_motion(report["output"])[5, :, 2].min() for report in reports)
    assert strong < weak - 0.1


def test_check_finds_problems_and_writes_nothing(tmp_path, capsys):
    shots = tmp_path / "shots"
    save(shots / "a empty.blend")
    cloth = stage_sheet()
    good = save(shots / "b good.blend")
    (shots / "c cut.blend").write_bytes(good.read_bytes()[: good.stat().st_size // 2])
    kit.timeline(90_000)
    save(shots / "d long.blend")
    kit.timeline(LAST)
    cloth.flotsam.cloth.pin_group = "Gone"
    save(shots / "e pins.blend")

    status, (empty, good, cut, long, pins) = run(tmp_path, "check", shots, "--jobs", 2)
    assert status == 1 and len(list(shots.iterdir())) == 5
    assert good["outcome"] == "checked" and good["estimated_bytes"] >= 49 * 12 * LAST
    assert "simulating" not in good["seconds"]
    assert "nothing to simulate" in empty["error"]
    assert "cut short" in cut["error"]
    assert "--storage pc2" in long["error"]
    assert "Gone" in pins["error"]
    complaints = capsys.readouterr().err
    assert "c cut.blend: failed" in complaints and "Traceback" not in complaints


def test_a_rerun_skips_only_what_is_unchanged(tmp_path):
    cloth, output = stage_sheet(), tmp_path / "out.blend"
    shot = save(tmp_path / "shot.blend")

    def outcome(*more):
        return run(tmp_path, "bake", shot, "-o", output, *more)[1][0]["outcome"]

    assert [outcome(), outcome(), outcome("--force")] == ["baked", "skipped", "baked"]
    assert not output.with_suffix(".blend1").exists()
    shot.touch()
    assert outcome("--jobs", 2) == "skipped"
    cloth.location.z += 1
    save(shot)
    assert [outcome(), outcome("--frames", "1:3")] == ["baked", "baked"]
    output.write_text("an artist's lighting")
    assert outcome("--frames", "1:3") == "baked"
    assert output.with_suffix(".blend1").read_text() == "an artist's lighting"


def test_in_place_keeps_a_backup_and_is_done_once_even_if_saved_in_edit_mode(tmp_path):
    stage_sheet()
    bpy.ops.object.mode_set(mode="EDIT")
    shot = save(tmp_path / "shot.blend")
    before = shot.read_bytes()
    assert [run(tmp_path, "bake", shot, "--in-place")[1][0]["outcome"] for _ in range(2)] == ["baked", "skipped"]
    assert shot.with_suffix(".blend1").read_bytes() == before
    assert baked_motion(shot)[-1, :, 2].min() < 1.9


def test_a_crash_fails_alone(tmp_path):
    stage_sheet()
    shots = save_with_trap(tmp_path / "bad" / "bad.blend", "crash"), save(tmp_path / "good.blend")
    status, (bad, good) = run(tmp_path, "bake", *shots, "-o", tmp_path / "out", "--jobs", 2, "--allow-scripts")
    assert (status, good["outcome"]) == (1, "baked") and "crashed" in bad["error"]
    assert visible_and_drafts(tmp_path / "out") == ["good.blend"]


def test_a_second_command_leaves_an_output_to_the_first_unless_that_was_killed(tmp_path):
    stage_sheet()
    shot, output = save_with_trap(tmp_path / "shot.blend", "hang"), tmp_path / "out" / "shot.blend"
    call = ["bake", shot, "-o", output, "--allow-scripts"]
    with start(*call, "--checkpoint-every", "0.001") as first:
        try:
            blender = caught_blender(shot)
            before = {file: file.stat().st_mtime_ns for file in output.parent.rglob("*")}
            status, [report] = run(tmp_path, *call, "--force")
            assert status == 1 and "Another command" in report["error"]
            assert {file: file.stat().st_mtime_ns for file in output.parent.rglob("*")} == before
        finally:
            first.kill()
    wait_until(lambda: has_ended(blender), 30)
    status, [report] = run(tmp_path, *call)
    assert status == 0 and report["resumed_from"]


def test_a_shot_is_ended_at_its_time_limit(tmp_path):
    stage_sheet()
    shot = save_with_trap(tmp_path / "shot.blend", "hang")
    status, [report] = run(tmp_path, "bake", shot, "-o", tmp_path / "out", "--time-limit", "2s", "--allow-scripts")
    assert status == 1 and "time limit" in report["error"]
    assert visible_and_drafts(tmp_path / "out") == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_stopping_the_command_ends_blender_too(tmp_path):
    stage_sheet()
    shot = save_with_trap(tmp_path / "shot.blend", "hang")
    with start("bake", shot, "-o", tmp_path / "out", "--allow-scripts", stderr=subprocess.PIPE) as baking:
        blender = caught_blender(shot)
        baking.terminate()
        assert b"Traceback" not in baking.communicate(timeout=60)[1]
    assert baking.returncode == 130
    wait_until(lambda: has_ended(blender), 30)
    assert visible_and_drafts(tmp_path / "out") == []


def test_a_program_that_is_no_blender_with_flotsam_is_named_as_such(tmp_path):
    stage_sheet()
    status, [report] = run(tmp_path, "check", save(tmp_path / "shot.blend"), "--blender", sys.executable)
    assert status == 1 and "Is the extension enabled" in report["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="takes OpenGL away by Linux's means")
def test_a_bake_outlives_a_contact_sheet_that_cannot_be_drawn(tmp_path):
    stage_sheet()
    output = tmp_path / "out" / "shot.blend"
    no_driver = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": str(tmp_path / "none.json"), "VK_DRIVER_FILES": ""}
    call = [*COMMAND, "bake", save(tmp_path / "shot.blend"), "-o", output, "--contact-sheet"]
    done = subprocess.run(call, env=no_driver, capture_output=True, text=True)
    assert done.returncode == 0 and "no contact sheet" in done.stderr
    assert visible_and_drafts(output.parent) == ["shot.blend"]
    assert baked_motion(output)[-1, :, 2].min() < 1.9
