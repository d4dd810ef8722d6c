import io
import json
import wave

import numpy as np
import pytest
from flotsam.core.effects.debris import MOST_CHIPS, make_debris
from flotsam.core.effects.dust import make_dust
from flotsam.core.effects.export import event_document, read_events
from flotsam.core.effects.forcing import Forcing
from flotsam.core.effects.markers import highlights
from flotsam.core.effects.navigation import Navigator
from flotsam.core.effects.rays import Scenery
from flotsam.core.effects.settings import Agent
from flotsam.core.effects.sound import MOST_CUES, RATE, sound_cues, synthesise, wav_bytes
from flotsam.core.errors import FlotsamError
from flotsam.core.events import BREAK, IMPACT, MATERIALS, REST, join_events, make_events
from flotsam.core.geometry.solids import solid_arrays
from flotsam.core.scene.fields import FORCE, LINE, VORTEX, force_fields
from manifold3d import Manifold

GRAVITY = np.array([0, 0, -9.81])
GROUND = np.array([(-50, -50, 0), (50, -50, 0), (50, 50, 0), (-50, 50, 0)], float), np.array([(0, 1, 2), (0, 2, 3)])
BOUNDS = np.array([(-4, -3, 0), (4, 3, 0)], float)
SOUTH, NORTH = np.array([0, -2, 0]), np.array([0, 2, 0])


def block(size, at):
    return solid_arrays(Manifold.cube(size, True).translate(at))[:2]


def scenery(*solids):
    corners = np.concatenate([np.empty((0, 3, 3)), *(vertices[triangles] for vertices, triangles in solids)])
    return Scenery(corners, np.zeros(len(corners), bool))


def breaks(count=50, **columns):
    usual = {"kind": BREAK, "time": 1.0, "position": (0, 0, 2), "normal": (1, 0, 0), "area": 0.04, "energy": 10}
    return make_events(count, **(usual | columns))


def test_chips_start_on_the_face_fly_without_jumps_and_lie_on_the_ground():
    arcs = make_debris(
        breaks(velocity=(0, 3, 0)), 1, Forcing.steady(GRAVITY), scenery(GROUND), 10, np.random.default_rng(0)
    )
    first = arcs.start == 1
    assert first.sum() == 300
    assert np.abs(arcs.position[first, 0]).max() < 0.005
    assert np.linalg.norm(arcs.position[first] - (0, 0, 2), axis=1).max() < (0.04 / np.pi) ** 0.5 + 0.001
    for chip in range(0, 200, 7):
        own = [column[arcs.chip == chip] for column in arcs]
        _, start, end, position, velocity, pull, *_ = own
        time = (end - start)[:-1, None]
        assert np.array_equal(start[1:], end[:-1])
        assert position[1:] == pytest.approx(position[:-1] + velocity[:-1] * time + pull[:-1] * time**2 / 2, abs=5e-3)
        assert (end[-1], *velocity[-1], *pull[-1]) == (np.inf, 0, 0, 0, 0, 0, 0)
        assert 0 <= position[-1, 2] < 0.01
    assert arcs.position[arcs.end == np.inf, 1].mean() > 1


@pytest.mark.parametrize("gravity", [GRAVITY, np.zeros(3)])
def test_chips_with_nothing_to_hit_fly_on_and_their_number_is_capped(gravity):
    arcs = make_debris(breaks(20_000), 1, Forcing.steady(gravity), scenery(), 1.2, np.random.default_rng(0))
    assert len(np.unique(arcs.chip)) == (arcs.end == np.inf).sum() == MOST_CHIPS
    assert arcs.velocity.any(axis=1).all()


def last_places(arcs, time):
    now = (arcs.start <= time) & (time < arcs.end)
    age = time - arcs.start[now, None]
    return (arcs.position[now] + arcs.velocity[now] * age + arcs.pull[now] * age**2 / 2)[np.argsort(arcs.chip[now])]


def test_a_force_field_accelerates_chips_from_when_it_is_switched_on_and_wind_takes_the_small_ones():
    def fly(*fields):
        forcing = Forcing(np.array([1.5, 2]), [np.zeros(3)] * 2, [force_fields(), force_fields(*fields)])
        return make_debris(breaks(area=1.0), 1, forcing, scenery(), 3, np.random.default_rng(0))

    calm, pushed = fly(), fly({"kind": FORCE, "origin": (-1e4, 0, 0), "strength": 4.0})
    assert (last_places(pushed, 2.5) - last_places(calm, 2.5)).mean(axis=0) == pytest.approx((2, 0, 0), abs=0.05)
    blown = fly({"speed": 20.0})
    gone, sizes = (last_places(blown, 2.5) - last_places(calm, 2.5))[:, 0], calm.size[np.unique(calm.chip, True)[1]]
    assert gone.min() > 0 and np.corrcoef(gone, 1 / sizes)[0, 1] > 0.9


def test_dust_circles_in_a_whirlwind_without_jumps():
    whirl = force_fields({"kind": VORTEX, "shape": LINE, "direction": (0, 0, 1), "strength": 1.0})
    events = breaks(40, position=(6, 0, 2), area=1e-4)
    puffs = make_dust(events, 1, Forcing.steady(GRAVITY, whirl), scenery(), np.random.default_rng(0))
    order = np.lexsort((puffs.start, puffs.puff))
    starts, ends = ((puffs.position + puffs.drift * (t - puffs.born)[:, None])[order] for t in (puffs.start, puffs.end))
    goes_on = np.diff(puffs.puff[order]) == 0
    assert starts[1:][goes_on] == pytest.approx(ends[:-1][goes_on], abs=1e-9)
    age = (puffs.end - puffs.born)[order]
    assert np.unwrap(np.arctan2(ends[:, 1], ends[:, 0]) - age) == pytest.approx(0, abs=0.2)


def test_dust_depends_on_the_material_drifts_with_the_wind_and_knows_its_floor():
    def dust(material):
        events = breaks(100, material=MATERIALS.index(material))
        return make_dust(
            events, 1, Forcing.steady(GRAVITY, force_fields({"speed": 5.0})), scenery(GROUND), np.random.default_rng(0)
        )

    assert len(dust("PLASTER").start) > 10 * len(dust("GLASS").start) > 0
    assert dust("BRICK").drift[:, 0].mean() == pytest.approx(5, abs=0.1)
    assert dust("BRICK").floor == pytest.approx(0, abs=1e-6)


def test_cues_gather_what_happens_together_and_grow_with_its_energy():
    cues = sound_cues(join_events([breaks(10), breaks(1, time=2.0), breaks(1, kind=REST, time=3.0, energy=1e6)]))
    assert [(cue.time, cue.volume) for cue in cues] == [(1, 1), (2, pytest.approx(0.1**0.3))]
    assert len(sound_cues(breaks(5000, time=np.arange(5000) / 10))) == MOST_CUES
    assert sound_cues(make_events()) == []


def test_synthesised_glass_rings_higher_than_concrete_and_every_sound_dies_away():
    pitches = {}
    for material, name in enumerate(MATERIALS):
        samples = synthesise(IMPACT if material % 2 else BREAK, material, 0)
        power = np.abs(np.fft.rfft(samples)) ** 2
        pitches[name] = power @ np.fft.rfftfreq(len(samples), 1 / RATE) / power.sum()
        assert 0.5 < np.abs(samples).max() < 1
        assert np.abs(samples[-500:]).max() < 0.01
    assert pitches["GLASS"] > 4 * pitches["CONCRETE"]
    with wave.open(io.BytesIO(wav_bytes(samples))) as file:
        assert (file.getframerate(), file.getnframes()) == (RATE, len(samples))


def test_highlights_are_the_bursts_the_hardest_hit_and_the_last_rest():
    kinds, times = [BREAK, BREAK, IMPACT, IMPACT, BREAK, REST, BREAK, REST], [1, 1.1, 1.5, 2, 3, 3.5, 4, 5]
    events = make_events(8, kind=kinds, time=times, energy=[5, 5, 1, 9, 4, 0, 0.01, 0])
    found = [(each.time, each.what) for each in highlights(events, np.zeros(8, int))]
    assert found == [(1, "breaks"), (2, "hits"), (3, "breaks"), (5, "rests")]


def test_an_event_file_reads_back_and_a_newer_or_damaged_one_is_refused():
    events = breaks(2, kind=[BREAK, REST], pieces=[(1, 0), (0, -1)], material=3, mass=2.5)
    document = json.loads(json.dumps(event_document(events, 1 + 24 * events.time, ["A", "墙"], 1, 24)))
    read, names = read_events(document)
    assert names == ["A", "墙"]
    assert all(np.allclose(ours, theirs) for ours, theirs in zip(read, events, strict=True))
    for change, words in (({"version": 2}, "newer"), ({"format": ""}, "not a Flotsam"), ({"events": [{}]}, "damaged")):
        with pytest.raises(FlotsamError, match=words):
            read_events(document | change)


def surface_among(*solids, **agent):
    navigator = Navigator(Agent(**agent), BOUNDS, [GROUND, *solids], [])
    navigator.update(0, *[np.empty((0, 4, 4))] * 2, 0.1)
    return navigator.surface()


@pytest.mark.parametrize(
    ("agent", "passes"), [({}, True), ({"radius": 0.55}, False), ({"height": 2.1}, False), ({"step": 0.1}, False)]
)
def test_a_doorway_must_be_wide_high_and_low_enough(agent, passes):
    wall = Manifold.cube((10, 0.3, 4), True) - Manifold.cube((1, 1, 2), True).translate((0, 0, 1.2))
    wall += Manifold.cube((10, 0.3, 1), True).translate((0, 0, 2.7))
    assert surface_among(solid_arrays(wall)[:2], **agent).has_route(0, SOUTH, NORTH) == passes


def test_it_keeps_its_radius_from_solids_and_has_a_roof_but_no_inside():
    centres = surface_among(block((3, 3, 3), (0, 0, 1.4))).centres
    below = centres[centres[:, 2] < 1]
    assert 0.29 < np.linalg.norm(np.maximum(np.abs(below[:, :2]) - 1.5, 0), axis=1).min() < 0.43
    assert set(centres[:, 2].round(2)) == {0, 2.9}


@pytest.mark.parametrize(("angle", "climbs"), [(30, True), (55, False)])
def test_a_ramp_is_walked_up_to_the_agents_slope(angle, climbs):
    ramp = Manifold.cube((3, 3, 0.1)).translate((-1.5, 0, -0.1)).rotate((angle, 0, 0)).translate((0, -1, 0))
    top = np.array([0, 2 * np.cos(np.radians(angle)) - 1, 2 * np.sin(np.radians(angle))])
    assert surface_among(solid_arrays(ramp)[:2]).has_route(0, SOUTH, top) == climbs


def test_only_the_tiles_where_a_piece_left_or_came_to_rest_are_built_again():
    pieces = [block((2, 0.3, 2), (x, 0, 1)) for x in range(-20, 21, 2)]
    navigator = Navigator(Agent(), BOUNDS * 4, [GROUND], pieces)
    still, flying, landed = (np.tile(np.eye(4), (21, 1, 1)) for _ in range(3))
    flying[10, 2, 3], landed[10, :3, 3] = 1, (6, 6, 0)
    counts = []
    for time, (now, later) in enumerate([(still, still), (still, still), (flying, landed), (landed, landed)]):
        navigator.update(time, now, later, 0.1)
        counts.append(navigator.tiles_built)
    assert counts[0] == counts[1] > 100
    assert counts[0] < counts[2] < counts[3] <= counts[0] + 10
    surface = navigator.surface()
    assert [surface.has_route(time, SOUTH, NORTH) for time in range(4)] == [False, False, True, True]

    afresh = Navigator(Agent(), BOUNDS * 4, [GROUND], pieces)
    afresh.update(0, landed, landed, 0.1)
    assert set(map(tuple, surface.at(3).centres)) == set(map(tuple, afresh.surface().centres))


def test_too_fine_a_grid_is_refused():
    with pytest.raises(FlotsamError, match="Agent Radius"):
        surface_among(radius=0.001)
