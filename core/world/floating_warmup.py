"""Compiles what water and solids need only when they meet."""

from ..rigid.setup import Piece, RigidSetup
from ..water import floating  # noqa: F401  its sources decide when this is out of date
from ..water.setup import WaterSetup
from ..water.testbed import box, pond_of
from .setup import Setup
from .world import World


def run() -> None:
    World(Setup({"rigid": RigidSetup((Piece("Cork", *box(0.4)),)), "water": WaterSetup((pond_of(3, 2),))})).step()
