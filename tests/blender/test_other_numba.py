"""All extensions share one folder of libraries, so another can replace the numba that Flotsam brought."""

import subprocess
import sys
from pathlib import Path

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

USE_CHUNKS = """
import bpy, flotsam, numpy, os, sys
from flotsam.addon.ui import fracture_operators, fracture_overlay
numpy.__version__ = "1.0.0"
flotsam.register()
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
for obj in bpy.context.view_layer.objects:
    obj.select_set(obj.name == "Wall")
bpy.data.objects["Wall"].flotsam.fracture.show_bonds = True
bpy.context.scene.frame_current = 1
fracture_overlay.shapes(bpy.context)
for name in ("refine_at_impacts", "unpack", "texture_inside"):
    try:
        getattr(bpy.ops.flotsam, name)()
    except RuntimeError as error:
        print("Refused:", error, file=sys.stderr)
try:
    list(fracture_operators._loading(is_interactive=True))
except flotsam.core.errors.FlotsamError as error:
    print("Refused:", error, file=sys.stderr)
os._exit(0)
"""


@pytest.mark.parametrize(
    ("harm", "cause", "operators"),
    [
        ("import numba; numba.__version__ = '0.99.0'", "holds 0.99.0", ["bake", "fracture"]),
        ("import numpy; numpy.__version__ = '1.0.0'", "does not load (Numba needs NumPy", ["bake", "fracture"]),
    ],
    ids=["newer", "for another numpy"],
)
def test_a_numba_that_cannot_be_used_is_named(harm, cause, operators):
    said = subprocess.run([sys.executable, "-P", "-c", PLAY, harm, *operators], capture_output=True, text=True).stderr
    assert "Traceback" not in said
    complaints = [line for line in said.splitlines() if line.startswith(("Flotsam:", "Refused:"))]
    assert len(complaints) == 1 + len(operators)
    assert all(cause in line and "disable that extension" in line for line in complaints)


def test_all_that_works_on_chunks_names_it_too():
    walls = Path(__file__).parents[1] / "formats" / "chunks_2" / "walls.blend"
    said = subprocess.run([sys.executable, "-P", "-c", USE_CHUNKS, walls], capture_output=True, text=True).stderr
    assert "Traceback" not in said
    assert ["does not load" in line for line in said.splitlines() if line.startswith("Refused:")] == [True] * 4
