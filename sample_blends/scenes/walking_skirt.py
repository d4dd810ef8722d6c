"""A skirt is sewn from two flat panels around a mannequin, who then walks."""

import math

import bpy
import numpy as np

from . import kit
from .kit.figure import mannequin, skeleton
from .kit.sewing import stitch

FRAMES, STRIDE, SPEED = 96, 28, 1.0  # STRIDE is in frames, SPEED in m/s
ACROSS, DOWN = 45, 33  # vertices of a panel


def build() -> None:
    kit.timeline(FRAMES)
    kit.ground(collider=False)
    rig = skeleton()
    kit.make("collider", mannequin(rig), friction=0.3)
    skirt = _panels()
    kit.parent(rig, skirt)
    kit.paint(skirt, kit.material("Teal", "#167c80", sheen=0.4))
    kit.paint(skirt, kit.material("Hem", "#f3ead3", sheen=0.4), lambda x: np.hypot(x[:, 0], x[:, 2] - 1.42) > 0.92)
    kit.make("cloth", kit.smooth(skirt, None), warm_up=1.0, fitting_time=0.5, friction=0.4)
    _walk(rig)
    kit.daylight()
    kit.parent(rig, kit.camera((1.9, -2.0, 1.15), (0, 0, 0.72)))


def _panels() -> bpy.types.Object:
    """Two sectors of a ring, before and behind the body, with loose edges between their sides."""

    def sector(points: np.ndarray) -> np.ndarray:
        radius, angle = 0.34 + (0.5 - points[:, 1]) * 0.64, points[:, 0] * 1.1
        return np.c_[radius * np.sin(angle), points[:, 2], 1.42 - radius * np.cos(angle)]

    front, back = (
        kit.reshape(kit.grid("Skirt", (ACROSS, DOWN), 1.0), lambda x, y=y: sector(x) * (-np.sign(y), 1, 1) + (0, y, 0))
        for y in (-0.15, 0.15)
    )
    skirt = kit.join(front, back)
    left = np.arange(DOWN) * ACROSS
    right, behind = left + ACROSS - 1, ACROSS * DOWN
    return stitch(skirt, np.r_[np.c_[left, right + behind], np.c_[right, left + behind]])


def _walk(rig: bpy.types.Object) -> None:
    frames = np.arange(1, FRAMES + 2, 2)
    eased = np.clip((frames - 1) / 16, 0, 1)
    phase = math.tau * frames / STRIDE

    def key(owner: object, name: str, axis: int, values: np.ndarray) -> None:
        kit.keyframes(owner, name, dict(zip(frames.tolist(), np.outer(values, np.eye(3)[axis]), strict=True)))

    key(rig, "location", 1, -np.cumsum(eased) * SPEED / 12)
    for bone in rig.pose.bones:
        bone.rotation_mode = "XYZ"
    key(rig.pose.bones["Pelvis"], "rotation_euler", 1, 0.1 * eased * np.sin(phase))
    for side, lag in (("L", 0), ("R", math.pi)):
        key(rig.pose.bones[f"Thigh.{side}"], "rotation_euler", 0, -eased * (0.08 + 0.36 * np.sin(phase + lag)))
        key(
            rig.pose.bones[f"Shin.{side}"],
            "rotation_euler",
            0,
            eased * 0.8 * np.maximum(0, np.cos(phase + lag + 0.5)) ** 2,
        )
