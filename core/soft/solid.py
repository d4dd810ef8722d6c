"""The constraints of all soft bodies in a cloth's net."""

from typing import NamedTuple

import numpy as np

from ..cloth.fabric import Fabric
from ..cloth.net import Net
from ..cloth.setup import Cloth
from ..deformable.constraints.embedding import Embedding, make_embedding
from ..deformable.constraints.hexahedra import SHAPE, Hexahedra, make_hexahedra, mark_inverted
from ..deformable.constraints.wobble import Wobbles
from ..geometry.runs import starts_of
from ..scene.ticks import TICK_RATE

_MOST_RATE = 400 * TICK_RATE
_KEEPS_VOLUME = 0.3  # the Poisson's ratio from which plastic flow keeps the volume
_SMASHED = 0.1  # the fraction of a body's cells that are inverted


class Solid(NamedTuple):
    hexahedra: Hexahedra
    embedding: Embedding
    wobbles: Wobbles


def solid_rate(cloth: Cloth) -> float:
    """In substeps a second."""
    assert cloth.filling
    return min(cloth.filling.rate, _MOST_RATE) * max(cloth.settings.quality, 1)


def softening(cloth: Cloth) -> float:
    """The factor on its stiffness: below 1 if even the most substeps could not keep it stable."""
    assert cloth.filling
    return min(solid_rate(cloth) / cloth.filling.rate, 1) ** 2


def make_solid(fabric: Fabric, net: Net) -> Solid:
    corners, materials, nodes, weights = (
        [np.empty((0, n), kind)] for n, kind in ((8, "i4"), (11, "f8"), (8, "i4"), (8, "f8"))
    )
    skin, parts, rates = [np.empty(0, np.int32)], list[np.ndarray](), list[tuple[float, float]]()
    for cloth, particle in zip(fabric.cloths, net.particle_of, strict=True):
        if not ((filling := cloth.filling) and (soft := cloth.soft)):
            continue
        moduli = np.outer(filling.stiffness * softening(cloth), (soft.shear_modulus, soft.volume_modulus))
        yielding = soft.yield_strain, max(1 - soft.poisson / _KEEPS_VOLUME, 0)
        corners.append(particle[filling.hexahedra])
        nodes.append(particle[filling.homes])
        weights.append(filling.weights)
        skin.append(particle[: len(filling.homes)])
        # Rayleigh's damping: at a part's slowest wobble, half comes from viscosity and half from its mass.
        own = [particle[filling.part == part] for part in range(filling.part.max() + 1)]
        sizes = np.array([np.ptp(net.rest[each], axis=0).max() for each in own])
        frequency = np.pi * np.sqrt(soft.shear_modulus * softening(cloth) / cloth.settings.density) / sizes
        viscosity = 2 * moduli[:, 0] * (soft.damping / frequency)[filling.part[filling.hexahedra[:, 0]]]
        moments = filling.moments.reshape(-1, 6)
        materials.append(np.column_stack([moduli, np.tile(yielding, (len(moduli), 1)), viscosity, moments]))
        parts += own
        rates += [(soft.damping * each, soft.rolling_resistance) for each in frequency]
    members = np.concatenate([np.empty(0, np.int64), *parts])
    starts = starts_of(np.array([len(each) for each in parts], int)).astype(np.int64)
    damping, rolling = np.reshape(rates, (-1, 2)).T.copy()
    return Solid(
        make_hexahedra(np.concatenate(corners), net.rest, net.patch, np.concatenate(materials)),
        make_embedding(np.concatenate(skin), np.concatenate(nodes), np.concatenate(weights), net.patch),
        Wobbles(starts, members, net.mass[members], damping, rolling, np.full((len(parts), 3), np.nan)),
    )


def rest_shapes(solid: Solid, fabric: Fabric) -> list[np.ndarray]:
    """For each cloth, (c, SHAPE): its cells as they have yielded."""
    counts = _cell_counts(fabric)
    shapes = np.empty((sum(counts), SHAPE), np.float32)
    shapes[solid.hexahedra.chosen] = solid.hexahedra.values[:, :SHAPE].swapaxes(1, 2)
    return np.split(shapes, np.cumsum(counts)[:-1])


def set_rest_shapes(solid: Solid, shapes: np.ndarray) -> None:
    solid.hexahedra.values[:, :SHAPE] = shapes[solid.hexahedra.chosen].swapaxes(1, 2)


def unfold(solid: Solid, fabric: Fabric, net: Net, rows: np.ndarray) -> np.ndarray:
    """Lets the folded cells of a smashed body give way, until none is inverted. A hard squeeze inverts fewer.

    Returns for each cloth whether it is a soft body with an inverted cell.
    """
    cells, is_inverted = solid.hexahedra, np.zeros(net.count, bool)
    mark_inverted(rows, cells, is_inverted)
    inverted = np.bincount(net.owner[is_inverted], minlength=len(fabric.cloths))
    is_smashed = inverted > _SMASHED * np.array(_cell_counts(fabric))
    owner = net.owner[cells.batches.particles[:, 0]]
    cells.unfolds[:] = np.maximum(cells.unfolds * (inverted > 0)[owner], is_smashed[owner])
    return inverted > 0


def _cell_counts(fabric: Fabric) -> list[int]:
    return [len(cloth.filling.hexahedra) if cloth.filling else 0 for cloth in fabric.cloths]
