"""Compiles what plain bodies need of destruction: their events."""

from ..geometry.box import box_mesh
from ..rigid.setup import Piece, RigidSetup
from ..world.setup import Setup
from ..world.world import World
from .setup import DestructionSetup, Impact


def run() -> None:
    blast = Impact("Impact", 0.0, (0.0, 0.0, 2.0))
    block = Piece("Block", *box_mesh(1.0))
    world = World(Setup({"rigid": RigidSetup((block,)), "destruction": DestructionSetup(impacts=(blast,))}))
    world.step()
