import numpy as np
import pytest
from flotsam.core.geometry.surface import cone_volumes
from flotsam.core.water.boats.lines import take_lines
from flotsam.core.water.settings import WATER_DENSITY
from flotsam.testbeds.water import box
from scipy.spatial.transform import Rotation
from water_scenes import frames, pond_of, solid, world_of


def ship(hulls, heading=0.0):
    """Each hull is a box: its length, beam and draught, and its middle. A deck joins them, 0.2 m above the water."""
    span = np.ptp([y for *_, y in hulls])
    parts = [((length, beam, draught + 0.4), (x, y, 0.2 - draught / 2)) for length, beam, draught, x, y in hulls]
    parts.append(((1.5, span + 0.1, 0.3), (0, np.mean([hulls[0][4], hulls[-1][4]]), 0.35)))
    points = np.concatenate([box(size)[0] + at for size, at in parts])
    triangles = np.concatenate([box(1)[1] + 8 * number for number in range(len(parts))])
    return Rotation.from_euler("z", heading).apply(points), triangles


def catamaran(apart):
    return [(4, 0.5, 0.3, 0, -apart / 2), (4, 0.5, 0.3, 0, apart / 2)]


def afloat(hulls, **settings):
    lines = take_lines("Boat", *(shape := ship(hulls)), 0.0, 0.0)
    weight = {"mass": lines.mass, "centre": lines.centre, "inertia": lines.inertia()}
    return solid(shape, (0, 0, 0), boat=lines.boat, **weight, **settings)


OUTRIGGER = [(5, 0.6, 0.3, 0, 0), (2, 0.2, 0.1, 0.8, 2)]
TRIMARAN = [(3, 0.3, 0.1, 0, -2), (5, 0.8, 0.4, 0, 0), (3, 0.3, 0.1, 0, 2)]


@pytest.mark.parametrize("heading", [0, 0.6, np.pi / 2])
@pytest.mark.parametrize("hulls", [catamaran(2), catamaran(5), OUTRIGGER, TRIMARAN])
def test_each_hull_displaces_its_own_volume(hulls, heading):
    lines = take_lines("Boat", *ship(hulls, heading), 0.0, 0.0)
    volumes = np.prod(np.array(hulls)[:, :3], axis=1)
    assert lines.mass == pytest.approx(WATER_DENSITY * volumes.sum(), rel=0.01)
    assert abs(lines.boat.bow @ (np.cos(heading), np.sin(heading), 0)) == pytest.approx(1, abs=1e-3)
    each = cone_volumes(lines.boat.hull[lines.boat.faces]).reshape(len(hulls), -1).sum(axis=1)
    assert each[0] > volumes.max() and (each > volumes.min()).all()


@pytest.mark.parametrize("hulls", [catamaran(2), OUTRIGGER, TRIMARAN])
def test_a_multihull_floats_as_modelled(hulls):
    *_, last = frames(world_of(pond_of(81, 20, depth=5), pieces=[afloat(hulls)]), 4)
    assert np.abs(last["rigid"]["position"]).max() < 0.01 and np.abs(last["rigid"]["orientation"][0, 1:]).max() < 0.005


def test_each_hull_of_a_catamaran_makes_its_own_wake():
    def wake(hulls):
        """Across the track, just behind the sterns."""
        pond = pond_of(121, 24, depth=5)
        *_, last = frames(world_of(pond, pieces=[afloat(hulls, velocity=(3, 0, 0))]), 1)
        x, y, z = last["water"]["positions/0"].T
        behind = last["rigid"]["position"][0, 0] - x
        return [np.abs(z[(behind > 2.2) & (behind < 3.2) & (np.abs(y - at) < 0.3)]).max() for at in (-2.5, 0, 2.5)]

    starboard, between, port = wake(catamaran(5))
    assert starboard == pytest.approx(port, rel=0.05) and between < 0.25 * port
    assert port == pytest.approx(wake(catamaran(5)[1:])[2], rel=0.15)
