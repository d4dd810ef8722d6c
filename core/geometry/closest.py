"""Closest points between points, segments and triangles. No branches, so all of it also works in lanes."""

from ..compute.jit import inline
from ..compute.vec import Real, Vec3, clamp, dot, like, maximum, select, vec3

_TINY = 1e-30  # keeps a division by a zero length finite


@inline
def closest_on_segment(point: Vec3, a: Vec3, b: Vec3) -> Real:
    """The fraction of the way from a to b."""
    along = b - a
    return clamp(dot(point - a, along) / maximum(dot(along, along), like(along.x, _TINY)), 0.0, 1.0)


@inline
def closest_on_triangle(point: Vec3, a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """The weights of a, b and c."""
    ab, ac, bc, ap, bp = b - a, c - a, c - b, point - a, point - b
    one = like(ab.x, 1)
    s, t, u = closest_on_segment(point, a, b), closest_on_segment(point, a, c), closest_on_segment(point, b, c)
    off_ab, off_ac, off_bc = ap - ab * s, ap - ac * t, bp - bc * u
    gap_ab, gap_ac, gap_bc = dot(off_ab, off_ab), dot(off_ac, off_ac), dot(off_bc, off_bc)
    on_edge = select(gap_ab <= gap_ac, vec3(one - s, s, 0), vec3(one - t, 0, t))
    on_edge = select((gap_bc < gap_ab) & (gap_bc < gap_ac), vec3(0, one - u, u), on_edge)

    bb, cc, mixed, along_b, along_c = dot(ab, ab), dot(ac, ac), dot(ab, ac), dot(ap, ab), dot(ap, ac)
    determinant = bb * cc - mixed * mixed
    v, w = cc * along_b - mixed * along_c, bb * along_c - mixed * along_b
    inside = (v > 0) & (w > 0) & (v + w < determinant)
    return select(inside, vec3(determinant - v - w, v, w) / maximum(determinant, like(one, _TINY)), on_edge)


@inline
def closest_between_segments(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> tuple[Real, Real]:
    """The fractions of the way from a to b and from c to d."""
    first, second, offset = b - a, d - c, a - c
    tiny = like(first.x, _TINY)
    ff, ss, mixed = maximum(dot(first, first), tiny), maximum(dot(second, second), tiny), dot(first, second)
    along_first, along_second = dot(first, offset), dot(second, offset)
    s = clamp((mixed * along_second - ss * along_first) / maximum(ff * ss - mixed * mixed, tiny), 0.0, 1.0)
    t = clamp((mixed * s + along_second) / ss, 0.0, 1.0)
    return clamp((mixed * t - along_first) / ff, 0.0, 1.0), t
