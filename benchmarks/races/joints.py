"""The race of chains. Both sides look for collisions, and take three steps a frame."""

import time
from collections.abc import Callable

import numpy as np

from .track import Lap

_CHAINS, _LINKS, _FRAMES = 50, 20, 120
_PITCH, _LINK, _WEIGHT = 0.2, (0.16, 0.03, 0.03), (0.5, 0.5, 0.5)  # m
_LENGTH = _PITCH * _LINKS + 0.35  # from the pivot to the weight's centre
_PLACES = [*(-_PITCH * (np.arange(_LINKS) + 0.5)), -_LENGTH]  # along X


def chains_with_core(size: float) -> Lap:
    from ...core.geometry.box import box_mesh
    from ...core.rigid.joints.setup import End, Joint
    from ...core.rigid.setup import Piece, RigidSetup
    from ...core.world.setup import Setup
    from ...core.world.world import World

    count, link, weight = round(_CHAINS * size), box_mesh(_LINK, (0, 0, 0)), box_mesh(_WEIGHT, (0, 0, 0))
    pieces, joints = list[Piece](), list[Joint]()
    for y, (k, x) in ((float(y), place) for y in range(count) for place in enumerate(_PLACES)):
        mesh, mass, number = *((weight, 1000.0) if k == _LINKS else (link, 1.0)), len(pieces)
        pieces.append(Piece("Link", *mesh, (x, y, 0), mass=mass, air_drag=0, uid=1 + number))
        joints.append(
            Joint("Joint", "BALL", End(number - 1 if k else -1), End(number), (-_PITCH * k, y, 0), uid=number)
        )
    world = World(Setup({"rigid": RigidSetup(tuple(pieces), joints=tuple(joints))}))
    return _swing(world.step, lambda: world.frame["rigid"]["position"][: _LINKS + 1])


def chains_with_rapier(size: float) -> Lap:
    from rapier3d import Collider, PhysicsWorld, RigidBody, SphericalJoint

    world, first = PhysicsWorld(gravity=(0, 0, -9.81)), []
    world.integration_parameters.dt = 1 / 72
    for y in range(round(_CHAINS * size)):
        above, above_x = world.add_body(RigidBody.fixed(translation=(0, y, 0))), 0.0
        for k, x in enumerate(_PLACES):
            sides, mass = (_WEIGHT, 1000.0) if k == _LINKS else (_LINK, 1.0)
            shape = Collider.cuboid(*np.divide(sides, 2), density=mass / np.prod(sides))
            body = world.add_body(RigidBody.dynamic(translation=(x, y, 0)), colliders=[shape])
            joint = SphericalJoint.builder().local_anchor1((-_PITCH * k - above_x, 0, 0))
            world.multibody_joints.insert(
                above, body, joint.local_anchor2((-_PITCH * k - x, 0, 0)).contacts_enabled(False).build()
            )
            above, above_x = body, x
            first += [body] * (y == 0)

    def frame() -> None:
        for _ in range(3):
            world.step()

    return _swing(frame, lambda: np.array([list(world.rigid_bodies[each].translation) for each in first]))


def _swing(frame: Callable[[], object], first_chain: Callable[[], np.ndarray]) -> Lap:
    """Sound if no chain stretches by 1%, and the weight comes up again to within a tenth of the length."""
    seconds, places = [], []
    for _ in range(_FRAMES):
        began = time.perf_counter()
        frame()
        seconds.append(time.perf_counter() - began)
        places.append(first_chain()[-1])
    track = np.array(places)
    stretch = max(np.linalg.norm(track, axis=1).max() / _LENGTH - 1, 0)
    lost = max(-track[track[:, 0] > 0, 2].max(initial=-_LENGTH) / _LENGTH, 0)
    if not np.isfinite(track).all():
        frames = int(np.isfinite(track).all(axis=1).argmin())
        return Lap(
            1000 * float(np.mean(seconds[: frames + 1])), f"not a number after {frames} frames, which are timed", False
        )
    quality = f"stretch {stretch:.2%}, swing {lost:.1%} lower"
    return Lap(1000 * float(np.mean(seconds)), quality, bool(stretch < 0.01 and lost < 0.1))
