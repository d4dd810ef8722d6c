"""Installs the zip in a real Blender and uses it with the mouse and the keys. Run by `python dev.py window`.

Arguments, after `--`: the zip, a folder for screenshots and files, and optionally the names of the steps to run.
"""

import os
import sys
import traceback
from pathlib import Path

import bpy
from bpy import ops

sys.path.insert(0, str(Path(__file__).parent))
import interface
import roles
import workflow
from hands import in_viewport, pause, press, unhandled
from shot import CHOSEN, EXTENSION, ZIP, addon, snap

STEPS = (*workflow.STEPS, *roles.STEPS, *interface.STEPS)


def install():
    with in_viewport():
        ops.extensions.package_install_files(filepath=ZIP, repo="user_default", enable_on_install=True)
    yield from pause(1)
    assert EXTENSION in bpy.context.preferences.addons
    assert "numba" not in sys.modules


def everything():
    yield from pause(1)
    yield from press("ESC")  # the splash screen
    yield from install()
    failed = []
    for step in (step for step in STEPS if step.__name__ in CHOSEN or not CHOSEN):
        try:
            yield from step()
            assert not unhandled, "Blender printed an error"
        except Exception:
            traceback.print_exc()
            failed.append(step.__name__)
            yield from snap(f"failed-{step.__name__}")
        unhandled.clear()
        print(f"window: {step.__name__} {'FAILED' if step.__name__ in failed else 'passed'}", flush=True)
    addon("compiler").stop()
    return len(failed)


def tick():
    try:
        next(script)
    except StopIteration as end:
        os._exit(end.value)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.02


def note_unhandled(*error):
    unhandled.append(error)
    sys.__excepthook__(*error)


script, sys.excepthook = everything(), note_unhandled
bpy.context.preferences.view.show_tooltips, bpy.context.preferences.system.viewport_aa = False, "OFF"
bpy.app.timers.register(tick, persistent=True)
