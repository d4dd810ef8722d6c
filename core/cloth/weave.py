"""Gives triangles a warp and a weft. Quads need none: their edges are the yarns."""

import numpy as np

from ..deformable.constraints.strands import Strands
from ..deformable.constraints.trellis import Trellis, make_trellis
from ..geometry.edges import edge_keys, half_edges, spans
from ..geometry.surface import area_vectors, unit
from .fabric import Fabric
from .material import EDGE, Links, damping_lag, sheet_modulus
from .net import Net
from .pattern import warps


def make_weave(fabric: Fabric, net: Net, links: Links, strands: Strands) -> Trellis:
    """Only XPBD has it. A particle has the grain of its largest triangle."""
    is_woven = ~fabric.in_quad & (fabric.setting("solver") == "XPBD")[fabric.owner[fabric.triangles[:, 0]]]
    skews, stiffness = np.zeros(links.ends.shape), np.zeros(net.count)
    if is_woven.any():
        woven = np.flatnonzero(is_woven)
        woven = woven[np.argsort(fabric.areas[woven], kind="stable")]
        particles, corners = net.triangles[woven], fabric.cut[fabric.triangles[woven]]
        along = warps(fabric.pattern[woven], corners)
        warp, weft = np.zeros((2, net.count, 3))
        warp[particles], weft[particles] = along[:, None], np.cross(unit(area_vectors(corners)), along)[:, None]

        direction = spans(fabric.cut, links.vertices)[:, None]
        u, v = ((direction * axis[links.ends]).sum(axis=2) for axis in (weft, warp))
        of_quads = np.isin(edge_keys(*links.ends.T), edge_keys(*half_edges(net.triangles[~is_woven]).T))
        skews = 2 * u * v / np.maximum(u * u + v * v, 1e-30) * ((links.kinds == EDGE) & ~of_quads)[:, None]

        area = np.bincount(particles.ravel(), np.repeat(fabric.areas[woven] / 3, 3), net.count)
        shear = fabric.setting("shear_stiffness")[net.owner]
        stiffness = area * sheet_modulus(fabric, shear, net.vertex[:, None])
    return make_trellis(strands, links.ends, skews, stiffness, damping_lag(fabric, net, np.arange(net.count)))
