"""Small structures without Blender, and ways to look at what becomes of them."""

from dataclasses import replace

import numpy as np
from flotsam.core.events import frame_events, join_events
from flotsam.core.scene.collider import Collider
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.destruction import block, block_structure

_SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
FLOOR = Collider("Floor", 200 * _SQUARE, np.array([(0, 1, 2), (0, 2, 3)]))


def world_of(domains, fps=24, colliders=(FLOOR,)):
    return World(Setup(domains, colliders, 1 / fps))


def wall(**options):
    """4 m wide, 2.5 m high and 0.25 m thick, in 160 blocks, bonded to the ground."""
    return block_structure((4, 0.25, 2.5), (16, 1, 10), (-2, -0.125, 0), **options)


def shot(speed, size=0.6, at=(0.03, -1.2, 1.3)):
    return block("Shot", size, at, density=7800, velocity=(0, speed, 0))


def with_bonds(domains, **changes):
    setup = domains["destruction"]
    return {**domains, "destruction": replace(setup, bonds=replace(setup.bonds, **changes))}


def run(world, seconds):
    """Returns the events."""
    return join_events([frame_events(world.step()) for _ in range(round(seconds / world.setup.frame_time))])


def positions(world):
    return world.frame["rigid"]["position"].astype(float)


def last_velocity(world):
    """Of the last piece, which is the shot."""
    rigid = world.domains["rigid"]
    return rigid.bodies.velocity[rigid.pieces.body[-1]]


def health(world):
    return world.domains["destruction"].health.left


def actor_sizes(world):
    sizes = np.bincount(world.domains["rigid"].pieces.body)
    return np.sort(sizes[sizes > 0])[::-1]


def with_breakable(domains, **changes):
    setup = domains["destruction"]
    return {**domains, "destruction": replace(setup, breakables=(replace(setup.breakables[0], **changes),))}
