"""Compiles every kernel of structures: a reinforced post is blasted, weakened, shot at, blown on and jolted."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..domain import Inputs
from ..fracture import warmup as fracture
from ..fracture.structure import WORLD, Bonds
from ..geometry.box import box_mesh
from ..rigid.setup import Piece, RigidSetup
from ..scene.collider import Collider
from ..scene.fields import FORCE, force_fields
from ..scene.trajectory import Trajectory
from ..world.setup import Setup
from ..world.world import World
from .actors import first_actors
from .settings import PRESETS, Material
from .setup import Breakable, DestructionSetup, Impact


def run() -> None:
    fracture.run()  # reading a structure from the scene uses its kernels
    blast = Impact("Impact", 0.0, (0.5, 0.5, 5.0), 1.5, 0.6, 0.6, push=1.0)
    impacts = blast, replace(blast, centre=(0.5, 0.5, 3.0), weakens=True)
    shot = Piece("Shot", *box_mesh(1.0), position=(0.5, -0.6, 1.5), density=8000, velocity=(0, 100, 0))
    domains = _post(PRESETS["REINFORCED"], impacts, shot)
    ground = Collider("Ground", *box_mesh((4, 4, 2), (0, 0, -1)), moves=True, is_rigid=True)
    fields = force_fields({"speed": 1.0}, {"kind": FORCE, "strength": 1.0})
    inputs = [Inputs(fields=fields, colliders=(Trajectory.to(np.eye(4)),))]
    inputs.append(replace(inputs[0], colliders=(Trajectory.to(np.eye(4) + 5 * np.eye(4, k=3)),)))
    for setups in (domains, _post(Material(), ())):
        world = World(Setup(setups, (ground,)), inputs[0])
        for each in inputs:
            world.step(each)


def _post(material: Material, impacts: tuple[Impact, ...], *others: Piece) -> dict[str, Any]:
    """Six unit cubes, each bonded to the one below, and the lowest to the world."""
    chunks, up = np.arange(6), np.eye(3)[2]
    centres = 0.5 + np.outer(chunks, up)
    bonds = Bonds(
        chunks=np.c_[chunks, np.r_[WORLD, chunks[:-1]]],
        areas=np.ones(6),
        centroids=centres - up / 2,
        normals=np.tile(-up, (6, 1)),
        spreads=np.tile(np.diag(1 - up) / 12, (6, 1, 1)),
        strengths=np.ones(6),
        anchored=np.zeros(6, bool),
    )
    cubes = (Piece("Post", *box_mesh(1.0), position=tuple(centre), density=material.density) for centre in centres)
    pieces = (*cubes, *others)
    return {
        "rigid": RigidSetup(pieces, *first_actors(len(pieces), bonds)),
        "destruction": DestructionSetup((Breakable("Post", chunks, material),), bonds, impacts),
    }
