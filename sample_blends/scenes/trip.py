"""A figure with a ponytail runs along a jetty, trips over a plank, and falls into the pond as a ragdoll."""

import math

import bpy

from . import kit
from .kit.figure import doll
from .kit.waters import open_water

TRIP, STRIDE, SPEED = 30, 16, 3.6  # frames, frames and m/s


def build() -> None:
    kit.timeline(110)
    kit.daylight(sun_from=(0.6, -0.4, 0.6))
    open_water("Pond", (141, 141), (12, 12), depth=2.5)
    planks = kit.material("Planks", "#8a6a45", mottle=0.5)
    kit.make("collider", kit.paint(kit.box("Jetty", (1.4, 6, 0.1), (0, 3.6, 0.55)), planks))
    kit.make("collider", kit.paint(kit.box("Plank", (1.4, 0.12, 0.22), (0, 0.85, 0.71)), planks))

    rig, _ = doll()
    kit.keyframes(
        rig, "location", {frame: (0, 1.3 + SPEED * (TRIP - frame) / 24, 0.6) for frame in (1, 110)}, linear=True
    )
    for side, lead in (("L", 0.0), ("R", math.pi)):
        for name, middle, swing, lag in (
            (f"Thigh.{side}", -0.15, 0.6, 0),
            (f"Shin.{side}", 0.7, 0.6, 1.6),
            (f"Arm.{side} 0", 0, 0.6, math.pi),
        ):
            bone = rig.pose.bones[name]
            bone.rotation_mode = "XYZ"
            angles = {
                frame: middle + swing * math.sin(math.tau * frame / STRIDE + lead - lag) for frame in range(0, 112, 2)
            }
            kit.keyframes(bone, "rotation_euler", {frame: (angle, 0, 0) for frame, angle in angles.items()})
    kit.select(rig)
    bpy.ops.flotsam.make_bone_chain(root="Ponytail 0")
    bpy.ops.flotsam.make_ragdoll(release_frame=TRIP)
    kit.keyframes(rig.flotsam.bones, "strength", {TRIP: 0.3, TRIP + 16: 0})
    kit.camera((6, -1.5, 2.2), (0, 0.2, 0.8), lens=34)
