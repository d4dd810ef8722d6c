"""Draws each joint's axis and limits, and a line to each of its bodies."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np
from bpy.types import Context, Object, Scene

from ...core.errors import FlotsamError
from ..blender.units import metres_in_a_unit
from ..properties.joint import FREEDOMS, TETHERS
from ..read.joints import Link, joint_axes
from ..read.timeline import position_of
from ..session import session_of
from .base.overlays import Shape, add_overlay

MOST_DRAWN = 200  # joints; past this only the selected ones are
AXIS, LIMIT, TIE = (0.2, 0.6, 1.0, 1.0), (1.0, 0.75, 0.2, 0.9), (0.8, 0.8, 0.8, 0.35)
_SEGMENTS = 32

Stroke = tuple[np.ndarray, tuple[float, ...]]  # points along a line, and its colour


def shapes(context: Context) -> list[Shape]:
    scene = context.scene
    joints = session_of(scene).cast(scene).by_role["JOINT"]
    if len(joints) > MOST_DRAWN:
        joints = [obj for obj in joints if obj.select_get()][:MOST_DRAWN]
    playing = _playing(scene) if joints else {}
    strokes: list[Stroke] = []
    for obj in joints:
        link, is_broken = playing.get(obj, (None, False))
        if obj.visible_get() and not is_broken:
            with suppress(FlotsamError):  # scaled to zero
                strokes += _strokes(obj, link, metres_in_a_unit(scene))
    if not strokes:
        return []
    ends = [np.repeat(points, 2, axis=0)[1:-1] for points, _ in strokes]
    colours = np.repeat([colour for _, colour in strokes], [len(each) for each in ends], axis=0)
    return [Shape("LINES", np.concatenate(ends), colours)]


def _playing(scene: Scene) -> dict[Object, tuple[Link, bool]]:
    """The joints of the live simulation, and whether each has broken."""
    session = session_of(scene)
    solids: Any = session.shot.stage.readings.get("rigid") if session.frames_ready() else None
    if not (solids and solids.links):
        return {}
    frame = session.simulation.frames[int(np.clip(position_of(scene), 0, session.frames_ready() - 1))]
    return {
        link.obj: (link, bool(broken))
        for link, broken in zip(solids.links, frame["rigid"]["joint_broken"], strict=False)  # those of bones come last
    }


def _strokes(obj: Object, link: Link | None, metres: float) -> Iterator[Stroke]:
    joint, matrix = obj.flotsam.joint, np.array(obj.matrix_world)
    place, axes = matrix[:3, 3], joint_axes(matrix, joint)
    bodies = [body for body in (joint.first, joint.second) if body]
    far_end = joint.far_end or (bodies[-1] if bodies else obj)
    far_place = np.array(far_end.matrix_world.translation) if joint.far_end else _middle(far_end)
    if link:  # it rides on its bodies, while the empty stays at the start
        first, second = (_motion(body, rest, metres) for body, rest in zip(link.bodies, link.rest, strict=True))
        place, axes = (first @ [*link.setup.position, 1])[:3], first[:3, :3] @ link.axes * metres
        bodies = [body for body in link.bodies if body]
        far_place = (second @ [*link.setup.far_end, 1])[:3] if link.setup.far_end else _middle(bodies[-1])
    if joint.kind in TETHERS:
        yield np.array([place, far_place]), AXIS
        return
    for body in bodies:
        yield np.array([place, _middle(body)]), TIE
    for points, colour in _symbol(joint, obj.empty_display_size * float(np.abs(obj.scale[:]).mean()), metres):
        yield points @ axes.T + place, colour


def _motion(body: Object | None, rest: np.ndarray, metres: float) -> np.ndarray:
    """From the world at time zero, in metres, to the world as it is shown."""
    if body is None:
        return np.diag([1 / metres] * 3 + [1])
    return np.array(body.matrix_world) @ np.linalg.pinv(rest)


def _middle(obj: Object) -> np.ndarray:
    return (np.array(obj.matrix_world) @ [*np.mean(obj.bound_box, axis=0), 1])[:3]


def _symbol(joint: Any, size: float, metres: float) -> Iterator[Stroke]:
    """In the joint's own frame."""
    kind, limits = joint.kind, (joint.lower, joint.upper) if joint.use_limits else None
    if kind == "FIXED":
        yield from ((np.outer((-0.3, 0.3), axis) * size, AXIS) for axis in np.eye(3))
    elif kind == "SLIDER":
        yield from _slide(2, size, np.divide(limits, metres) if limits else None)
    elif kind == "GENERIC":
        for number, freedom in enumerate(getattr(joint, name) for name in FREEDOMS):
            own = np.array([freedom.lower, freedom.upper]) if freedom.mode == "LIMITED" else None
            if freedom.mode != "LOCKED" and number < 3:
                yield from _slide(number, size, None if own is None else own / metres)
            elif freedom.mode != "LOCKED":
                yield from _turn(number - 3, size, own)
    else:
        yield from _turn(2, size, limits and (joint.lower_angle, joint.upper_angle))
    if kind == "BALL" and limits:
        rim = _arc(2, size * np.sin(joint.swing), 0, 2 * np.pi) + np.array([0, 0, size * np.cos(joint.swing)])
        yield rim, LIMIT
        yield from ((np.array([np.zeros(3), point]), LIMIT) for point in rim[: -1 : _SEGMENTS // 4])
    elif kind == "BALL":
        yield from ((_arc(axis, size, 0, 2 * np.pi), AXIS) for axis in (0, 1))


def _slide(axis: int, size: float, limits: Any) -> Iterator[Stroke]:
    direction = np.eye(3)[axis]
    yield np.outer((-2 * size, 2 * size) if limits is None else limits, direction), AXIS
    for limit in () if limits is None else limits:
        yield _arc(axis, 0.3 * size, 0, 2 * np.pi) + limit * direction, LIMIT


def _turn(axis: int, size: float, limits: Any) -> Iterator[Stroke]:
    yield np.outer((-size, size), np.eye(3)[axis]), AXIS
    if limits is None:
        yield _arc(axis, size, 0, 2 * np.pi), AXIS
    else:
        yield np.concatenate([np.zeros((1, 3)), _arc(axis, size, *limits), np.zeros((1, 3))]), LIMIT
        yield np.outer((0, 1.2 * size), np.eye(3)[(axis + 1) % 3]), AXIS  # the start pose


def _arc(axis: int, radius: float, start: float, end: float) -> np.ndarray:
    angles = np.linspace(start, end, _SEGMENTS + 1)
    return radius * np.roll(np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1), axis + 1, axis=1)


def register(undo: ExitStack) -> None:
    add_overlay(undo, shapes)
