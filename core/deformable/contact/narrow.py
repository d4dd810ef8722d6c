"""The narrow phase. One pass looks back for pairs that hit since the safe pose, and ahead for those about to touch."""

from typing import Any, NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import lane, lane_bits, load_lanes, load_lanes3, splat, store_lanes, store_lanes3
from ...compute.memory import stack_lanes
from ...compute.reductions import lowest_bit
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, clamp, cross, dot, length, maximum, minimum, normalized, select
from ..tuning import DEEP, HEAD_ON, MOST_ADVANCES, REACH, REPAIRED_GAP, REST_FRACTION, RIM_GAP, RIM_REACH, SKIN, SLIDING
from .broad import Overlaps
from .features import (
    between,
    farthest_move,
    gap_along,
    load_points,
    measure,
    nearest,
    sides_share,
    squareness,
    weighted,
)
from .pairs import GAP, NORMAL, PairLists
from .prune import features_in_range, unparted_pairs
from .surface import Surface
from .tree import Paths, Tree
from .waivers import is_waived

_QUEUE = 1024  # pairs
_BATCHES = _QUEUE // 8 + 1
_MOST_FROM_TWO_LEAVES = 24 * 24
_SUSPECTS, _NEAR, _VERDICTS = 2, 3, 4  # queues; 0 holds vertex-triangle pairs and 1 edge-edge pairs


class Findings(NamedTuple):
    hits: PairLists
    contacts: PairLists
    queues: np.ndarray  # (tasks, 5, 4, _QUEUE / 8, 8) int32: scratch


class Look(NamedTuple):
    back: bool
    ahead: bool
    resolution: float  # m: pairs nearer than this are on no side that float32 could tell


def new_queues(tasks: int) -> np.ndarray:
    return np.zeros((tasks, 5, 4, _BATCHES, 8), np.int32)


@kernel
def inspect(surface: Surface, tree: Tree, paths: Paths, overlaps: Overlaps, look: Look, findings: Findings) -> None:
    parallel_for(_inspect_list, len(overlaps.counts), (surface, tree, paths, overlaps, look, findings))


@routine
def _inspect_list(
    task: int, surface: Surface, tree: Tree, paths: Paths, overlaps: Overlaps, look: Look, found: Findings
) -> None:
    found.hits.counts[task] = found.contacts.counts[task] = 0
    queues, listed = found.queues[task], overlaps.pairs[task]
    face_reach, rim_reach = (REACH, RIM_REACH) if look.ahead else (SKIN, SKIN)
    points = lines = 0
    for entry in range(overlaps.counts[task]):
        first, second = listed[entry, 0], listed[entry, 1]
        pairs = unparted_pairs(surface, paths, first, second, listed[entry, 2], face_reach, rim_reach)
        if pairs:
            owned = int(surface.vertices[second]), int(surface.edges[second])
            if second >= 8 * surface.cloth_branches:
                owned = features_in_range(surface, tree, paths, first, second)
            points, lines = _enqueue(surface, first, second, pairs, owned, queues, points, lines)
        is_last = entry == overlaps.counts[task] - 1
        if is_last or max(points, lines) > _QUEUE - _MOST_FROM_TWO_LEAVES:
            for kind in range(2):
                edges = kind == 1
                suspects, near = _sift(paths, look, queues, lines if edges else points, edges)
                _look_back(paths, look, queues[_SUSPECTS], suspects, edges, found.hits, task)
                _look_ahead(paths, look, queues[_NEAR], near, edges, found.contacts, task)
            points = lines = 0


@inline
def _enqueue(
    surface: Surface,
    first: int,
    second: int,
    pairs: int,
    owned: tuple[int, int],
    queues: np.ndarray,
    points: int,
    lines: int,
) -> tuple[int, int]:
    """Queues the pairs of features that these triangles own. `owned` has the second leaf's vertices and edges."""
    ours, theirs = surface.corners[first].flat, surface.corners[second].flat
    vertices, edges = np.int64(surface.vertices[first]), np.int64(surface.edges[first])
    faces, their_faces = np.int64(surface.faces[first]), np.int64(surface.faces[second])
    while pairs:
        a, b = lowest_bit(pairs) >> 3, lowest_bit(pairs) & 7
        pairs &= pairs - 1
        p, q = (ours[a], ours[a + 8], ours[a + 16]), (theirs[b], theirs[b + 8], theirs[b + 16])
        # All fifteen pairs are written, and those that are not owned are overwritten: no branch to mispredict.
        for i in range(3):
            _put(queues[0], points, p[i], q[0], q[1], q[2])
            points += vertices >> 3 * a + i & their_faces >> b & 1
            _put(queues[0], points, q[i], p[0], p[1], p[2])
            points += owned[0] >> 3 * b + i & faces >> a & 1
            for j in range(3):
                _put(queues[1], lines, p[i], p[(i + 1) % 3], q[j], q[(j + 1) % 3])
                lines += edges >> 3 * a + i & owned[1] >> 3 * b + j & 1
    return points, lines


@inline
def _put(queue: np.ndarray, at: int, a: int, b: int, c: int, d: int) -> None:
    flat, stride = queue.flat, _QUEUE + 8
    flat[at], flat[at + stride], flat[at + 2 * stride], flat[at + 3 * stride] = a, b, c, d


@inline
def _pass_on(paths: Paths, source: np.ndarray, batch: int, chosen: int, queue: np.ndarray, count: int) -> int:
    flat, stride = source.flat, _QUEUE + 8
    while chosen:
        at = 8 * batch + lowest_bit(chosen)
        chosen &= chosen - 1
        a, b, c, d = flat[at], flat[at + stride], flat[at + 2 * stride], flat[at + 3 * stride]
        _put(queue, count, a, b, c, d)
        count += 1 - int(is_waived(paths.waivers, a, b, c, d))
    return count


@inline
def _in_use(batch: int, count: int) -> int:
    """The lanes past the end of a queue hold older pairs, which are safe to load."""
    return (1 << min(8, count - 8 * batch)) - 1


@routine
def _sift(paths: Paths, look: Look, queues: np.ndarray, count: int, edges: bool) -> tuple[int, int]:
    """Clears most pairs by one plane between their sides, and passes on the others."""
    queue, verdicts, suspects, near = queues[int(edges)], queues[_VERDICTS], 0, 0
    planes = stack_lanes(_BATCHES, 6)
    for batch in range((count + 7) // 8):  # short and free of branches, so that the processor overlaps the batches
        now, radii = load_points(paths.now, queue, batch)
        weights, inside = nearest(now, edges)
        normal = weighted(now, weights)
        store_lanes3(planes, batch, 0, normal)
        store_lanes(planes, (batch, 3), gap_along(normal, now, edges))
        store_lanes(planes, (batch, 4), radii[0] + radii[3])
        store_lanes(planes, (batch, 5), _reach(inside, edges))
    for batch in range((count + 7) // 8):
        normal, gap = load_lanes3(planes, batch, 0), load_lanes(planes, (batch, 3))
        thickness = load_lanes(planes, (batch, 4)) * length(normal) + 1e-30  # on the scale of the gaps
        safe, ids = load_points(paths.safe, queue, batch)
        unproven = minimum(gap, gap_along(normal, safe, edges)) < SKIN * thickness
        ahead, tangles = load_points(paths.ahead, queue, batch)
        close = minimum(gap, gap_along(normal, ahead, edges)) < load_lanes(planes, (batch, 5)) * thickness
        tested = _in_use(batch, count) & ~lane_bits(sides_share(ids, edges) | sides_share(tangles, edges))
        verdicts.flat[2 * batch], verdicts.flat[2 * batch + 1] = tested & lane_bits(unproven), tested & lane_bits(close)
    for batch in range((count + 7) // 8):
        if look.back:
            suspects = _pass_on(paths, queue, batch, verdicts.flat[2 * batch], queues[_SUSPECTS], suspects)
        if look.ahead:
            near = _pass_on(paths, queue, batch, verdicts.flat[2 * batch + 1], queues[_NEAR], near)
    return suspects, near


@inline
def _resolution(look: Look, points: Any, inside: Any) -> Real:
    """Near the rim of a huge triangle, the closest point is only as exact as its far corners."""
    return look.resolution + select(inside, 0.0, 3e-7 * maximum(length(points[1]), length(points[2])))


@inline
def _reach(inside: Any, edges: bool) -> Real:
    """A pair that meets at its rim mostly repeats a neighbour that meets inside."""
    return select(inside, splat(REACH), RIM_GAP + 0.1 if edges else RIM_REACH)


@inline
def _thickness(paths: Paths, queue: np.ndarray, batch: int, radii: Any, weights: Vec3) -> tuple[Real, Any]:
    """Also tells where the second side is an obstacle."""
    rest, objects = load_points(paths.rest, queue, batch)
    whole = radii[0] + radii[3]
    among_neighbours = minimum(whole, REST_FRACTION * length(weighted(rest, weights)))
    return select(objects[0] == objects[3], among_neighbours, whole), radii[3] == 0


@routine
def _look_back(
    paths: Paths, look: Look, queue: np.ndarray, count: int, edges: bool, hits: PairLists, task: int
) -> None:
    """Conservative advancement: steps through time no farther than the pair is sure to stay apart."""
    for batch in range((count + 7) // 8):
        now, radii = load_points(paths.now, queue, batch)
        safe, _ = load_points(paths.safe, queue, batch)
        start, normal, weights, inside = measure(safe, edges)
        thickness, _ = _thickness(paths, queue, batch, radii, weights)
        skin, speed = minimum(SKIN * thickness, 0.9 * start), farthest_move(safe, now, edges)
        aim, distance, time = 0.8 * skin, start, splat(0.0)
        unproven = start > _resolution(look, safe, inside)
        for _ in range(MOST_ADVANCES):
            here, end = gap_along(normal, between(safe, now, time), edges), gap_along(normal, now, edges)
            by_plane = select(here > aim, (1.0 - time) * (here - aim) / maximum(here - end, splat(1e-30)), 0.0)
            step = maximum(by_plane, (distance - aim) / maximum(speed, splat(1e-30)))
            moving = unproven & (distance >= skin)
            time = select(moving, time + step, time)
            unproven &= time < 1
            if not lane_bits(moving & unproven):
                break
            distance, normal, weights, _ = measure(between(safe, now, minimum(time, splat(1.0))), edges)
        gap = minimum(REPAIRED_GAP * thickness, 2.0 * start)
        _report(queue, batch, _in_use(batch, count) & lane_bits(unproven), weights, normal, gap, hits, task)


@routine
def _look_ahead(
    paths: Paths, look: Look, queue: np.ndarray, count: int, edges: bool, contacts: PairLists, task: int
) -> None:
    """Gives each pair the plane that it will touch on: the plane of the present would stop pairs that only pass."""
    for batch in range((count + 7) // 8):
        now, radii = load_points(paths.now, queue, batch)
        ahead, _ = load_points(paths.ahead, queue, batch)
        distance, normal, weights, inside = measure(now, edges)
        thickness, on_obstacle = _thickness(paths, queue, batch, radii, weights)
        sided = distance > _resolution(look, now, inside)
        if not edges and lane_bits(~sided):  # cloth laid exactly on a floor belongs on its front
            normal = select(sided, normal, normalized(cross(now[1] - now[0], now[2] - now[0])))
            settled = ~sided & on_obstacle
        else:
            settled = distance < -np.inf
        time, end = splat(0.0), gap_along(normal, ahead, edges)
        slides = farthest_move(now, ahead, edges) > SLIDING * thickness
        closing, deep = sided & (slides | ~inside | (distance > thickness)), DEEP * thickness
        for _ in range(4):
            closing &= (end < minimum(distance, thickness) - 0.03 * thickness) & (time < 1) & (distance > deep)
            if not lane_bits(closing):
                break
            time += (1.0 - time) * clamp((distance - 0.8 * deep) / maximum(distance - end, splat(1e-30)), 0.0, 1.0)
            later, turned, shifted, within = measure(between(now, ahead, time), edges)
            closing &= (later < distance) & (later > look.resolution)
            distance, normal = select(closing, later, distance), select(closing, turned, normal)
            weights, inside = select(closing, shifted, weights), (closing & within) | (~closing & inside)
            end = gap_along(normal, ahead, edges)
        kept = (sided | settled) & (distance < _reach(inside, edges) * thickness)
        # A path that meets a rim from the side has mostly gone through the next face, which will stop it first.
        across = normalized(cross(now[0] if edges else now[1] - now[0], now[2] - now[1]))
        kept &= inside | (time <= 0) | (distance > deep) | (abs(dot(across, normal)) > HEAD_ON)
        if edges:
            thickness *= RIM_GAP + (1 - RIM_GAP) * squareness(now, weights)
        # A pair that slides off its plane, and so never comes deep, is only lifted by as much as it comes too near.
        passes = slides & (distance > deep) & (end < minimum(distance, thickness) - 0.03 * thickness)
        passes |= ~inside & (distance > thickness)
        gap = select(passes, minimum(thickness, end + maximum(thickness - distance, splat(0.0))), thickness)
        kept &= gap > 0.5 * thickness
        _report(queue, batch, _in_use(batch, count) & lane_bits(kept), weights, normal, gap, contacts, task)


@routine
def _report(
    queue: np.ndarray, batch: int, chosen: int, weights: Vec3, normal: Vec3, gap: Real, lists: PairLists, task: int
) -> None:
    count = lists.counts[task]
    while chosen:
        which = lowest_bit(chosen)
        chosen &= chosen - 1
        if count < lists.rows.shape[1]:
            rows, values = lists.rows[task, count], lists.values[task, count]
            for slot in range(4):
                rows[slot] = queue[slot, batch, which]
            w, n = lane(weights, which), lane(normal, which)
            values[0], values[1], values[2], values[3] = -(w.x + w.y + w.z), w.x, w.y, w.z
            values[NORMAL], values[NORMAL + 1], values[NORMAL + 2], values[GAP] = n.x, n.y, n.z, lane(gap, which)
        count += 1
    lists.counts[task] = count
