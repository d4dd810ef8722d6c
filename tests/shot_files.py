"""Saves small shots, and runs the command line on them."""

import json
import subprocess
import sys
import time

import bpy
import psutil
from flotsam.batch import cli
from flotsam.sample_blends.scenes import kit
from observe import hang, played, sheet

LAST = 12
COMMAND = [sys.executable, "-P", "-c", "import sys; from flotsam.batch.cli import main; sys.exit(main())"]

# Runs inside a shot. At frame 8 it does what the file `trap` beside the shot says, once.
_TRAP = """
import os, pathlib, time, bpy

def spring(scene, *_):
    trap = pathlib.Path(bpy.data.filepath).with_name("trap")
    if scene.frame_current == 8 and trap.exists():
        order = trap.read_text()
        trap.write_text(str(os.getpid()))
        trap.replace(trap.with_name("caught"))
        os.kill(os.getpid(), 9) if order == "crash" else time.sleep(300)

bpy.app.handlers.frame_change_post.append(spring)
"""


def stage_sheet(name="Sheet"):
    """A hanging sheet that a moving ball brushes."""
    kit.timeline(LAST)
    ball = kit.make("collider", kit.ball("Ball", 0.2, detail=1))
    kit.keyframes(ball, "location", {1: (0, -0.5, 1.2), LAST: (0, 0.5, 1.4)})
    return hang(sheet(name))


def save(path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, **options)
    return path


def save_with_trap(path, order):
    """A shot that, given --allow-scripts, will "crash" or "hang" at frame 8."""
    script = bpy.data.texts.new("trap.py")
    script.write(_TRAP)
    script.use_module = True
    save(path)
    bpy.data.texts.remove(script)
    path.with_name("trap").write_text(order)
    return path


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def caught_blender(shot):
    """Waits until the shot's trap has sprung, and returns the process in it."""
    wait_until(shot.with_name("caught").exists)
    return psutil.Process(int(shot.with_name("caught").read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def run(folder, *arguments):
    """Returns the exit status and the report's shots."""
    report = folder / "report.json"
    return cli.main([*map(str, arguments), "--report", str(report)]), reported(report)


def start(*arguments, **options):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **options)


def reported(report):
    return json.loads(report.read_text())["shots"]


def baked_motion(path, name="Sheet"):
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    obj = bpy.data.objects[name]
    assert obj.data.shape_keys or any(modifier.type == "MESH_CACHE" for modifier in obj.modifiers)
    return played(obj, range(1, bpy.context.scene.frame_end + 1))


def motion_baked_here(obj):
    bpy.ops.flotsam.bake()
    return played(obj, range(1, LAST + 1))


def visible_and_drafts(folder):
    """All that is in the folder, but for receipts and checkpoints."""
    return sorted(each.name for each in folder.iterdir() if each.name != ".flotsam")
