"""Compiles what water and solids need only when they meet."""

from ..geometry.box import box_mesh
from ..rigid.setup import Piece, RigidSetup
from ..water import floating  # noqa: F401  its sources decide when this is out of date
from ..water.setup import WaterSetup
from ..water.warmup import square_pond
from .setup import Setup
from .world import World


def run() -> None:
    World(Setup({"rigid": RigidSetup((Piece("Cork", *box_mesh(0.4)),)), "water": WaterSetup((square_pond(),))})).step()
