"""Stable neo-Hookean box cells (Macklin and Müller 2021) that bend without locking, with a rest shape that yields.

A cell is trilinear in coordinates from -1 to 1. Its eight corners make seven *modes*: three that are linear, and four
hourglass modes. The deformation F is taken at one point, the centre of the cell's material. Its energy is
½ μ V |F|² + ½ λ V (det F - 1 - μ / λ)². The two constraints pull against each other even at rest, so they are solved as
one block. A cell that is flat or inside out is pushed back like any other.

The hourglass modes bend and twist the cell. They get the energy that this takes in an elastic solid, and none for the
shear and the change of volume that a trilinear cell cannot avoid in bending.
Every strain also has a viscous stress.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import gather_rows, lane_bits, load_lanes, load_lanes3, scatter_rows, store_lanes3
from ...compute.numbers import LANES
from ...compute.rotation import Mat3, apply, apply_transposed, product, transposed
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, clamp, cross, dot, maximum, minimum, select, sqrt, vec3
from ..batching import Batches, in_lanes, make_batches
from ..particles import Particles
from ..tuning import MOST_DISTORTION, MOST_FLOW

# A cell's corners, with z changing fastest; or its modes x, y, z, yz, xz, xy, xyz.
Vectors: TypeAlias = tuple[Vec3, ...]

# Rows of `values`. The rest shape comes first: the gradients of the three coordinates in 1/m, and the four hourglass
# modes along the cell's axes in m.
_BENT, SHAPE = 9, 21
_CENTRE, _VARIANCE, _PER_HALF = range(SHAPE, SHAPE + 9, 3)  # the last is 2 / side, in 1/m
_SHEAR, _VOLUME, _YIELD, _CRUSH, _VISCOSITY, _STEEPEST, _POISSON = range(SHAPE + 9, SHAPE + 16)
_SHORTEST = 0.5  # of its rest length: a shorter axis counts as this long, or its direction would turn too readily
_MOST_BEND = 0.5  # of the shortest half side: a larger hourglass mode is about to turn a corner inside out
_FOLDED = 0.75  # the same, from which on the cell counts as wholly folded


class Hexahedra(NamedTuple):
    batches: Batches
    values: np.ndarray  # (b, 37, 8) float32
    chosen: np.ndarray  # (b, 8) the cell in each lane
    yields: bool
    unfolds: np.ndarray  # (b, 8) float32: 1 for the cells of a body that has been smashed, else 0


def make_hexahedra(corners: np.ndarray, rest: np.ndarray, patch_of: np.ndarray, materials: np.ndarray) -> Hexahedra:
    """`corners` are (c, 8), of boxes. `materials` is (c, 11).

    It has μ V and λ V in J; the yield strain or 0; how far the volume yields, 0 to 1; 2 η V; and the mean and the
    variance of the material's three coordinates.
    """
    halves = (rest[corners[:, [4, 2, 1]]] - rest[corners[:, :1]]) / 2
    gradients = np.linalg.inv(halves.swapaxes(1, 2)).reshape(-1, _BENT)
    shear, volume, strain, crush, viscosity, *moments = materials.T
    batches, chosen = make_batches(corners, patch_of)
    shape = *gradients.T, *np.zeros((SHAPE - _BENT, len(corners))), *moments, *(1 / np.linalg.norm(halves, axis=2)).T
    steepest, poisson = MOST_DISTORTION**2 * np.square(gradients).sum(axis=1), (1 - shear / volume) / 2
    strength = shear, volume, np.where(strain > 0, strain, 1e9), crush, viscosity, steepest, poisson
    return Hexahedra(
        batches, in_lanes(chosen, *shape, *strength), chosen, bool(strain.any()), np.zeros(chosen.shape, np.float32)
    )


@routine
def solve_hexahedra(particles: Particles, hexahedra: Hexahedra, h: float) -> None:
    phases = hexahedra.batches.phase_starts
    for phase in range(len(phases) - 1):
        parallel_for(_solve_patch, phases[phase + 1] - phases[phase], (phases[phase], particles, hexahedra, h))


@kernel
def mark_inverted(rows: np.ndarray, hexahedra: Hexahedra, is_inverted: np.ndarray) -> None:
    """Marks the first corner of each cell that is flat or inside out at its middle."""
    table, values = hexahedra.batches.particles, hexahedra.values
    for batch in range(len(table)):
        x, y, z = _modes_of(_gathered(rows, table, batch)[0])[:3]
        a, b, c = load_lanes3(values, batch, 0), load_lanes3(values, batch, 3), load_lanes3(values, batch, 6)
        lanes = lane_bits(dot(x, cross(y, z)) * dot(a, cross(b, c)) <= 0)
        for lane in range(LANES):
            if lanes >> lane & 1:
                is_inverted[table[batch, 0, lane]] = True


@inline
def _times(columns: Mat3, other: Mat3) -> Mat3:
    """Matrices are kept by columns here."""
    return product(other, columns)


@inline
def _gathered(rows: np.ndarray, table: np.ndarray, batch: int) -> tuple[Vectors, tuple[Real, ...]]:
    a, b = gather_rows(rows, table, (batch, 0)), gather_rows(rows, table, (batch, 1))
    c, d = gather_rows(rows, table, (batch, 2)), gather_rows(rows, table, (batch, 3))
    e, f = gather_rows(rows, table, (batch, 4)), gather_rows(rows, table, (batch, 5))
    g, h = gather_rows(rows, table, (batch, 6)), gather_rows(rows, table, (batch, 7))
    return (a[0], b[0], c[0], d[0], e[0], f[0], g[0], h[0]), (a[1], b[1], c[1], d[1], e[1], f[1], g[1], h[1])


@inline
def _modes_of(p: Vectors) -> Vectors:
    """By the Walsh-Hadamard transform. Differences come first, to keep the digits of a cell far from the origin."""
    a, b, c, d = p[4] - p[0], p[5] - p[1], p[6] - p[2], p[7] - p[3]
    ya, yb = (p[2] - p[0]) + (p[6] - p[4]), (p[3] - p[1]) + (p[7] - p[5])
    z = (p[1] - p[0]) + (p[3] - p[2]) + (p[5] - p[4]) + (p[7] - p[6])
    x, xz, xy, xyz = (a + b) + (c + d), (b - a) + (d - c), (c + d) - (a + b), (d - c) - (b - a)
    return x * 0.125, (ya + yb) * 0.125, z * 0.125, (yb - ya) * 0.125, xz * 0.125, xy * 0.125, xyz * 0.125


@inline
def _at_corners(on_modes: Vectors) -> Vectors:
    """The transpose of `_modes_of`: it takes forces on the modes to the corners."""
    x, y, z, yz, xz, xy, xyz = on_modes
    a, b, c, d = (yz - y - z) * 0.125, (z - y - yz) * 0.125, (y - z - yz) * 0.125, (y + z + yz) * 0.125
    low, high, low_z, high_z = (x - xy) * 0.125, (x + xy) * 0.125, (xz - xyz) * 0.125, (xz + xyz) * 0.125
    e, f, g, h = low - low_z, low + low_z, high - high_z, high + high_z
    return a - e, b - f, c - g, d - h, a + e, b + f, c + g, d + h


@inline
def _tangents(modes: Vectors, at: Vec3) -> Mat3:
    """The derivatives by the three coordinates."""
    x, y, z, yz, xz, xy, xyz = modes
    return (
        x + xy * at.y + xz * at.z + xyz * (at.y * at.z),
        y + xy * at.x + yz * at.z + xyz * (at.x * at.z),
        z + xz * at.x + yz * at.y + xyz * (at.x * at.y),
    )


@inline
def _on_modes(on_tangents: Mat3, at: Vec3) -> Vectors:
    """The transpose of `_tangents`."""
    x, y, z = on_tangents
    xyz = x * (at.y * at.z) + y * (at.x * at.z) + z * (at.x * at.y)
    return x, y, z, y * at.z + z * at.y, x * at.z + z * at.x, x * at.y + y * at.x, xyz


@inline
def _weighed(m: tuple[Real, ...], a: Vectors, b: Vectors) -> Real:
    low = m[0] * dot(a[0], b[0]) + m[1] * dot(a[1], b[1]) + m[2] * dot(a[2], b[2]) + m[3] * dot(a[3], b[3])
    return low + m[4] * dot(a[4], b[4]) + m[5] * dot(a[5], b[5]) + m[6] * dot(a[6], b[6]) + m[7] * dot(a[7], b[7])


@inline
def _bends(axes: Mat3, modes: Vectors) -> Vectors:
    """The hourglass modes along the axes."""
    return apply(axes, modes[3]), apply(axes, modes[4]), apply(axes, modes[5]), apply(axes, modes[6])


@inline
def _sum(first: Vectors, second: Vectors, scale: Real) -> Vectors:
    """Of two sets of bends."""
    a, b, c, d = second
    return first[0] + a * scale, first[1] + b * scale, first[2] + c * scale, first[3] + d * scale


@inline
def _moments(bends: Vectors, values: np.ndarray, batch: int, scale: Real) -> Vectors:
    """The derivatives of the energy by the bends, for μ V = `scale`.

    Across each axis the strains along the other two change steadily, as in a plate, and so does the shear between them.
    """
    (yz, xz, xy, xyz), poisson = bends, load_lanes(values, (batch, _POISSON))
    per, variance = load_lanes3(values, batch, _PER_HALF), load_lanes3(values, batch, _VARIANCE)
    shear = variance * scale
    plate = shear * (2 / (1 - poisson))
    y_by_x, z_by_x, x_by_y, z_by_y = xy.y * per.y, xz.z * per.z, xy.x * per.x, yz.z * per.z
    x_by_z, y_by_z = xz.x * per.x, yz.y * per.y
    about_x, about_y = shear.x * (xz.y * per.z + xy.z * per.y), shear.y * (yz.x * per.z + xy.z * per.x)
    about_z = shear.z * (yz.x * per.y + xz.y * per.x)
    warping = vec3(shear.y * variance.z, shear.x * variance.z, shear.x * variance.y) * (2 + 2 * poisson)
    return (
        vec3(
            about_y * per.z + about_z * per.y,
            plate.z * (y_by_z + poisson * x_by_z) * per.y,
            plate.y * (z_by_y + poisson * x_by_y) * per.z,
        ),
        vec3(
            plate.z * (x_by_z + poisson * y_by_z) * per.x,
            about_x * per.z + about_z * per.x,
            plate.x * (z_by_x + poisson * y_by_x) * per.z,
        ),
        vec3(
            plate.y * (x_by_y + poisson * z_by_y) * per.x,
            plate.x * (y_by_x + poisson * z_by_x) * per.y,
            about_x * per.y + about_y * per.x,
        ),
        warping * xyz * per * per,
    )


@inline
def _across(vectors: Mat3, axes: Mat3, per_length: Vec3) -> Mat3:
    """How far each axis turns if its tangent changes by that vector. It is its own transpose."""
    return (
        (vectors[0] - axes[0] * dot(axes[0], vectors[0])) * per_length.x,
        (vectors[1] - axes[1] * dot(axes[1], vectors[1])) * per_length.y,
        (vectors[2] - axes[2] * dot(axes[2], vectors[2])) * per_length.z,
    )


@inline
def _bending_forces(moments: Vectors, modes: Vectors, axes: Mat3, per_length: Vec3, at: Vec3, more: Vectors) -> Vectors:
    """At the corners, with `more` on the modes. The axes take their part, so that there is no torque."""
    (a, b, c, d), curved, last = moments, (modes[3], modes[4], modes[5]), modes[6]
    x, y, z = _times(curved, transposed((a, b, c)))
    x, y, z, yz, xz, xy, xyz = _on_modes(
        _across((x + last * d.x, y + last * d.y, z + last * d.z), axes, per_length), at
    )
    yz, xz, xy, xyz = (
        yz + apply_transposed(axes, a),
        xz + apply_transposed(axes, b),
        xy + apply_transposed(axes, c),
        xyz + apply_transposed(axes, d),
    )
    return _at_corners((x + more[0], y + more[1], z + more[2], yz + more[3], xz + more[4], xy + more[5], xyz + more[6]))


@inline
def _excess(mode: Vec3, per_half: Real) -> Vec3:
    return mode * maximum(1 - _MOST_BEND / (sqrt(dot(mode, mode)) * per_half + 1e-9), 0)


@inline
def _foldedness(modes: Vectors, per_half: Vec3) -> Real:
    """From 0 to 1. While a body unfolds, such cells keep no volume: that at their centres would lock the folds in."""
    yz, xz, xy, xyz = modes[3], modes[4], modes[5], modes[6]
    square = maximum(maximum(dot(yz, yz), dot(xz, xz)), maximum(dot(xy, xy), dot(xyz, xyz)))
    bend = sqrt(square) * maximum(per_half.x, maximum(per_half.y, per_half.z))
    return clamp((bend - _MOST_BEND) * (1 / (_FOLDED - _MOST_BEND)), 0, 1)


@inline
def _unfolding(modes: Vectors, per_half: Vec3, shear: Real) -> Vectors:
    """Forces on the modes of a cell that is folded or wrung, whose axes no longer tell how it is bent."""
    per, none = maximum(per_half.x, maximum(per_half.y, per_half.z)), modes[0] * 0
    stiffness = 2 * shear * per * per
    yz, xz, xy, xyz = _excess(modes[3], per), _excess(modes[4], per), _excess(modes[5], per), _excess(modes[6], per)
    return none, none, none, yz * stiffness, xz * stiffness, xy * stiffness, xyz * stiffness


@inline
def _viscous_stress(speeds: Mat3, gradients: Mat3, scale: Real) -> Mat3:
    """On the tangents. `gradients` are the coordinates' present ones, so that it has no moment."""
    x, y, z = _times(speeds, transposed(gradients))
    xy, xz, yz = 0.5 * (x.y + y.x), 0.5 * (x.z + z.x), 0.5 * (y.z + z.y)
    return _times((vec3(x.x, xy, xz) * scale, vec3(xy, y.y, yz) * scale, vec3(xz, yz, z.z) * scale), gradients)


@inline
def _yield(values: np.ndarray, batch: int, f: Mat3, shape: Mat3) -> None:
    """Moves the rest shape towards the present one, by as much of the strain as is past the yield."""
    xx, yy, zz = dot(f[0], f[0]), dot(f[1], f[1]), dot(f[2], f[2])
    xy, xz, yz = 0.5 * dot(f[0], f[1]), 0.5 * dot(f[0], f[2]), 0.5 * dot(f[1], f[2])
    mean = (xx + yy + zz) * (1 / 3)
    neutral = mean + (1 - mean) * load_lanes(values, (batch, _CRUSH))
    strain = vec3(0.5 * (xx - neutral), xy, xz), vec3(xy, 0.5 * (yy - neutral), yz), vec3(xz, yz, 0.5 * (zz - neutral))
    size = sqrt(dot(strain[0], strain[0]) + dot(strain[1], strain[1]) + dot(strain[2], strain[2]))
    excess = size - load_lanes(values, (batch, _YIELD))
    if lane_bits(excess > 0):
        flow = minimum(maximum(excess, 0), MOST_FLOW) / maximum(size, 1e-9)
        a = shape[0] - apply_transposed(strain, shape[0]) * flow
        b, c = (
            shape[1] - apply_transposed(strain, shape[1]) * flow,
            shape[2] - apply_transposed(strain, shape[2]) * flow,
        )
        is_sound = dot(a, a) + dot(b, b) + dot(c, c) < load_lanes(values, (batch, _STEEPEST))
        is_sound &= dot(f[0], cross(f[1], f[2])) > 0.2
        for axis, moved in enumerate((a, b, c)):
            store_lanes3(values, batch, 3 * axis, select(is_sound, moved, shape[axis]))


@inline
def _yield_in_bending(values: np.ndarray, batch: int, bends: Vectors) -> None:
    """A bend is fully plastic at 1.5 times the moment at which its outer fibres yield."""
    per, strain = load_lanes3(values, batch, _PER_HALF), 1.5 * load_lanes(values, (batch, _YIELD))
    half = vec3(1 / per.x, 1 / per.y, 1 / per.z)
    elastic, most = half * strain, half * (1 - 1 / MOST_DISTORTION)
    for mode, bend in enumerate(bends):
        rest = load_lanes3(values, batch, _BENT + 3 * mode)
        rest = minimum(maximum(rest, bend - elastic), bend + elastic)
        store_lanes3(values, batch, _BENT + 3 * mode, minimum(maximum(rest, -most), most))


@routine
def _solve_patch(item: int, first: int, particles: Particles, hexahedra: Hexahedra, h: float) -> None:
    (table, starts, _, _), values = hexahedra.batches, hexahedra.values
    rows, velocity = particles.rows, particles.velocity
    for batch in range(starts[first + item], starts[first + item + 1]):
        (points, masses), at = _gathered(rows, table, batch), load_lanes3(values, batch, _CENTRE)
        shape = load_lanes3(values, batch, 0), load_lanes3(values, batch, 3), load_lanes3(values, batch, 6)
        modes = _modes_of(points)
        tangents = _tangents(modes, at)
        f = _times(tangents, transposed(shape))
        cofactor = cross(f[1], f[2]), cross(f[2], f[0]), cross(f[0], f[1])
        gradients = _times(cofactor, shape)
        stretching, swelling = _at_corners(_on_modes(_times(f, shape), at)), _at_corners(_on_modes(gradients, at))

        # With x the first multiplier over |F|, and y the second.
        per_half, shear = load_lanes3(values, batch, _PER_HALF), load_lanes(values, (batch, _SHEAR)) * (h * h)
        whole = 1 - _foldedness(modes, per_half) * load_lanes(hexahedra.unfolds, batch)
        volume = load_lanes(values, (batch, _VOLUME)) * (h * h) * whole
        per_square = shear / maximum(dot(f[0], f[0]) + dot(f[1], f[1]) + dot(f[2], f[2]), 1e-12)
        both, swollen = _weighed(masses, stretching, swelling), _weighed(masses, swelling, swelling)
        xx, xy = 1 + per_square * _weighed(masses, stretching, stretching), per_square * both
        yx, yy = volume * both, 1 + volume * swollen
        wanted, per_determinant = shear * whole - volume * (dot(f[0], cofactor[0]) - 1), 1 / (xx * yy - xy * yx)
        x, y = (-shear * yy - xy * wanted) * per_determinant, (xx * wanted + yx * shear) * per_determinant

        p, q, r = tangents
        per_length = minimum(vec3(1 / sqrt(dot(p, p)), 1 / sqrt(dot(q, q)), 1 / sqrt(dot(r, r))), per_half / _SHORTEST)
        axes = p * per_length.x, q * per_length.y, r * per_length.z
        bends = _bends(axes, modes)
        at_rest = (
            load_lanes3(values, batch, _BENT),
            load_lanes3(values, batch, _BENT + 3),
            load_lanes3(values, batch, _BENT + 6),
            load_lanes3(values, batch, _BENT + 9),
        )
        elastic = _moments(_sum(bends, at_rest, -1.0), values, batch, shear)
        pushes = _bending_forces(elastic, modes, axes, per_length, at, _unfolding(modes, per_half, shear))

        # Viscosity is implicit, by an upper bound on how readily the corners give way to it.
        speeds = _gathered(velocity, table, batch)[0]
        rates = _modes_of(speeds)
        stretch_rates, viscous = _tangents(rates, at), load_lanes(values, (batch, _VISCOSITY)) * h
        stress = _viscous_stress(stretch_rates, gradients, viscous / (1 + viscous * swollen))
        bend_rates = _sum(_bends(axes, rates), _bends(_across(stretch_rates, axes, per_length), modes), 1.0)
        lightness = (masses[0] + masses[1] + masses[2] + masses[3] + masses[4] + masses[5] + masses[6] + masses[7]) / 16
        lightness *= dot(per_half, per_half)
        slowing = _moments(bend_rates, values, batch, 0.5 * viscous / (1 + viscous * lightness))
        drags = _bending_forces(slowing, modes, axes, per_length, at, _on_modes(stress, at))
        for corner in range(8):
            slowed, mass = drags[corner] * masses[corner], masses[corner]
            scatter_rows(velocity, table, (batch, corner), speeds[corner] - slowed, x * 0)
            moved = (stretching[corner] * x + swelling[corner] * y - pushes[corner]) * mass - slowed * h
            scatter_rows(rows, table, (batch, corner), points[corner] + moved, mass)
        if hexahedra.yields:
            _yield(values, batch, f, shape)
            _yield_in_bending(values, batch, bends)
