"""Scripts rely on the operators that a release offered. Entries are only ever added."""

import bpy
import pytest

SCOPES = {"scope": {"ALL", "SELECTED"}}
PATTERNS = {"UNIFORM", "CLUSTERED", "FOCUSED", "RADIAL", "SPLINTERS", "BRICKS", "PAINTED", "POINTS"}
RELEASED = {
    **{f"make_{role}": {} for role in ("cloth", "water", "rigid", "collider", "vehicle")},
    **{f"add_{role}": {"location": set()} for role in ("impact", "anchor", "vortex")},
    **{f"export_{what}": {"filepath": set()} for what in ("events", "navigation")},
    **{name: {} for name in ("remove", "add_point_load", "remove_point_load", "reset_centre_of_mass")},
    **{name: {} for name in ("texture_inside", "use_water_material", "count_crossings", "select_crossings")},
    "fracture": {"chunks": set(), "levels": set(), "seed": set(), "pattern": PATTERNS},
    "cloth_preset": {"preset": {"SILK", "COTTON", "WOOL", "DENIM", "LEATHER", "RUBBER"}},
    "vehicle_preset": {"preset": {"HATCHBACK", "SPORTS_CAR", "OFF_ROADER", "TRUCK"}},
    "bake": SCOPES,
    "free_bake": SCOPES,
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_operator_keeps_its_arguments_and_their_choices(name):
    offered = getattr(bpy.ops.flotsam, name).get_rna_type().properties
    assert set(RELEASED[name]) <= set(offered.keys())
    for argument, choices in RELEASED[name].items():
        assert choices <= {item.identifier for item in getattr(offered[argument], "enum_items", ())}
