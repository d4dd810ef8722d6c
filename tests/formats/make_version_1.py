"""How the fixtures of format version 1 were made, by Blender 4.2. Running it again would defeat their purpose."""

import json
import os
import sys
from pathlib import Path

import bpy
import flotsam
from flotsam.sample_blends.save import save_anonymously
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car

sys.path.insert(0, str(Path(__file__).parents[1]))
from formats.schema import stored_settings

FOLDER = Path(__file__).with_name("version_1")


def hung_sheet(name, x):
    sheet = kit.grid(name, 8, 1.0, (x, 0, 2))
    pins = kit.group(sheet, "Pins", lambda points: points[:, 1] > 0.49)
    return kit.make("cloth", sheet, pin_group=pins, solver="PBD", bending_length=0.03)


def build():
    kit.timeline(12)
    kit.make("collider", kit.grid("Ground", 2, 20), friction=0.7)

    baked = hung_sheet("Baked Sheet", -4)
    baked.modifiers.new("Subdivision", "SUBSURF")
    baked.modifiers.move(len(baked.modifiers) - 1, 0)
    kit.make("rigid", kit.box("Baked Crate", 0.5, (-4, 3, 2)))
    bpy.ops.flotsam.bake()

    hung_sheet("Sheet", -2)
    kit.make("rigid", kit.box("Crate", 0.5, (0, 0, 2)), density=700)
    kit.fracture(kit.box("Wall", (2, 0.3, 1.5), (3, 0, 0.75)), chunks=12, levels=2, seed=1)
    kit.add("anchor", (2.2, 0, 0)).scale = 0.4, 0.4, 0.4
    kit.add("impact", (3.4, -0.2, 1.1), frame=2, damage=5, push=3)
    car("Car", (7, 0, 0), throttle=1)
    kit.make("water", kit.grid("Pond", 16, 4, (0, 14, 0)), border="WALL", depth=1.5)
    kit.add("vortex", (0, 14, 0), radius=0.6, speed=1.5)
    kit.wind(3)


bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
flotsam.register()
build()
FOLDER.mkdir(exist_ok=True)
save_anonymously(FOLDER / "every_role.blend")
bpy.ops.flotsam.bake()
bpy.ops.flotsam.export_events(filepath=str(FOLDER / "events.json"))
lines = [f"{json.dumps(path)}: {json.dumps(kind)}" for path, kind in stored_settings().items()]
(FOLDER / "settings.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
os._exit(0)  # see tests/conftest.py
