"""A crane slews, and the three-tonne ball on its chain breaks a brick wall."""

import math

import bpy

from . import kit

_REACH, _HEIGHT = 7.0, 9.0  # m, of the jib's tip
_LINKS, _PITCH, _BALL = 24, 0.28, 0.45


def build() -> None:
    kit.timeline(192)
    kit.ground(friction=0.8)
    yellow, steel = kit.material("Crane", "#e3a81c", 0.5), kit.material("Steel", "#3b3d42", 0.45, metallic=1.0)
    base = kit.make("collider", kit.paint(kit.cylinder("Base", 1.5, 0.8, (0, 0, 0.4)), steel))
    slope, length = math.atan2(_HEIGHT - 1.5, _REACH), math.hypot(_HEIGHT - 1.5, _REACH)
    boom = kit.box("Boom", (length, 0.35, 0.35), (_REACH / 2, 0, (_HEIGHT + 1.8) / 2), (0, -slope, 0))
    cabin = kit.box("Crane", (3.4, 2.0, 1.5), (-0.6, 0, 1.6))
    crane = kit.make("rigid", kit.join(kit.paint(cabin, yellow), kit.paint(boom, yellow)), density=1500)
    slewing = kit.joint("HINGE", base, crane, (0, 0, 0.8), use_motor=True, motor_strength=4e5)
    kit.keyframes(slewing.flotsam.joint, "motor_speed", {1: 0, 14: -0.2, 36: -0.2, 62: 0.42, 96: 0.42, 112: 0})

    above = crane
    for number in range(_LINKS):
        top, turn = _HEIGHT - _PITCH * number, (0, 0, number % 2 * math.pi / 2)
        link = kit.box("Link", (0.13, 0.035, 1.15 * _PITCH), (_REACH, 0, top - _PITCH / 2), turn)
        kit.make("rigid", kit.paint(link, steel), density=3000)
        kit.joint("BALL", above, link, (_REACH, 0, top), use_spring=True, damping=2)
        above = link
    end = _HEIGHT - _PITCH * _LINKS
    ball = kit.smooth(kit.paint(kit.ball("Ball", _BALL, (_REACH, 0, end - _BALL)), steel))
    kit.joint("BALL", above, kit.make("rigid", ball, density=7800), (_REACH, 0, end))

    wall = kit.box("Wall", (6, 0.24, 3.6), (6.9, 3.5, 1.8), (0, 0, 0.45))
    kit.configure(kit.paint(wall, kit.material("Brick", "#a5563a", 0.9, mottle=0.4)), "fracture", use_brick_size=True)
    wall.flotsam.fracture.brick_size = (0.4, 0.24, 0.18)
    kit.fracture(wall, levels=1, pattern="BRICKS", seed=2, pin_base=True)
    wall.flotsam.destruction.material = "BRICK"

    bpy.context.scene.flotsam.effects.use_debris = True
    kit.daylight((0.5, -0.6, 0.6))
    kit.camera((20, -11, 4.5), (4.5, 1.5, 4.4), lens=34)
