"""The constraints of all soft bodies in a cloth's net."""

from typing import NamedTuple

import numpy as np

from ..cloth.fabric import Fabric
from ..cloth.net import Net
from ..cloth.setup import Cloth
from ..compute.jit import inline, kernel
from ..compute.vec import cross, dot, load3
from ..deformable.batching import Batches
from ..deformable.constraints.embedding import Embedding, make_embedding
from ..deformable.constraints.hexahedra import SHAPE, Hexahedra, make_hexahedra
from ..deformable.constraints.wobble import Wobbles
from ..geometry.runs import starts_of
from ..scene.ticks import TICK_RATE

_MOST_RATE = 400 * TICK_RATE
_KEEPS_VOLUME = 0.3  # the Poisson's ratio from which plastic flow keeps the volume


class Solid(NamedTuple):
    hexahedra: Hexahedra
    embedding: Embedding
    wobbles: Wobbles


def solid_rate(cloth: Cloth) -> float:
    """In substeps a second."""
    assert cloth.filling
    return min(cloth.filling.rate, _MOST_RATE) * max(cloth.settings.quality, 1)


def softening(cloth: Cloth) -> float:
    """Below 1 where even the most substeps could not keep it stable."""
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
        _there_and_back(
            make_embedding(np.concatenate(skin), np.concatenate(nodes), np.concatenate(weights), net.patch)
        ),
        Wobbles(starts, members, net.mass[members], damping, rolling, np.full((len(parts), 3), np.nan)),
    )


def _there_and_back(embedding: Embedding) -> Embedding:
    """Symmetric Gauss-Seidel. A sweep in one direction through many pins in one cell would pump energy into it."""
    table, *starts = embedding.batches
    patches, phases = (np.append(each, 2 * each[-1] - each[-2::-1]) for each in starts)
    return Embedding(
        Batches(np.r_[table, table[::-1]], patches, phases), np.r_[embedding.weights, embedding.weights[::-1]]
    )


def rest_shapes(solid: Solid, fabric: Fabric) -> list[np.ndarray]:
    """For each cloth, (c, SHAPE): its cells as they have yielded."""
    counts = [len(cloth.filling.hexahedra) if cloth.filling else 0 for cloth in fabric.cloths]
    shapes = np.empty((sum(counts), SHAPE), np.float32)
    shapes[solid.hexahedra.chosen] = solid.hexahedra.values[:, :SHAPE].swapaxes(1, 2)
    return np.split(shapes, np.cumsum(counts)[:-1])


def set_rest_shapes(solid: Solid, shapes: np.ndarray) -> None:
    solid.hexahedra.values[:, :SHAPE] = shapes[solid.hexahedra.chosen].swapaxes(1, 2)


def inside_out(fabric: Fabric, net: Net, rows: np.ndarray) -> np.ndarray:
    """For each cloth, whether it is a soft body with an inverted cell. To unfold, its skin must pass through itself."""
    return np.array(
        [
            cloth.filling is not None and _is_inverted(cloth.filling.hexahedra, particle, net.rest, rows)
            for cloth, particle in zip(fabric.cloths, net.particle_of, strict=True)
        ]
    )


@kernel
def _is_inverted(cells: np.ndarray, particle: np.ndarray, rest: np.ndarray, rows: np.ndarray) -> bool:
    at_rest = _volume(rest, particle, cells[0])  # all have the same hand
    for cell in cells:  # noqa: SIM110
        if _volume(rows, particle, cell) * at_rest <= 0:
            return True
    return False


@inline
def _volume(points: np.ndarray, particle: np.ndarray, cell: np.ndarray) -> float:
    """64 times the volume that it has at its centre."""
    first = load3(points, particle[cell[0]])
    x = y = z = first * 0
    for corner in range(1, 8):
        offset = load3(points, particle[cell[corner]]) - first
        x, y, z = (
            x + offset * ((corner >> 1 & 2) - 1),
            y + offset * ((corner & 2) - 1),
            z + offset * (2 * (corner & 1) - 1),
        )
    return float(dot(x, cross(y, z)))
