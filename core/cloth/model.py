"""Everything that a substep reads and writes, built for one net."""

from typing import NamedTuple

import numpy as np

from ..deformable.constraints.bending import Bends, make_bends, relax_hinges
from ..deformable.constraints.distance import Distances, make_distances
from ..deformable.constraints.slow_bending import SlowBending, make_slow_bending
from ..deformable.constraints.springs import Springs
from ..deformable.constraints.strands import REST, Strands, make_strands
from ..deformable.constraints.tethers import Tethers
from ..deformable.constraints.tracing import Paths, trace_paths
from ..deformable.constraints.trellis import Trellis, set_skewed_lengths
from ..deformable.constraints.volume import Volumes
from ..deformable.particles import Particles, make_particles, padded_rows
from ..geometry.bulk import leaving_directions
from ..geometry.surface import norms, unit
from ..soft.solid import Solid, make_solid
from .air import Air, Medium, make_air
from .fabric import Fabric
from .folds import make_folds
from .leashes import Leashes, make_leashes
from .material import DIAGONAL, ROPE, Links, buckling_loads, damping_lag, rope_rigidity
from .net import Net
from .pins import Pins, make_pins
from .setup import HELD
from .springs import make_cloth_springs
from .tethers import make_tethers
from .volumes import make_volumes
from .weave import make_weave


class Model(NamedTuple):
    particles: Particles
    air: Air
    medium: Medium
    pins: Pins
    tethers: Tethers
    strands: Strands  # XPBD and PBD
    trellis: Trellis
    hinges: Bends
    slow_bending: SlowBending
    joints: Bends
    springs: Springs  # mass-spring
    seams: Distances
    volumes: Volumes
    leashes: Leashes
    solid: Solid


def make_model(fabric: Fabric, net: Net, links: Links, positions: np.ndarray, sewn_pose: np.ndarray, h: float) -> Model:
    """`sewn_pose` has the fabric's vertices with the closed seams shut, and `h` is the longest substep."""
    sprung = (fabric.setting("solver") == "MASS_SPRING")[net.owner]
    pose, seams = sewn_pose[net.vertex], net.of_vertex[fabric.seams]
    pins = make_pins(fabric, net)
    held = np.zeros(net.count, bool)
    held[pins.particles[pins.weights >= HELD]] = True

    paths = trace_paths(links.ends, links.kinds, _outward(fabric, net, links, sewn_pose), links.kinds == ROPE)
    is_spring = sprung[links.ends[:, 0]]
    strands = _make_strands(fabric, net, links, paths.through(~is_spring))
    springs, in_rows = make_cloth_springs(fabric, net, links, paths, is_spring, held, h)
    return Model(
        particles=make_particles(positions, 1 / net.mass),
        air=make_air(fabric, net),
        medium=Medium(padded_rows(net.count), padded_rows(net.count)),
        pins=pins,
        tethers=make_tethers(fabric, net, held & ~sprung, pose),
        strands=strands,
        trellis=make_weave(fabric, net, links, strands),
        hinges=_make_hinges(fabric, net, held, ~in_rows),
        slow_bending=make_slow_bending(net.count),
        joints=_make_joints(fabric, net, links, paths, (links.kinds == ROPE) & ~is_spring, held),
        springs=springs,
        seams=make_distances(seams, fabric.seam_gaps(), np.zeros(len(seams)), pose[: seams.max(initial=-1) + 1]),
        volumes=make_volumes(fabric, net, pose if (seams[:, 0] == seams[:, 1]).any() else fabric.cut[net.vertex]),
        leashes=make_leashes(fabric, net, pins),
        solid=make_solid(fabric, net),
    )


def shears_of(model: Model) -> np.ndarray:
    """For each row of the particles."""
    shear = model.trellis.shear
    return shear[:, 0].copy() if len(shear) else np.zeros(len(model.particles.rows), np.float32)


def set_shears(model: Model, shears: np.ndarray) -> None:
    if len(model.trellis.shear):
        model.trellis.shear[: len(shears), 0] = shears


def relax_dashpots(model: Model) -> None:
    """For a model that takes over cloth in motion, which dashpots that began from the rest shape would jerk."""
    rows, strands = model.particles.rows, model.strands
    relax_hinges(rows, model.hinges)
    points = rows[strands.particles, :3]
    set_skewed_lengths(strands, model.trellis)
    stretches = norms(points[1:] - points[:-1]) - strands.values[:-1, REST]
    strands.stretches[:-1] = np.maximum(stretches, 0) * (strands.links[:-1] >= 0)


def _make_strands(fabric: Fabric, net: Net, links: Links, paths: Paths) -> Strands:
    first = links.ends[:, 0]
    hard = (fabric.setting("solver") == "PBD")[net.owner[first]] & (links.kinds != DIAGONAL)
    compliance = np.where(hard, 0, 1 / np.maximum(links.stiffness, 1e-12))
    return make_strands(
        links.ends, links.rest, compliance, buckling_loads(fabric, net, links), damping_lag(fabric, net, first), paths
    )


def _make_hinges(fabric: Fabric, net: Net, held: np.ndarray, chosen: np.ndarray) -> Bends:
    particles, rest_angle, stiffness = make_folds(fabric, net, held, chosen.astype(float))
    return make_bends(particles, net.patch, rest_angle, stiffness, damping_lag(fabric, net, particles[:, 0]))


def _outward(fabric: Fabric, net: Net, links: Links, sewn_pose: np.ndarray) -> np.ndarray:
    """The direction in which each link leaves each of its ends: as cut, or on a seam as if that were pressed flat."""
    here, outward = links.vertices.ravel(), leaving_directions(fabric.cut, links.vertices)
    seams = net.of_vertex[fabric.seams]
    is_sewn = np.bincount(seams[seams[:, 0] == seams[:, 1], 0], minlength=net.count) > 0
    sewn = np.flatnonzero(is_sewn[links.ends.ravel()])
    particle, posed = links.ends.ravel()[sewn], unit(sewn_pose[here[sewn ^ 1]] - sewn_pose[here[sewn]])
    on_seam = is_sewn[links.ends.ravel()[sewn ^ 1]] & (links.kinds[sewn >> 1] != DIAGONAL)
    seam_direction = np.zeros((net.count, 3))
    seam_direction[particle[on_seam]] = posed[on_seam]
    along = np.sum(posed * seam_direction[particle], axis=1)
    across = np.sqrt(np.maximum(1 - along**2, 0)) * np.where(here[sewn] == net.vertex[particle], 1, -1)
    outward[sewn] = np.c_[along, across, np.zeros(len(sewn))]
    return outward


def _make_joints(fabric: Fabric, net: Net, links: Links, paths: Paths, chosen: np.ndarray, held: np.ndarray) -> Bends:
    """A kink of depth C between links l₁ and l₂ is a curvature of 2 C / (l₁ l₂), over half of both."""
    particles, pairs = paths.successions(links.ends, chosen)
    first, second = links.rest[pairs.T]
    share = first / (first + second)
    a, b, c = fabric.cut[net.vertex[particles.T]]
    kink = np.linalg.norm(b - a - (c - a) * share[:, None], axis=1)
    stiffness = 2 * rope_rigidity(fabric, net.vertex[particles[:, 1]]) * (first + second) / (first * second) ** 2
    stiffness[held[particles].sum(axis=1) == 2] *= 2  # at a clamp, the bend spans half a link
    return make_bends(particles, net.patch, np.where(kink > 1e-4 * first, kink, 0), stiffness, share)
