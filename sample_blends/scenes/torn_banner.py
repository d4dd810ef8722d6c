"""Two poles pull a banner apart until it tears."""

import math

import bpy
import numpy as np

from . import kit

WIDTH, HEIGHT, MIDDLE = 2.4, 1.0, 1.7


def build() -> None:
    kit.timeline(96)
    kit.ground(collider=False)
    banner = kit.grid("Banner", (61, 26), (WIDTH, HEIGHT), (0, 0, MIDDLE), (math.pi / 2, 0, 0))
    kit.reshape(banner, _notched)
    kit.paint(banner, kit.material("Crimson", "#a81f2d", sheen=0.3))
    kit.paint(banner, kit.material("Gold", "#e6b33c", sheen=0.3), lambda x: np.abs(np.abs(x[:, 1]) - 0.32) < 0.04)
    for side in (-1, 1):
        _hook_to_a_pole(banner, side)
    ends = kit.group(kit.smooth(banner, None), "Ends", lambda x: np.abs(x[:, 0]) > WIDTH / 2 - 1e-3)
    kit.make("cloth", banner, pin_group=ends, tearing="ANYWHERE", tear_strain=0.08)

    kit.wind(3.5, towards=(0.2, 1, 0), at=(0, -2, MIDDLE)).field.noise = 1.0
    kit.daylight()
    kit.camera((1.0, -4.6, 1.7), (0, 0, 1.45))


def _notched(points: np.ndarray) -> np.ndarray:
    """A nick in the top edge, for the tear to start from."""
    nick = np.maximum(0, 1 - np.abs(points[:, 0] + 0.2) / 0.08) * np.maximum(0, points[:, 1] / HEIGHT)
    return points - np.outer(nick, (0, 0.12, 0))


def _hook_to_a_pole(banner: bpy.types.Object, side: int) -> None:
    foot = (side * (WIDTH / 2 + 0.03), 0, 0)
    pole = kit.reshape(kit.cylinder("Pole", 0.03, 2.4, foot), lambda x: x + (0, 0, 1.2))
    kit.smooth(kit.paint(pole, kit.material("Wood", "#6b4426", roughness=0.5)))
    bpy.context.view_layer.update()
    hook = banner.modifiers.new("Hook", "HOOK")
    hook.object = pole
    hook.vertex_group = kit.group(banner, f"End {side:+}", lambda x: side * x[:, 0] > WIDTH / 2 - 1e-3)
    leans = {1: 0.0, 12: -0.05, 24: -0.04, 60: 0.14}
    kit.keyframes(pole, "rotation_euler", {frame: (0, side * lean, 0) for frame, lean in leans.items()})
