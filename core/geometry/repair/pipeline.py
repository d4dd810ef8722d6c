"""Makes one sound solid of whatever mesh an artist has, and says what that took."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from manifold3d import Manifold, ManifoldError

from ...errors import FlotsamError
from ..solids import bounds_of, to_solid, unite, windings
from ..surface import cone_volumes, norms, sample_surface
from .cleaning import Surface, oriented, patches_in, snapped, stitched, welded, without_needless_faces
from .closing import borders, capped, thickened
from .remesh import remeshed, wrapped_fraction
from .self_union import buried_fraction, untangled

MOST_PARTS = 25_000
_WELD = 5e-5  # of the mesh's size
_ROUNDING = 3e-7  # of the mesh's size
_THICKNESS = 0.01  # of the mesh's size
_SHEET_CAPS = 0.25  # a patch is a sheet when caps would be more than this fraction of its closed area
_FLAT = 1e-5  # volume over area and size, below which a closed patch holds nothing
_DETAIL = 0.1  # of the solid parts' area: a smaller dome, such as an eye, is closed like them
_SLIGHTLY_CROSSED = 0.002  # of the area; less is left to the cuts, which unite what overlaps within a chunk
_BADLY_CROSSED = 0.05

_WORDS = {
    "welded": "welded {n:,} doubled point{s}",
    "dropped": "dropped {n:,} empty or doubled face{s}",
    "stitched": "stitched {n:,} T-junction{s}",
    "turned": "turned {n:,} face{s} the right way out",
    "filled": "filled {n:,} hole{s}",
    "thickened": "thickened {n:,} sheet{s} to {mm:g} mm",
    "united": "united {n:,} overlapping parts",
    "untangled": "resolved where it crosses itself",
    "remeshed": "remeshed it, which loses fine detail",
}


def repair(
    vertices: np.ndarray,
    triangles: np.ndarray,
    fill: str = "AUTO",
    thickness: float = 0.0,
    progress: Callable[[float], None] = lambda _: None,
) -> tuple[Manifold, list[str]]:
    """The solid's tags are the numbers of the given triangles. `fill` is AUTO, SOLID or SHELL."""
    if not len(triangles):
        raise FlotsamError("it has no faces. Give it a surface.")
    surface = Surface(np.asarray(vertices, float), np.asarray(triangles, int), np.arange(len(triangles)))
    if not np.isfinite(surface.corners).all():
        raise FlotsamError("some of its vertices are not finite. Delete them, or mend the modifier that makes them.")
    size = float(norms(np.ptp(surface.corners.reshape(-1, 3), axis=0)))
    if not surface.area > 1e-10 * size**2:
        raise FlotsamError("its faces have no area. Check its scale.")
    thickness = thickness or _THICKNESS * size

    done: Counter[str] = Counter()
    surface, done["welded"] = welded(surface, _WELD * size)
    surface = without_needless_faces(surface)
    done["dropped"] = len(triangles) - len(surface.triangles)
    if not len(surface.triangles):
        raise FlotsamError("its faces are too thin to cut. Give them some width.")
    surface, done["stitched"] = stitched(surface, _WELD * size)
    surface, done["turned"] = oriented(surface)
    progress(0.2)
    try:
        solid = _solid(surface, fill, thickness, size, done, progress)
    except ManifoldError:
        solid = None
    if solid is None:
        solid, done = remeshed(surface, progress), Counter(remeshed=1)
    if solid.is_empty() or not solid.volume() > 1e-12 * size**3:
        raise FlotsamError("it encloses no volume. Set Fill to Shell, and give it a Thickness.")
    return solid, [_told(step, done[step], thickness) for step in _WORDS if done[step]]


def _told(step: str, count: int, thickness: float) -> str:
    return _WORDS[step].format(n=count, s="" if count == 1 else "s", mm=float(f"{1000 * thickness:.3g}"))


def _solid(
    surface: Surface, fill: str, thickness: float, size: float, done: Counter[str], progress: Callable[[float], None]
) -> Manifold | None:
    """None if only a remesh will do."""
    patches = patches_in(surface)
    if 1 < len(patches) <= MOST_PARTS:
        patches = patches_in(snapped(surface, _ROUNDING * size))
    if len(patches) > MOST_PARTS:
        raise FlotsamError(f"it has over {MOST_PARTS:,} loose parts. Merge its vertices by distance, or remesh it.")
    closed, sheets = _close(patches, fill, size, done, progress)
    if fill != "SHELL" and len(sheets) > 1 and sum(each.area for each in sheets) > 0.5 * surface.area:  # noqa: SIM102
        if wrapped_fraction(surface, size) > (0.55 if fill == "SOLID" else 0.9):  # loose faces around a volume
            return None
    solid = _combine(closed, done)
    progress(0.6)
    if fill == "SHELL":
        sheets = [_facing_out(sheet) for sheet in sheets]
    elif closed:
        sheets = [sheet for sheet in sheets if not _is_inside(sheet, solid, size)]
    elif fill == "SOLID":
        return Manifold()
    shells = [thickened(sheet, thickness) for sheet in sheets]
    done["thickened"] = len(shells)
    parts = [_untangled(to_solid(each.vertices, each.triangles, each.tags), done) for each in shells]
    solid = unite([solid, *parts]) if parts else solid
    progress(0.8)
    return None if not sheets and not solid.is_empty() and buried_fraction(solid) > _BADLY_CROSSED else solid


def _close(
    patches: list[Surface], fill: str, size: float, done: Counter[str], progress: Callable[[float], None]
) -> tuple[list[Surface], list[Surface]]:
    """The patches that bound a volume, with their holes filled, and those that are sheets."""
    patches = [patch for patch in patches if patch.area > 1e-12 * size**2]
    if fill == "SHELL":
        return [], patches
    closed, sheets, domes = [], [], []
    for number, patch in enumerate(patches):
        progress(0.2 + 0.3 * number / len(patches))
        loops = borders(patch)
        whole = capped(patch, loops) if loops else patch
        if abs(_volume(whole)) < _FLAT * whole.area**1.5:
            sheets.append(patch)
        elif fill == "SOLID" or patch.area >= (1 - _SHEET_CAPS) * whole.area:
            closed.append(whole)
            done["filled"] += len(loops)
        else:
            domes.append((patch, whole, len(loops)))
    solid_area = sum(each.area for each in closed)
    for patch, whole, holes in domes:
        if patch.area < _DETAIL * solid_area:
            closed.append(whole)
            done["filled"] += holes
        else:
            sheets.append(patch)
    return closed, sheets


def _volume(surface: Surface) -> float:
    return float(cone_volumes(surface.corners - surface.vertices.mean(axis=0)).sum())


def _facing_out(patch: Surface) -> Surface:
    """A closed patch is hollowed inwards, whichever way its normals point."""
    return patch.flipped() if not borders(patch) and _volume(patch) < 0 else patch


def _combine(closed: list[Surface], done: Counter[str]) -> Manifold:
    """Unites the parts. One that lies within another and faces the other way is a cavity."""
    volumes = np.array([_volume(each) for each in closed])
    order = np.argsort(-np.abs(volumes), kind="stable")
    parts, inverted = [closed[row] for row in order], volumes[order] < 0
    outward = [part.flipped() if flip else part for part, flip in zip(parts, inverted, strict=True)]
    solids = [_untangled(to_solid(each.vertices, each.triangles, each.tags), done) for each in outward]
    boxes = np.array([bounds_of(solid) for solid in solids])

    depths = np.zeros(len(parts), int)  # even for matter, odd for a cavity
    for row in range(1, len(parts)) if inverted.any() else ():
        slack = 1e-6 * np.ptp(boxes[row], axis=0).max()
        around = ((boxes[:row, 0] <= boxes[row, 0] + slack) & (boxes[:row, 1] >= boxes[row, 1] - slack)).all(axis=1)
        samples = sample_surface(parts[row].corners, 32)[0]
        samples += 1e-4 * (samples.mean(axis=0) - samples)
        for host in np.flatnonzero(around)[::-1]:
            if (windings(solids[host], samples) > 0).all():
                depths[row] = depths[host] + (inverted[row] != inverted[host])
                break
    done["turned"] += sum(len(parts[row].tags) for row in np.flatnonzero(inverted != depths % 2))

    result = Manifold()
    for depth in np.unique(depths):
        members = [solids[row] for row in np.flatnonzero(depths == depth)]
        layer = unite(members)
        if len(members) > 1 and (lost := len(members) - len(layer.decompose())) > 0:
            done["united"] += lost + 1
        result = layer if depth == 0 else result - layer if depth % 2 else result + layer
    return result


def _untangled(solid: Manifold, done: Counter[str]) -> Manifold:
    if solid.num_tri() <= 12 or buried_fraction(solid) <= _SLIGHTLY_CROSSED:
        return solid
    done["untangled"] = 1
    return untangled(solid)


def _is_inside(sheet: Surface, solid: Manifold, size: float) -> bool:
    """True of a wall that was left between two joined blocks."""
    samples = sample_surface(sheet.corners, 32)[0]
    nudge = 1e-5 * size * np.array([0.53, 0.61, 0.59])
    return bool(((windings(solid, samples + nudge) > 0) | (windings(solid, samples - nudge) > 0)).all())
