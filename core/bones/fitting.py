"""Chooses a ragdoll's parts from a skin's weights, with their shapes, masses and limits."""

import numpy as np
from scipy.spatial import ConvexHull

from ..geometry.surface import norms, unit
from .skeleton import Part, Skeleton, Skin, rotations_of

DENSITY = 900.0  # kg/m³: a little under that of flesh, since the hulls are a little larger than the body
_LEAST_REACH = 0.08  # of the figure's size: a bone that carries less, with all below it, goes with its parent
_LIMB, _SLENDER = 0.1, 1.6  # a limb's least length, over the figure's size and over its own width
_LEAST_BEND = 0.005  # rad: a knee or an elbow is modelled at least this bent
_LIMB_SWING, _HINGE_SWING = 1.25, 2.3  # rad
_CORNERS = 40  # directions in which a shape has its outermost point
_LIGHTEST = 0.01  # of the whole mass


def choose_parts(skeleton: Skeleton, skin: Skin, is_free: np.ndarray) -> list[Part]:
    """Of the bones that are free to be chosen. All that lie between two parts are parts."""
    count, parents, heads = len(skeleton.names), skeleton.parents, skeleton.rest[:, :3, 3]
    skin = Skin(*(each[is_free[skin.bones]] for each in skin))
    size = float(np.ptp(skin.points, axis=0).max())
    carried = np.array([skeleton.descendants(bone)[skin.bones] for bone in range(count)])
    reach = np.array([norms(skin.points[own] - head).max(initial=0) for own, head in zip(carried, heads, strict=True)])
    root = int(np.lexsort((np.arange(count), carried.sum(axis=1)))[-1])  # the last that carries the most
    is_part = skeleton.descendants(root) & is_free & (reach > _LEAST_REACH * size)
    is_part[root] = True
    for bone in range(count - 1, root, -1):
        is_part[parents[bone]] |= is_part[bone]
    bones = np.flatnonzero(is_part)
    shapes = dict(zip(bones.tolist(), part_shapes(skeleton, skin, bones), strict=True))
    masses = np.array([DENSITY * ConvexHull(each).volume for each in shapes.values()])
    masses = np.maximum(masses, _LIGHTEST * masses.sum())

    children = {bone: bones[parents[bones] == bone] for bone in shapes}
    ends = skeleton.tails(skeleton.rest)
    for bone, own in children.items():
        ends[bone] = heads[own[0]] if len(own) == 1 else ends[bone]
    spans, rotations = ends - heads, rotations_of(skeleton.rest)

    def is_limb(bone: int) -> bool:
        width = 2 * np.median(norms(np.cross(shapes[bone] - heads[bone], unit(spans[bone]))))
        return bool(norms(spans[bone]) > max(_LIMB * size, _SLENDER * width))

    parts = []
    for bone, mass in zip(shapes, masses.tolist(), strict=True):
        part, parent = Part(skeleton.names[bone], mass), int(parents[bone])
        if bone != root and is_limb(bone):
            axis = np.cross(unit(spans[parent]), unit(spans[bone]))
            if is_limb(parent) and len(children[parent]) == 1 and norms(axis) > _LEAST_BEND:
                own_axis = tuple((unit(axis) @ rotations[bone]).tolist())
                part = Part(part.bone, mass, swing=_HINGE_SWING, twist=0.15, is_hinge=True, hinge_axis=own_axis)
            else:
                part = Part(part.bone, mass, swing=_LIMB_SWING, twist=0.6)
        parts.append(part)
    return parts


def part_shapes(skeleton: Skeleton, skin: Skin, bones: np.ndarray) -> list[np.ndarray]:
    """For each of these, points in the rest pose whose hull wraps its skin, and that of the bones that go with it."""
    owner = np.full(len(skeleton.names) + 1, -1)
    for bone, parent in enumerate(skeleton.parents):
        owner[bone] = bone if bone in bones else owner[parent]
    steps = np.arange(_CORNERS) + 0.5
    z, angle = 2 * steps / _CORNERS - 1, steps * np.pi * (3 - np.sqrt(5))
    directions = np.c_[np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z]
    core = 0.01 * np.ptp(skin.points, axis=0).max() * np.r_[np.eye(3), -np.eye(3)]
    shapes = []
    for bone in bones:
        own = skin.points[owner[skin.bones] == bone]
        middle = own.mean(axis=0) if len(own) else skeleton.rest[bone, :3, 3]
        own = np.concatenate([own, middle + core])
        variances, axes = np.linalg.eigh(np.cov(own.T))
        shapes.append(own[np.unique(((own @ axes / np.sqrt(variances)) @ directions.T).argmax(axis=0))])
    return shapes
