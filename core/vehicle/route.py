"""Turns a drawn curve into what a driver needs: even steps, headings, bends and safe speeds. All seen from above."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..compute.jit import kernel
from ..errors import FlotsamError
from .fitting import Layout
from .records import WAYPOINT
from .setup import Path
from .tuning import BRAKING_FRACTION

STEPS_PER_WHEELBASE = 10
MAX_WAYPOINTS = 1_000_000


@dataclass(frozen=True)
class Route:
    waypoints: np.ndarray  # of WAYPOINT
    spacing: float  # m
    closed: bool
    start: int  # the waypoint beside the car at time zero
    too_tight: np.ndarray | None  # (2,) the sharpest bend, if the car cannot turn so tightly


def plan_route(path: Path, position: np.ndarray, layout: Layout, turning_radius: float, backwards: bool) -> Route:
    """The route runs the way the car faces, whichever way the curve was drawn, unless it ends there."""
    nose, wheelbase = layout.axes[0], layout.wheelbase
    points, spacing = _even_steps(path, wheelbase / STEPS_PER_WHEELBASE)
    start = _nearest(points, position, wheelbase)
    tangent = points[min(start + 1, len(points) - 1)] - points[max(start - 1, 0)]
    flip = tangent[:2] @ nose[:2] < 0
    remaining = start if flip != backwards else len(points) - 1 - start
    if not path.closed and remaining < min(2 * STEPS_PER_WHEELBASE, len(points) // 2):
        flip = not flip
    if flip:
        points, start = points[::-1], len(points) - 1 - start

    line = _rounded(points[:, :2], path.closed)
    curvatures = abs(_directions(line, path.closed)[1])
    too_tight = points[curvatures.argmax(), :2] if curvatures.max() * turning_radius > 1.05 else None
    if too_tight is not None:
        line = _corners_cut(line, path.closed, turning_radius, spacing)
    waypoints = np.zeros(len(points), WAYPOINT)
    waypoints["drawn"], waypoints["point"] = points[:, :2], line
    waypoints["heading"], waypoints["curvature"] = _directions(line, path.closed)
    radii = np.maximum(1 / np.maximum(abs(waypoints["curvature"]), 1e-6), wheelbase)  # no need to crawl
    waypoints["safe_radius_ahead"] = _safe_radii(radii, spacing, path.closed)
    waypoints["safe_radius_behind"] = _safe_radii(radii[::-1], spacing, path.closed)[::-1]
    return Route(waypoints, spacing, path.closed, start, too_tight)


def _even_steps(path: Path, spacing: float) -> tuple[np.ndarray, float]:
    points = np.asarray(path.points, float).reshape(-1, 3)
    if path.closed:
        points = np.concatenate([points, points[:1]])
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1))]
    if not along[-1] >= spacing:
        raise FlotsamError(f'The path "{path.name}" has no length seen from above. Draw a curve, or clear the Path.')
    if along[-1] > spacing * MAX_WAYPOINTS:
        longest = spacing * MAX_WAYPOINTS / 1000
        raise FlotsamError(f'The path "{path.name}" is too long for this car. Keep it under {longest:.3g} km.')
    count = max(round(along[-1] / spacing), 4)
    places = np.linspace(0, along[-1], count + 1)[: count if path.closed else None]
    return np.stack([np.interp(places, along, column) for column in points.T], axis=1), along[-1] / count


def _nearest(points: np.ndarray, position: np.ndarray, wheelbase: float) -> int:
    """Where the curve passes the car more than once, its first pass counts."""
    distances = np.linalg.norm(points - position, axis=1)
    index = int(np.argmax(distances < distances.min() + wheelbase))
    while index + 1 < len(points) and distances[index + 1] < distances[index]:
        index += 1
    return index


def _directions(line: np.ndarray, closed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The heading and the curvature at each point."""
    steps = np.diff(line, axis=0, append=line[:1] if closed else 2 * line[-1:] - line[-2:-1])
    headings = np.arctan2(steps[:, 1], steps[:, 0])
    turns = (headings - np.roll(headings, 1) + np.pi) % (2 * np.pi) - np.pi
    turns[0] *= closed
    return headings - turns / 2, turns / np.maximum(np.linalg.norm(steps, axis=1), 1e-12)


def _smoothed(points: np.ndarray, closed: bool, width: float) -> np.ndarray:
    margin = int(4 * width) + 1
    ends = ((margin, margin), (0, 0))
    padded = np.pad(points, ends, "wrap") if closed else np.pad(points, ends, "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, width, axis=0)[margin:-margin]


def _rounded(points: np.ndarray, closed: bool) -> np.ndarray:
    """Takes the facets off a polyline. Smoothing shrinks bends, so what it removed is smoothed and put back."""
    smooth = _smoothed(points, closed, STEPS_PER_WHEELBASE / 2)
    return smooth + _smoothed(points - smooth, closed, STEPS_PER_WHEELBASE / 2)


def _corners_cut(line: np.ndarray, closed: bool, turning_radius: float, spacing: float) -> np.ndarray:
    """Turns in early for a sharp corner, rather than overshoot it. A hairpin would only sharpen, and is left alone."""
    width, mode = min(1.2 * turning_radius / spacing, 10 * STEPS_PER_WHEELBASE), "wrap" if closed else "nearest"
    cut = _smoothed(line, closed, width)
    before, after = (abs(_directions(each, closed)[1]) for each in (line, cut))
    nearby = 2 * int(2.5 * width) + 1
    eased = (before * turning_radius > 1) & (maximum_filter1d(after, nearby, mode=mode) < 0.8 * before)
    fraction = gaussian_filter1d(maximum_filter1d(eased * 1.0, nearby, mode=mode), width / 2, mode=mode)
    return line + (cut - line) * fraction[:, None]


def _safe_radii(radii: np.ndarray, spacing: float, closed: bool) -> np.ndarray:
    """v² / a at each point: the bend's radius, or less where the car must brake for a later bend or the end."""
    safe_radius = np.tile(radii, 2) if closed else np.r_[radii[:-1], 0.0]
    _brake_in_time(safe_radius, spacing)
    return safe_radius[: len(radii)]


@kernel
def _brake_in_time(safe_radius: np.ndarray, spacing: float) -> None:
    """v² = v₀² + 2 a s, where the brakes get only the grip that the bend leaves."""
    for index in range(len(safe_radius) - 2, -1, -1):
        cornering = min(safe_radius[index + 1] / safe_radius[index], 1.0)
        safe_radius[index] = min(
            safe_radius[index], safe_radius[index + 1] + 2 * BRAKING_FRACTION * (1 - cornering) * spacing
        )
