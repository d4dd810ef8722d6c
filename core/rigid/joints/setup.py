"""What describes a joint to the solver.

A joint has a frame on each of its two ends. At time zero both are at `position` and `orientation`, and all that it
measures is `second` against `first` from that pose: right-handed, in m and N along an axis or in rad and N m about it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

KINDS = ("FIXED", "BALL", "HINGE", "SLIDER", "SPRING", "ROPE", "GENERIC")
MOST_SURPLUS_JOINTS = 2000  # more than bodies, in one mechanism: each closes a loop


@dataclass(frozen=True)
class End:
    """A piece or a collider. With neither, it is the world."""

    piece: int = -1  # its number. The joint follows it into whatever body it becomes part of
    collider: int = 0  # its uid. The joint follows the triangle that is nearest at time zero


@dataclass(frozen=True)
class Axis:
    """One of a GENERIC joint's six freedoms. It is locked by default, and free between infinite limits."""

    lower: float = 0.0
    upper: float = 0.0
    stiffness: float = 0.0  # N/m or N m/rad, towards the start pose
    damping: float = 0.0  # N s/m or N m s/rad
    use_motor: bool = False  # driven by the joint's `motor_speed` and `motor_strength`


FREE_AXIS = Axis(-math.inf, math.inf)


@dataclass(frozen=True)
class Joint:
    """What the limits, the spring and the motor act on depends on the kind:

    FIXED    nothing
    BALL     limits: Z stays in a cone of half-angle `swing`, and twists between `lower` and `upper`
    HINGE    the angle about Z, which counts whole turns
    SLIDER   the travel along Z
    SPRING   the change of the distance from `position` on `first` to `far_end` on `second`
    ROPE     it is never longer than at time zero plus `slack`. Its motor is a winch that pays out at `motor_speed`
    GENERIC  see `axes`
    """

    name: str = field(compare=False)
    kind: str = "FIXED"
    first: End = End()
    second: End = End()
    position: tuple[float, ...] = (0.0, 0.0, 0.0)  # m, world space
    orientation: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)  # w, x, y, z; its Z is the axis
    far_end: tuple[float, ...] | None = None  # m, world space; by default the centre of mass of `second`
    use_limits: bool = False
    lower: float = 0.0
    upper: float = 0.0
    swing: float = math.pi / 4  # rad
    use_motor: bool = False
    motor_speed: float = 0.0  # unless `RigidInputs.motors` gives another
    motor_strength: float = 0.0  # the most force or torque that it uses. At speed 0 it is a brake, or friction
    stiffness: float = 0.0  # of a SPRING, HINGE or SLIDER: N/m or N m/rad, towards the start pose
    damping: float = 0.0  # N s/m or N m s/rad; a BALL has it too
    slack: float = 0.0  # m
    axes: tuple[Axis, ...] = (Axis(),) * 6  # along X, Y and Z, then about them
    break_force: float = 0.0  # N; 0 never breaks
    break_torque: float = 0.0  # N m, about the joint; 0 never breaks
    # With one, a GENERIC joint's springs turn it towards `RigidInputs.muscles`. FOLLOWING: its limits go along.
    # LIMITED: they stay, but always let it reach that target.
    muscle: str = ""
    collide: bool = False  # whether the two objects meet each other while it holds
    uid: int = 0  # of its object
