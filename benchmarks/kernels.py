"""The innermost loops on one thread, beside the least time that this machine's arithmetic or memory allows them."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
from numba.core.caching import NullCache

from ..core.cloth.setup import ClothSetup
from ..core.compute.jit import kernel
from ..core.compute.lanes import load_lanes, store_lanes
from ..core.compute.threads import set_thread_count
from ..core.deformable.constraints.bending import solve_hinges
from ..core.deformable.constraints.hexahedra import solve_hexahedra
from ..core.deformable.constraints.strands import solve_strands
from ..core.deformable.particles import derive_velocity
from ..core.rigid.constraints import contact
from ..core.rigid.constraints.solver_body import IS_ACTIVE
from ..core.rigid.dynamics.batches import BATCHES
from ..core.water.pyramid import find_rise
from ..core.water.setup import WaterSetup
from ..core.water.surface import Ageing, compose
from ..core.world.setup import Setup
from ..core.world.world import World
from ..testbeds.soft import soft_box
from ..testbeds.water import pond_of
from .cloth import square_sheet
from .harness import Figure, benchmark, ms_per_call
from .races.solids import pile_setup

_ARITHMETIC = re.compile(
    r"= (?:f(?:add|sub|mul|div|cmp)|select|(?:tail )?call [^@]*@llvm\.(?:sqrt|m[ai][xn]))[^\n]*<8 x float>"
)
_ROUNDS = 1000


@kernel
def _multiply_and_add(rows: np.ndarray) -> None:
    """Ten chains that do not wait for one another."""
    a, b, c, d, e = (
        load_lanes(rows, 0),
        load_lanes(rows, 1),
        load_lanes(rows, 2),
        load_lanes(rows, 3),
        load_lanes(rows, 4),
    )
    f, g, h, i, j, k = a + b, b + c, c + d, d + e, e + a, load_lanes(rows, 5)
    for _ in range(100 * _ROUNDS):
        a, b, c, d, e = a * k + k, b * k + k, c * k + k, d * k + k, e * k + k
        f, g, h, i, j = f * k + k, g * k + k, h * k + k, i * k + k, j * k + k
    store_lanes(rows, 0, a + b + c + d + e + f + g + h + i + j)


@kernel
def _stream(rows: np.ndarray) -> None:
    for row in range(len(rows)):
        store_lanes(rows, row, load_lanes(rows, row) + 1.0)


def _least_ns(call: Callable[[], object]) -> float:
    call()
    return 1e6 * min(ms_per_call(call, 10) for _ in range(30))


@cache
def _operations_a_ns() -> float:
    return 100 * _ROUNDS * 10 * 2 * 8 / _least_ns(partial(_multiply_and_add, np.full((6, 8), 0.5, np.float32)))


def _operations(loop: Any) -> int:
    """For each item. The kernel takes eight at a time and has no inner loop, so its code has each operation once."""
    again: Any = kernel(loop.py_func)
    again.use_cache(NullCache())  # what is loaded from a file cannot be read
    again.compile(loop.signatures[0])
    return len(_ARITHMETIC.findall(again.inspect_llvm(loop.signatures[0])))


def _beside_limit(
    name: str, call: Callable[[], object], items: int, arrays: list[np.ndarray], loop: Any = None
) -> Figure:
    """Memory's limit is the time to read and write as many bytes in a row, in whichever cache they fit."""
    ns, size = _least_ns(call) / items, sum(each.nbytes for each in arrays)
    limits = {"memory": _least_ns(partial(_stream, np.zeros((size // 32, 8), np.float32))) / items}
    notes = [f"{ns:.2g} ns each", f"{size / items:.0f} bytes: {limits['memory']:.2g} ns"]
    if loop:
        operations = _operations(loop)
        limits["arithmetic"] = operations / _operations_a_ns()
        notes.append(f"{operations} operations: {limits['arithmetic']:.2g} ns")
    limit = max(limits, key=limits.__getitem__)
    return Figure(name, ns / limits[limit], f"× the limit of {limit}", quality="; ".join(notes))


def _first(domain: str, setup: Setup, frames: int) -> Any:
    world = World(setup)
    for _ in range(frames):
        world.step()
    return world.domains[domain]


@kernel
def _hinges(rows: np.ndarray, hinges: Any) -> None:
    solve_hinges(rows, hinges, 0.003)


@kernel
def _strands(rows: np.ndarray, strands: Any) -> None:
    solve_strands(rows, strands, 0.003)


@kernel
def _velocities(particles: Any) -> None:
    derive_velocity(particles, 1.0)


@kernel
def _hexahedra(particles: Any, hexahedra: Any) -> None:
    solve_hexahedra(particles, hexahedra, 0.001)


@kernel
def _manifolds(work: Any, batches: int) -> None:
    for batch in range(batches):
        contact.solve(work, batch, 0, -1, np.float32(0.003))


def _deformable() -> Iterator[Figure]:
    model = _first("cloth", Setup({"cloth": ClothSetup((square_sheet(100),))}), 6).islands[0].model
    rows, hinges, strands = model.particles.rows, model.hinges, model.strands
    arrays = [rows, hinges.batches.particles, hinges.values, hinges.stretches]
    yield _beside_limit(
        "A hinge of cloth",
        partial(_hinges, rows, hinges),
        hinges.stretches.size,
        arrays,
        _hinges,
    )
    arrays = [rows, strands.particles, strands.values, strands.stretches]
    yield _beside_limit(
        "A link of a strand",
        partial(_strands, rows, strands),
        strands.stretches.size,
        arrays,
        _strands,
    )
    yield _beside_limit("A particle's velocity", partial(_velocities, model.particles), len(rows), [*model.particles])

    cube = soft_box(1, cells=12**3)
    model = _first("cloth", Setup({"cloth": ClothSetup((cube,))}), 1).islands[0].model
    hexahedra = model.solid.hexahedra
    arrays, call = [model.particles.rows, hexahedra.values], partial(_hexahedra, model.particles, hexahedra)
    yield _beside_limit(
        "A hexahedron",
        call,
        8 * len(hexahedra.values),
        arrays,
        _hexahedra,
    )


def _rigid() -> Iterator[Figure]:
    solver = _first("rigid", pile_setup(1.0), 40)._solver
    work, batches = solver._sweeps.work, int(solver._plan.counts[BATCHES])
    work.control[:, IS_ACTIVE] = 1
    arrays = [work.batches[:batches], work.motion]
    yield _beside_limit("A pass over a manifold", partial(_manifolds, work, batches), 8 * batches, arrays)


def _water() -> Iterator[Figure]:
    pond = _first("water", Setup({"water": WaterSetup((pond_of(256, 20),))}), 1).ponds[0]
    pyramid, fields, cells = pond.model.pyramid, pond.fields, pond.grid.wet.size
    arrays = [pyramid.mass, pyramid.potential, pyramid.curvature, pyramid.rise]
    yield _beside_limit("A cell's rate of rise", partial(find_rise, pyramid, 0.0), cells, arrays)
    call = partial(compose, pond.grid, fields, np.zeros_like(fields.foam), Ageing())
    yield _beside_limit("A cell's surface and foam", call, cells, [fields.foam] * 12)


@benchmark
def limits() -> Iterator[Figure]:
    """The innermost loops, on one thread and on the data of the races. 1× would be all that the machine can do."""
    set_thread_count(1)
    yield Figure("Multiplying and adding, eight wide", _operations_a_ns(), "operations a ns")
    for figures in (_deformable, _rigid, _water):
        yield from figures()
