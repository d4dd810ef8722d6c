"""Makes rigid pieces of bones, joins them, and tells each joint's muscle what the animation asks of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ..geometry.surface import norms, unit
from ..rigid.joints.setup import Axis, End, Joint
from ..rigid.setup import Piece
from .fitting import part_shapes
from .skeleton import ChainSettings, Part, Skeleton, Skin, rotations_of

_MUSCLE_FREQUENCY = 30.0  # rad/s, at a strength of 1
_JOINT_FRICTION = 0.03  # of the moment of all that hangs on a joint, held out level
_PLAY = 0.08  # rad of play that a hinge has across its axis, and backwards
_Z_ALONG = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # takes a bone's axes to a joint's, whose Z is along it


class Link(NamedTuple):
    """One piece. An *anchor* is no more than the animated bone that chains hang from."""

    bone: int
    parent: int  # the link that it hangs from, or -1
    piece: Piece
    joint: Joint | None = None
    is_anchor: bool = False
    is_part: bool = False  # of a ragdoll


def ragdoll_links(skeleton: Skeleton, skin: Skin, parts: Sequence[Part], pose: np.ndarray, model: Piece) -> list[Link]:
    """`pose` is that of time zero. `model` has what all pieces share."""
    parts = sorted(parts, key=lambda part: skeleton.names.index(part.bone))
    bones = np.array([skeleton.names.index(part.bone) for part in parts])
    links, rotations, at_rest = list[Link](), rotations_of(pose), rotations_of(skeleton.rest)
    for bone, part, points in zip(bones.tolist(), parts, part_shapes(skeleton, skin, bones), strict=True):
        posed = pose[bone] @ np.linalg.inv(skeleton.rest[bone])
        points = points.mean(axis=0) + (points - points.mean(axis=0)) * part.size
        piece = replace(_piece(model, part.bone, points @ posed[:3, :3].T + posed[:3, 3], pose[bone]), mass=part.mass)
        above = _nearest_link(skeleton, links, bone)
        links.append(Link(bone, above, piece, is_part=True))
    for number, (link, part) in enumerate(zip(links, parts, strict=True)):
        if link.parent < 0:
            continue
        bone, parent, frame = link.bone, links[link.parent].bone, rotations[link.bone] @ _Z_ALONG
        if part.is_hinge:
            across = unit(rotations[bone] @ part.hinge_axis - frame[:, 2] * part.hinge_axis[1])
            frame = np.column_stack([across, np.cross(frame[:, 2], across), frame[:, 2]]) if across.any() else frame
        resting = rotations[parent] @ at_rest[parent].T @ at_rest[bone] @ rotations[bone].T
        centre = swing_and_twist((frame.T @ resting @ frame)[None])[0]
        reach = np.array([part.swing, _PLAY if part.is_hinge else part.swing, part.twist])
        lower, upper = centre - (_PLAY if part.is_hinge else part.swing, *reach[1:]), centre + reach
        inertia, moment = _load(links, number)
        spring = inertia * _MUSCLE_FREQUENCY**2, 1.4 * inertia * _MUSCLE_FREQUENCY
        axes = [Axis(low, high, *spring, use_motor=True) for low, high in zip(lower, upper, strict=True)]
        joint = replace(_joint(link, frame, axes, "LIMITED"), motor_strength=_JOINT_FRICTION * 9.81 * moment)
        links[number] = link._replace(joint=joint)
    return links


def add_chain(
    links: list[Link],
    skeleton: Skeleton,
    bones: np.ndarray,
    settings: ChainSettings,
    pose: np.ndarray,
    model: Piece,
    flesh: Mapping[int, np.ndarray],
) -> None:
    """`bones` are the chain's, with its root first. It hangs from a ragdoll's part, if there is one above it.

    A bone's weight is that of the hull round itself and its points in `flesh`.
    """
    heads, tails, rotations, first = pose[:, :3, 3], skeleton.tails(pose), rotations_of(pose), len(links)
    depths = np.zeros(len(heads))
    for bone in bones[1:]:
        depths[bone] = depths[skeleton.parents[bone]] + 1
    usual = float(np.median(norms(tails - heads)[bones]))
    radius, angles = settings.radius or usual / 6, np.arange(8) * np.pi / 4
    ring = np.c_[np.cos(angles), 0 * angles, np.sin(angles)]
    if (above := _nearest_link(skeleton, links, bones[0])) < 0:
        base = int(skeleton.parents[bones[0]] if skeleton.parents[bones[0]] >= 0 else bones[0])
        above = next((number for number, link in enumerate(links) if link.is_anchor and link.bone == base), first)
        if above == first:
            speck = heads[base] + 0.01 * radius * np.r_[np.eye(3), -np.eye(3)]
            links.append(Link(base, -1, _piece(model, skeleton.names[base], speck, pose[base]), is_anchor=True))
            first += 1
    for bone in bones.tolist():
        sizes = radius * np.interp(depths[bone] + np.arange(2), (0, depths.max() + 1), (1, settings.taper))
        span = rotations[bone][:, 1] * max(float(norms(tails[bone] - heads[bone])), 0.1 * usual)
        # A root stands in the body that it grows from, so only its outer half collides.
        ends = heads[bone] + span * (0.5 if bone == bones[0] else 0), heads[bone] + span
        points = np.concatenate([end + size * ring @ rotations[bone].T for end, size in zip(ends, sizes, strict=True)])
        parent = above if bone == bones[0] else _nearest_link(skeleton, links, bone)
        piece = _piece(model, skeleton.names[bone], points, pose[bone])
        if bone in flesh:
            piece = replace(piece, mass=model.density * ConvexHull(np.concatenate([points, flesh[bone]])).volume)
        links.append(Link(bone, parent, piece))
    # Springs in series are softer, so by Dunkerley's rule each is stiffened by the number of bones, to give the chain's
    # frequency.
    frequency, limit = 2 * np.pi * settings.frequency, settings.angle_limit
    for number in range(first, len(links)):
        stiffness = _load(links, number)[0] * frequency**2 * (depths.max() + 1)
        axes = [Axis(-limit, limit, stiffness, 2 * settings.damping * stiffness / frequency)] * 3
        joint = _joint(links[number], rotations[links[number].bone] @ _Z_ALONG, axes, "FOLLOWING")
        links[number] = links[number]._replace(joint=joint)


def finished(links: Sequence[Link], uid: int, first_piece: int) -> tuple[list[Piece], list[Joint]]:
    """With uids of their own. Chains pass through each other, and so do parts that are near at the start."""
    uids = [-(2**20) - ((uid << 11) + number) % 2**30 for number in range(len(links))]
    boxes = np.array([(each.piece.vertices.min(axis=0), each.piece.vertices.max(axis=0)) for each in links])
    boxes += np.array([each.piece.position for each in links])[:, None]
    passes = ((boxes[:, None, 0] < boxes[:, 1]) & (boxes[:, 0] < boxes[:, None, 1])).all(axis=2)
    is_part, is_anchor = np.array([(each.is_part, each.is_anchor) for each in links]).T
    passes |= ~is_part[:, None] & ~is_part | is_anchor
    pieces, joints = [], []
    for number, link in enumerate(links):
        others = (uids[other] for other in np.flatnonzero(passes[number]) if other != number)
        pieces.append(replace(link.piece, uid=uids[number], ignore=(*link.piece.ignore, *others)))
        if link.joint:
            ends = End(first_piece + link.parent), End(first_piece + number)
            joints.append(replace(link.joint, first=ends[0], second=ends[1], uid=uids[number]))
    return pieces, joints


class Muscles:
    def __init__(self, links: Sequence[Link], pose: np.ndarray) -> None:
        """`pose` is that of time zero."""
        joined = [link for link in links if link.joint]
        self._ends = np.array([(links[each.parent].bone, each.bone) for each in joined], int).reshape(-1, 2).T
        frames = np.reshape([link.joint.orientation for link in joined if link.joint], (-1, 4))
        frames = Rotation.from_quat(frames, scalar_first=True).as_matrix() if joined else np.empty((0, 3, 3))
        self._frames = rotations_of(pose)[self._ends].swapaxes(-1, -2) @ frames  # in the space of each end's bone
        self.is_part = np.array([link.is_part for link in joined], bool)

    def targets(self, pose: np.ndarray) -> np.ndarray:
        """(joints, 3): the angles that each has in this pose."""
        first, second = rotations_of(pose)[self._ends] @ self._frames
        return swing_and_twist(first.swapaxes(1, 2) @ second)


def swing_and_twist(rotations: np.ndarray) -> np.ndarray:
    """As a joint measures (k, 3, 3) rotations: the swing about X and Y, and the twist about Z."""
    x, y, z = rotations[:, :, 2].T
    sine = np.hypot(x, y)
    swing = np.arctan2(sine, z) / np.maximum(sine, 1e-12)
    twist = np.arctan2(rotations[:, 1, 0] - rotations[:, 0, 1], rotations[:, 0, 0] + rotations[:, 1, 1])
    return np.column_stack([-y * swing, x * swing, twist])


def _nearest_link(skeleton: Skeleton, links: Sequence[Link], bone: int) -> int:
    known = {link.bone: number for number, link in enumerate(links) if not link.is_anchor}
    while (bone := int(skeleton.parents[bone])) >= 0 and bone not in known:
        pass
    return known.get(bone, -1)


def _piece(model: Piece, name: str, points: np.ndarray, matrix: np.ndarray) -> Piece:
    points = points - matrix[:3, 3]
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices.T]
    is_outward = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) > 0
    triangles = np.where(is_outward[:, None], hull.simplices, hull.simplices[:, ::-1])
    shape = {"vertices": points, "triangles": triangles, "hulls": (points,), "position": matrix[:3, 3].copy()}
    return replace(model, name=f"{model.name}: {name}", mass=model.density * hull.volume, **shape)


def _load(links: Sequence[Link], number: int) -> tuple[float, float]:
    """The moment of inertia and the first moment, about its head, of all that hangs on a link."""
    below, inertia, moment = {number}, 0.0, 0.0
    for other in range(number, len(links)):
        if other == number or links[other].parent in below:
            below.add(other)
            piece = links[other].piece
            arms = piece.vertices + np.subtract(piece.position, links[number].piece.position)
            assert piece.mass
            inertia += piece.mass * (np.square(arms.mean(axis=0)).sum() + arms.var(axis=0).sum() / 3)
            moment += piece.mass * float(norms(arms.mean(axis=0)))
    return float(inertia), moment


def _joint(link: Link, frame: np.ndarray, turning: Sequence[Axis], muscle: str) -> Joint:
    orientation = tuple(Rotation.from_matrix(frame).as_quat(scalar_first=True).tolist())
    place, axes = tuple(map(float, link.piece.position)), (*(Axis(),) * 3, *turning)
    return Joint(link.piece.name, "GENERIC", position=place, orientation=orientation, axes=axes, muscle=muscle)
