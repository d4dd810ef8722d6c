"""Makes the tables of the joints: each one's rows once, and the mechanisms whenever bodies split or joints break."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ...compute.block_ldl import BlockMatrix, analyse
from ...errors import FlotsamError
from ...geometry.runs import starts_of
from ...geometry.surface import components
from ..tuning import LOOP_COMPLIANCE, TREE_COMPLIANCE
from .records import CONE, DISTANCE, JOINT, MECHANISM, MEMBER, ROW, STATE, SWING_TWIST, TRANSLATION, UNMEASURED
from .setup import FREE_AXIS, MOST_SURPLUS_JOINTS, Axis, Joint

_LOCKED = (Axis(),) * 3


def describe(given: Sequence[Joint], centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their JOINT records, rows and first STATE. `centres` (joints, 3) are those of their second ends."""
    joints, rows, states = np.zeros(len(given), JOINT), np.zeros((len(given), 6), ROW), np.zeros(len(given), STATE)
    for number, (each, joint) in enumerate(zip(given, joints, strict=True)):
        is_tether, (axes, frame) = each.kind in ("SPRING", "ROPE"), _upright(_axes(each), each)
        far_end = centres[number] if each.far_end is None else each.far_end
        joint["points"], joint["frame"] = (each.position, far_end if is_tether else each.position), frame
        joint["number"], joint["is_rope"] = number, each.kind == "ROPE"
        joint["break_force"], joint["break_torque"] = each.break_force or math.inf, each.break_torque or math.inf
        is_measured = any(axis.stiffness or axis.lower > -math.inf or axis.upper < math.inf for axis in axes[3:])
        joint["linear"] = DISTANCE if is_tether else TRANSLATION
        joint["angular"] = UNMEASURED if not is_measured else CONE if each.kind == "BALL" else SWING_TWIST
        used = [k for k, axis in enumerate(axes) if axis != FREE_AXIS or (is_tether and k < 3)] or [0]
        joint["rows"] = len(used)
        for row, coordinate in zip(rows[number], used, strict=False):
            axis = axes[coordinate]
            row["coordinate"], row["has_motor"] = coordinate, axis.use_motor
            row["lower"], row["upper"] = min(axis.lower, 0.0), max(axis.upper, 0.0)  # the start pose is always allowed
            row["stiffness"], row["damping"] = axis.stiffness, axis.damping
        states["length"][number] = math.dist(*joint["points"]) + each.slack * (each.kind == "ROPE")
        if not np.isfinite([*joint["points"].ravel(), *frame, each.motor_speed, each.motor_strength]).all():
            raise FlotsamError(f'The joint "{each.name}" has a place or a setting that is not a number. Set it again.')
    return joints, rows, states


def _axes(joint: Joint) -> tuple[Axis, ...]:
    """The six freedoms of any kind."""
    limits = (joint.lower, joint.upper) if joint.use_limits else (-math.inf, math.inf)
    own = Axis(*limits, joint.stiffness, joint.damping, joint.use_motor)
    damped = Axis(-math.inf, math.inf, 0, joint.damping)
    cone = Axis(-math.inf, joint.swing if joint.use_limits else math.inf, 0, joint.damping)
    return {
        "FIXED": _LOCKED * 2,
        "BALL": (*_LOCKED, cone, damped, Axis(*limits, 0, joint.damping)),
        "HINGE": (*_LOCKED, *_LOCKED[:2], own),
        "SLIDER": (*_LOCKED[:2], own, *_LOCKED),
        "SPRING": (Axis(-math.inf, math.inf, joint.stiffness, joint.damping), *(FREE_AXIS,) * 5),
        "ROPE": (Axis(-math.inf, 0.0, use_motor=joint.use_motor), *(FREE_AXIS,) * 5),
        "GENERIC": joint.axes,
    }[joint.kind]


def _upright(axes: tuple[Axis, ...], joint: Joint) -> tuple[tuple[Axis, ...], np.ndarray]:
    """Renames the axes so that Z is the one that turns farthest, as only the twist can pass half a turn.

    Of two that are free, neither can be the twist without the other swinging all the way round.
    """
    spans = [axis.upper - axis.lower for axis in axes[3:]]
    if joint.kind != "GENERIC" or joint.muscle:
        return axes, np.array(joint.orientation) / np.linalg.norm(joint.orientation)
    twist = spans.index(min(spans)) if spans.count(math.inf) == 2 else 2 - spans[::-1].index(max(spans))
    order = np.roll(np.arange(3), 2 - twist)
    frame = Rotation.from_quat(joint.orientation, scalar_first=True).as_matrix()[:, order]
    return tuple(axes[k] for k in (*order, *order + 3)), Rotation.from_matrix(frame).as_quat(scalar_first=True)


def connect(
    joints: np.ndarray,
    bodies: np.ndarray,
    is_dynamic: np.ndarray,
    triangles: np.ndarray,
    masses: np.ndarray,
    names: Sequence[str],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, BlockMatrix]:
    """Takes the joints that act, and (joints, 2) for their ends. Returns MECHANISM, MEMBER and JOINT records.

    All is numbered in the order of the joints, so that no mechanism depends on another.
    """
    node_of: dict[int, int] = {}  # by body; the joints are the first nodes
    edges = [
        (joint, node_of.setdefault(int(bodies[joint, side]), len(joints) + len(node_of)))
        for joint, side in np.argwhere(is_dynamic).tolist()
    ]
    count, (first, second) = len(joints) + len(node_of), np.array(edges, np.int64).reshape(-1, 2).T
    part = components(count, first, second) if count else np.empty(0, np.int64)
    is_body = np.arange(count) >= len(joints)
    surplus = np.bincount(part[~is_body]) - np.bincount(part[is_body])
    if surplus.max(initial=0) > MOST_SURPLUS_JOINTS:
        raise FlotsamError(
            f'The joint "{names[joints["number"][part.tolist().index(surplus.argmax())]]}" is in a net of more than '
            f"{MOST_SURPLUS_JOINTS:,} closed loops. Use fewer joints, or make it cloth or a fractured object."
        )
    matrix, place = analyse([*joints["rows"].tolist(), *[6] * len(node_of)], edges, is_body.tolist(), part.tolist())

    # Members: the dynamic bodies, and then one for each other end.
    loose = np.argwhere(~is_dynamic)
    member_part = np.concatenate([part[is_body], part[loose[:, 0]]])
    members = np.zeros(len(member_part), MEMBER)
    members["body"] = [*node_of, *bodies[~is_dynamic]]
    members["node"] = [*place[is_body], *[-1] * len(loose)]
    members["triangle"] = [*[-1] * len(node_of), *triangles[~is_dynamic]]
    members["rest_centre"][len(node_of) :] = joints["points"][~is_dynamic]
    order = np.argsort(member_part, kind="stable")
    rank, joints = np.argsort(order), joints.copy()
    joints["node"] = place[: len(joints)]
    joints["members"][is_dynamic], joints["members"][~is_dynamic] = rank[second - len(joints)], rank[len(node_of) :]
    joints["blocks"][is_dynamic] = [matrix.block(place[joint], place[body]) for joint, body in edges]

    is_anchored = np.bincount(member_part) > np.bincount(part[is_body])
    whole_mass = np.bincount(part[is_body], masses[list(node_of)])[part[~is_body]]
    own_mass = 1 / (is_dynamic / masses[bodies].clip(1e-300)).sum(axis=1)
    has_loop = (surplus >= is_anchored)[part[~is_body]]
    joints["compliance"] = np.maximum(has_loop * LOOP_COMPLIANCE * own_mass / whole_mass, TREE_COMPLIANCE)

    mechanisms, columns = np.zeros(len(surplus), MECHANISM), dict[str, np.ndarray]()
    for name, parts in (("joint", part[~is_body]), ("node", part), ("member", member_part)):
        starts = starts_of(np.bincount(parts))
        columns |= {f"first_{name}": starts[:-1], f"end_{name}": starts[1:]}
    for name, column in (columns | {"end_dynamic": columns["first_member"] + np.bincount(part[is_body])}).items():
        mechanisms[name] = column
    return mechanisms, members[order], joints[np.argsort(part[~is_body], kind="stable")], matrix
