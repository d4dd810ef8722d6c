"""Compiles what plain bodies need of destruction: their events."""

from ..rigid.setup import RigidSetup
from ..world.setup import Setup
from ..world.world import World
from .setup import DestructionSetup, Impact
from .testbed import block


def run() -> None:
    blast = Impact("Impact", 0.0, (0.0, 0.0, 2.0))
    world = World(
        Setup({"rigid": RigidSetup((block("Block", 1, (0, 0, 0)),)), "destruction": DestructionSetup(impacts=(blast,))})
    )
    world.step()
