"""All extensions share one folder of libraries, so another can replace the numba that Flotsam brought."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.processes

PLAY = """
import bpy, flotsam, os, sys
from flotsam.addon import compiler
exec(sys.argv[1])
flotsam.register()
bpy.ops.flotsam.make_rigid()
assert compiler.is_ready(["RIGID"])
bpy.context.scene.frame_set(2)
for name in sys.argv[2:]:
    try:
        getattr(bpy.ops.flotsam, name)()
    except RuntimeError as error:
        print("Refused:", error, file=sys.stderr)
    bpy.ops.mesh.primitive_cube_add()
os._exit(0)
"""


@pytest.mark.parametrize(
    ("harm", "cause", "operators"),
    [
        ("import numba; numba.__version__ = '0.99.0'", "holds 0.99.0", ["bake", "fracture"]),
        ("import numpy; numpy.__version__ = '1.0.0'", "does not load (Numba needs NumPy", ["bake"]),
    ],
    ids=["newer", "for another numpy"],
)
def test_a_numba_that_cannot_be_used_is_named(harm, cause, operators):
    said = subprocess.run([sys.executable, "-P", "-c", PLAY, harm, *operators], capture_output=True, text=True).stderr
    assert "Traceback" not in said
    complaints = [line for line in said.splitlines() if line.startswith(("Flotsam:", "Refused:"))]
    assert len(complaints) == 1 + len(operators)
    assert all(cause in line and "disable that extension" in line for line in complaints)
