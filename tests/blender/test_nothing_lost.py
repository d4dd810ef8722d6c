"""What a batch bake does when the world around it goes wrong."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from flotsam.batch.outputs import Site
from flotsam.core.compute.threads import thread_count
from flotsam.sample_blends.scenes import kit
from shot_files import (
    COMMAND,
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
OFTEN = ["--allow-scripts", "--checkpoint-every", "0.000001"]


def test_a_killed_bake_resumes_with_the_same_bits_and_a_bad_checkpoint_is_not_used(tmp_path):
    cloth = stage_sheet()
    shot, output = save_with_trap(tmp_path / "shot.blend", "hang"), tmp_path / "out" / "shot.blend"
    unbroken = motion_baked_here(cloth)
    with start("bake", shot, "-o", output, *OFTEN) as baking:
        blender = caught_blender(shot)
        baking.kill()
    wait_until(lambda: has_ended(blender), 30)
    assert not output.exists()
    checkpoints = Site(output).checkpoints
    kept = shutil.copytree(checkpoints, tmp_path / "kept")

    def resumed_from(*more):
        status, [report] = run(tmp_path, "bake", shot, "-o", output, "--force", *OFTEN, *more)
        assert status == 0 and not checkpoints.exists()
        shutil.copytree(kept, checkpoints)
        return report["resumed_from"]

    assert resumed_from() in (6, 7)  # with a second thread, the trap is read while the frame before it is simulated
    assert np.array_equal(baked_motion(output), unbroken)
    assert visible_and_drafts(output.parent) == ["shot.blend"]

    frames = checkpoints / "frames.bin"
    frames.write_bytes(frames.read_bytes()[::-1])
    assert resumed_from() is None
    assert np.array_equal(baked_motion(output), unbroken)

    assert resumed_from("--set", "scene.gravity=0,0,-3") is None
    assert not np.array_equal(baked_motion(output)[:7], unbroken[:7])


def link_collider(library):
    """Gives the open shot a collider whose mesh is in the library."""
    library.parent.mkdir(parents=True)
    mesh = bpy.data.meshes.new_from_object(bpy.data.objects["Ball"])
    bpy.data.libraries.write(str(library), {mesh})
    name = mesh.name
    bpy.data.meshes.remove(mesh)
    with bpy.data.libraries.load(str(library), link=True) as (_, linked):
        linked.meshes = [name]
    bpy.data.objects["Ball"].data = linked.meshes[0]


def test_relative_paths_hold_from_the_output_and_the_library_is_watched(tmp_path):
    show = tmp_path / "show"
    library, texture = show / "assets" / "props.blend", show / "assets" / "weave.png"
    shot, output = show / "shots" / "shot.blend", show / "baked" / "deep" / "shot.blend"
    stage_sheet()
    link_collider(library)
    image = bpy.data.images.new("Weave", 2, 2)
    image.save(filepath=str(texture))
    bpy.data.images.load(str(texture)).use_fake_user = True
    shot.parent.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(shot))
    bpy.ops.file.make_paths_relative()
    save(shot)

    def bake(to=output):
        return run(tmp_path, "bake", shot, "-o", to, "--storage", "pc2")[1][0]

    assert [bake()["outcome"], bake()["outcome"]] == ["baked", "skipped"]
    assert "would replace" in bake(to=library)["error"]
    library.rename(tmp_path / "away")
    assert "props.blend is missing" in bake()["error"]
    (tmp_path / "away").rename(library)

    moved = show.rename(tmp_path / "moved")
    assert baked_motion(moved / output.relative_to(show))[-1, :, 2].min() < 1.9
    paths = [Path(os.path.normpath(path)) for path in bpy.utils.blend_paths(absolute=True)]
    assert {path.suffix for path in paths if path.is_file() and path.is_relative_to(moved)} == {
        ".blend",
        ".png",
        ".pc2",
    }
    assert visible_and_drafts(moved / "baked" / "deep") == ["flotsam_bakes", "shot.blend"]
    assert [path.name for path in (moved / "shots").iterdir() if path.suffix != ".blend1"] == ["shot.blend"]


def test_scripts_run_only_when_allowed_and_a_driver_that_needed_one_is_named(tmp_path):
    stage_sheet()
    script = bpy.data.texts.new("rig.py")
    script.write(f"import bpy; open({str(tmp_path / 'ran')!r}, 'w'); bpy.app.driver_namespace['lift'] = lambda: 0.5")
    script.use_module = True
    kit.make("collider", kit.box("Lift", 0.1)).driver_add("location", 2).driver.expression = "lift()"
    shot = save(tmp_path / "shot.blend")

    status, [report] = run(tmp_path, "bake", shot, "-o", tmp_path / "out.blend")
    assert status == 0 and not (tmp_path / "ran").exists()
    assert 'location of "Lift"' in report["warnings"][0] and "--allow-scripts" in report["warnings"][0]
    status, [report] = run(tmp_path, "check", shot, "--allow-scripts")
    assert (status, report["warnings"]) == (0, []) and (tmp_path / "ran").exists()


def on_own_disk(folder, mount_options, *arguments):
    """Bakes with a small disk at `folder` that only this command sees. Its last lines list what was left there."""
    folder.mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f'mount -t tmpfs -o {mount_options} tmpfs "$0"'
    if not shutil.which("unshare") or subprocess.run([*private, mount, folder], capture_output=True).returncode:
        pytest.skip("this machine does not let a process mount a disk of its own")
    script = f'{mount} && "$@"; status=$?; find "$0" -type f -not -path "*/.flotsam/*"; exit $status'
    call = [*private, script, folder, *COMMAND, "bake", "--quiet", *arguments, "-o", folder]
    return subprocess.run(call, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("mount_options", "more", "complaint"),
    [
        ("size=16k", [], "cannot be saved, with 0 MB free"),
        ("size=12k", OFTEN, "No space left"),
        ("ro", [], "Read-only file system"),
    ],
    ids=["full when saving", "full at a checkpoint", "read-only"],
)
def test_a_full_or_read_only_disk_gets_a_clear_error_and_no_half_file(tmp_path, mount_options, more, complaint):
    stage_sheet()
    done = on_own_disk(tmp_path / "disk", mount_options, save(tmp_path / "shot.blend", compress=True), *more)
    assert done.returncode == 1 and complaint in done.stderr and "Traceback" not in done.stderr
    assert done.stdout == ""


def test_the_workqueue_layer_and_another_thread_count_change_nothing(tmp_path, monkeypatch):
    cloth = stage_sheet()
    shot, here = save(tmp_path / "shot.blend"), motion_baked_here(cloth)
    with monkeypatch.context() as patch:
        patch.setenv("NUMBA_THREADING_LAYER", "workqueue")
        patch.setenv("NUMBA_NUM_THREADS", str(thread_count() + 1))
        assert run(tmp_path, "bake", shot, "-o", tmp_path / "out.blend", "--cache-memory", 1)[0] == 0
    assert np.array_equal(baked_motion(tmp_path / "out.blend"), here)


_COMPILE = """
import numpy as np
from flotsam.core.scene import colliders
from flotsam.core.scene.trajectory import Trajectory
corners = np.eye(3)
moving = colliders.Colliders([colliders.Collider("", corners, np.array([[0, 1, 2]]), moves=True)])
moving.advance([Trajectory.to(corners)], [Trajectory.to(corners + 1)], 1 / 24)
print(round(float(moving.mesh.tree.boxes.max())), sum(colliders._sweep.stats.cache_misses.values()))
"""


def test_two_processes_can_compile_at_once(tmp_path):
    def compiling():
        empty_cache = os.environ | {"FLOTSAM_KERNEL_CACHE": str(tmp_path)}
        return subprocess.Popen([sys.executable, "-P", "-c", _COMPILE], env=empty_cache, stdout=subprocess.PIPE)

    assert [child.communicate()[0].split()[0] for child in (compiling(), compiling())] == [b"2", b"2"]
    assert compiling().communicate()[0].split() == [b"2", b"0"]  # the third finds it all compiled
