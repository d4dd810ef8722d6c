"""The tables that the joints' kernels work on."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...compute.block_ldl import BlockMatrix

Record: TypeAlias = Any  # one row of a table

_VECTOR, _MATRIX = ("f8", 3), ("f8", (3, 3))

# What a joint's three linear coordinates are: translations along the first's axes; or the distance, and two ways across
# it.
TRANSLATION, DISTANCE = range(2)
# And its three angular ones: nothing, with the first's axes for damping; swing about X and Y, and twist about Z; or the
# angle between the two Z axes, the way round it, and twist.
UNMEASURED, SWING_TWIST, CONE = range(3)
# Where a row's speed lies: at the lower limit, below the motor's, at it, above it, or at the upper limit.
AT_LOWER, TOO_SLOW, DRIVEN, TOO_FAST, AT_UPPER = range(5)

JOINT = np.dtype(
    [
        ("number", "i8"),  # in the setup
        ("members", "i8", 2),
        ("node", "i8"),  # in the matrix
        ("blocks", "i8", 2),  # that couple it to its members, if they are dynamic
        ("rows", "i8"),
        ("linear", "i8"),
        ("angular", "i8"),
        ("is_rope", "i8"),
        ("points", "f8", (2, 3)),  # on both ends, in the rest frame
        ("frame", "f8", (1, 4)),  # its orientation there
        ("break_force", "f8"),  # infinite if it never breaks
        ("break_torque", "f8"),
        ("compliance", "f8"),  # of a rigid row, over its inverse effective mass
        ("arms", "f8", (2, 3)),  # in this substep, from the members' centres to where its force acts
        ("distance", "f8"),
        ("load", *_VECTOR),  # the force that the dampers must match
    ]
)

# All that a joint carries from step to step.
STATE = np.dtype(
    [
        ("twist", "f8"),  # rad, counting whole turns
        ("length", "f8"),  # m: a spring's at rest, or a rope's
        ("force", *_VECTOR),  # on the second, in the last substep
        ("torque", *_VECTOR),
        ("modes", "i8", 6),  # of its rows
        ("is_broken", "i8"),
        ("is_driving", "i8"),  # its motor moves it
        ("break_energy", "f8"),  # J
    ]
)

# One coordinate that is not simply free.
ROW = np.dtype(
    [
        ("coordinate", "i8"),  # 0 to 2 are linear, and 3 to 5 angular
        ("lower", "f8"),
        ("upper", "f8"),
        ("stiffness", "f8"),
        ("damping", "f8"),
        ("has_motor", "i8"),
        ("target", "f8"),  # the spring's rest value
        ("target_speed", "f8"),  # the speed at which the damper is at rest
        # In this substep
        ("value", "f8"),
        ("axis", *_VECTOR),  # the speed is axis · (v₂ − v₁) + levers[1] · ω₂ − levers[0] · ω₁
        ("levers", "f8", (2, 3)),
        ("inverse_mass", "f8"),  # effective, of its two members alone
        ("least_speed", "f8"),  # the speeds that reach the limits in this substep
        ("most_speed", "f8"),
        ("wanted", "f8"),  # the motor's speed
        ("most_impulse", "f8"),  # the bounds on the motor's impulse
        ("least_impulse", "f8"),
        ("preload", "f8"),  # spring and damper give the impulse preload − resistance x speed
        ("resistance", "f8"),
    ]
)

# A dynamic body, or else whatever holds one end of one joint.
MEMBER = np.dtype(
    [
        ("body", "i8"),  # or -1
        ("triangle", "i8"),  # of a collider, or -1
        ("node", "i8"),  # -1 unless it is dynamic
        ("row", "i8"),  # its first in `Work.motion`
        ("rest_centre", *_VECTOR),
        ("first_centre", *_VECTOR),  # as the step began
        ("centre", *_VECTOR),
        ("orientations", "f8", (3, 4)),  # orientations: FIRST, SINCE then, and NOW
        ("delta_rotation", *_VECTOR),  # the solver body's delta rotation that NOW includes
        ("velocity", *_VECTOR),
        ("spin", *_VECTOR),
        ("first_spin", *_VECTOR),  # as the substep began
        ("centred_spin", *_VECTOR),  # the one that its gyroscopic torque has been centred for
        ("mean_spin", *_VECTOR),  # of the last few substeps
        ("mass", "f8"),
        ("tensors", "f8", (4, 3, 3)),  # world space: see below
        ("stiffness_ratio", "f8"),  # the h² tr(I⁻¹ K) that its DAMPER was made for
    ]
)
FIRST, SINCE, NOW = range(3)
INERTIA, INVERSE_INERTIA, STIFFNESS, DAMPER = range(4)

MECHANISM = np.dtype(
    [
        *((name, "i8") for name in ("first_joint", "end_joint", "first_node", "end_node")),
        ("first_member", "i8"),  # the dynamic ones come first
        ("end_dynamic", "i8"),
        ("end_member", "i8"),
        ("next", "i8"),  # the next of its island, or -1
        # In this substep: see `frame`
        ("is_damped", "i8"),  # if not, the rest is out of date
        ("pivot", *_VECTOR),
        ("spin", *_VECTOR),
        ("response", "f8", (1, 3, 3)),  # its change of spin for the dampers' reaction
    ]
)


class Joints(NamedTuple):
    mechanisms: np.ndarray  # MECHANISM
    members: np.ndarray  # MEMBER
    joints: np.ndarray  # JOINT: those that hold, and have a dynamic end
    rows: np.ndarray  # (joints, 6) ROW
    matrix: BlockMatrix
    impulses: np.ndarray  # (nodes, 6): of a joint's rows, or of a member's damper
    memory: np.ndarray  # (nodes, 6, 2): of the conjugate gradients
    first_mechanism: np.ndarray  # (b,) int64, by the root of an island
    # By the joints' numbers, or by body. A step may be solved again, so it writes to a trial, which is then kept.
    kept: np.ndarray  # STATE
    trial: np.ndarray
    mean_spins: np.ndarray  # (2, b, 3): kept and trial
    motors: np.ndarray  # (all joints, 2): speed and strength
