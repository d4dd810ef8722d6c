"""`object.flotsam.cloth`."""

from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Mesh, Object, PropertyGroup

from ...core.cloth.settings import ClothSettings
from .declare import KEYED, bookkeeping, number


class FlotsamCloth(PropertyGroup):
    defaults = (ClothSettings(),)

    solver: EnumProperty(
        name="Solver",
        items=[
            ("XPBD", "XPBD", "Every stiffness is the material's own", 0),
            ("PBD", "PBD", "Edges keep their length, whatever the stretch stiffness", 1),
            ("MASS_SPRING", "Mass-Spring", "Structural, shear and bend springs, integrated by Verlet. Slower", 2),
        ],
    )
    quality: number("Quality", "Scales the substeps. More takes longer and stretches less", (0.1, 10))
    warm_up: number(
        "Warm-Up",
        "How long it settles before the first frame, while a rig comes from its rest pose",
        (0, 30),
        soft_max=5,
        unit="TIME_ABSOLUTE",
    )

    subframe_keys: IntProperty(
        name="Subframe Keys",
        description="How many keys may go between two frames, where a plain blend would cross a collider",
        min=0,
        max=8,
    )

    area_density: number("Weight (kg/m²)", "Mass of a square metre", (0.005, 50), soft_max=2, step=1)
    stretch_stiffness: number(
        "Stretch (N/m)",
        "Pull on a metre's width that would double its length",
        (1, 1e6),
        precision=0,
        step=1000,
        options=KEYED,
    )
    shear_stiffness: number(
        "Shear (N/m)",
        "How hard the weave resists being skewed",
        (0.1, 1e6),
        precision=1,
        step=100,
        options=KEYED,
    )
    bending_length: number(
        "Bending Length",
        "An overhang of twice this length droops by 41.5 degrees. More is stiffer",
        (0, 10),
        soft_max=0.2,
        step=0.1,
        precision=3,
        unit="LENGTH",
        options=KEYED,
    )
    rope_density: number("Rope (kg/m)", "Mass of a metre of loose edge", (1e-4, 100), precision=3, step=1)
    damping: number(
        "Damping", "How soon it stops bouncing and quivering. 1 is like fabric", (0, 20), soft_max=4, options=KEYED
    )
    air_drag: number(
        "Air Drag", "How strongly air and wind act on it. 1 is real air", (0, 10), soft_max=2, options=KEYED
    )
    shelter: number(
        "Shelter", "How much of the wind is kept off by cloth and colliders upwind. 1 is real", (0, 1), subtype="FACTOR"
    )
    stiffness_group: StringProperty(name="Stiffness Group", description="Vertices where it is stiffer")
    stiffening: number("Stiffening", "What a weight of 1 multiplies stretch, shear and bending length by", (0.05, 20))
    bending_group: StringProperty(name="Bending Group", description="Vertices where it bends less, or more")
    bending_factor: number("Bending Factor", "What a weight of 1 multiplies the bending length by", (0.05, 20))
    mass_group: StringProperty(name="Mass Group", description="Vertices where it is heavier, such as a weighted hem")
    mass_factor: number("Mass Factor", "What a weight of 1 multiplies the mass by", (0.05, 100), soft_max=20)
    friction_group: StringProperty(name="Friction Group", description="Vertices where it grips more, or less")
    painted_friction: number("Painted Friction", "The friction at a weight of 1", (0, 10), soft_max=2)
    shrink_group: StringProperty(name="Shrink Group", description="Only these vertices shrink, by their weights")

    attach: BoolProperty(
        name="Attach Parts",
        description="Sew borders that touch, let buttons and pockets ride, and move solidified parts as one sheet",
    )
    use_proxy: BoolProperty(name="Proxy", description="Simulate a coarser sheet, which the mesh follows")
    proxy_spacing: number(
        "Proxy Spacing",
        "The length of its edges. 0 makes a proxy only of a mesh that is denser than the fabric can use",
        (0, 10),
        soft_max=0.1,
        step=0.1,
        precision=3,
        unit="LENGTH",
    )
    rest_key: StringProperty(name="Rest Shape", description="The shape key in which it is unstrained")
    rest_from_uvs: BoolProperty(
        name="Rest from UVs", description="It is unstrained when it lies flat, in the shape of its UV islands"
    )
    use_folds: BoolProperty(name="Folds", description="Edges that are marked sharp keep an angle, as if pressed")
    fold_angle: number(
        "Fold Angle",
        "How far they turn from flat. 0 is as modelled. A flat edge folds to a ridge, or below 0 to a valley",
        (-3.0, 3.0),
        subtype="ANGLE",
    )
    curve: bookkeeping(PointerProperty, type=Object)  # that a rope was made along
    start_pose: PointerProperty(
        type=Mesh, name="Start Pose", description="Where its vertices begin", options={"HIDDEN"}
    )

    max_distance: number(
        "Max Distance",
        "How far it may go from its own animation. 0 is any",
        (0, 100),
        soft_max=1,
        step=1,
        unit="LENGTH",
    )
    distance_group: StringProperty(name="Distance Group", description="Weights that multiply Max Distance")
    use_backstop: BoolProperty(name="Backstop", description="Keep it from sinking behind its own animated surface")
    backstop: number(
        "Depth", "How far behind that surface it may go", (0, 10), soft_max=0.1, step=0.1, precision=3, unit="LENGTH"
    )
    inertia: number(
        "Inertia", "How much it feels the starts, stops and turns of its pins. 1 is real", (0, 1), subtype="FACTOR"
    )

    pin_group: StringProperty(
        name="Pin Group",
        description="Vertices that follow the object's own animation: exactly at weight 1, loosely below",
    )
    pin_strength: number(
        "Pin Strength", "Multiplies the pin weights. Key it to 0 to let go", (0, 1), subtype="FACTOR", options=KEYED
    )

    layer: IntProperty(
        name="Layer",
        description="Where two cloths cross, the higher one is drawn to the front of the lower",
        min=-100,
        max=100,
    )
    self_collision: BoolProperty(name="Self Collision", description="Keep it from passing through itself")
    thickness: number(
        "Thickness",
        "The gap that contact keeps. 0 chooses it from the mesh",
        (0, 1),
        soft_max=0.05,
        step=0.1,
        precision=3,
        unit="LENGTH",
    )

    sewing: BoolProperty(
        name="Sewing", description="Loose edges between faces draw shut as seams. Other loose edges are ropes"
    )
    shrink: number(
        "Shrink", "The fraction of its size that it loses. Below 0 it grows", (-1, 0.9), step=1, options=KEYED
    )
    pressure: number(
        "Pressure (Pa)",
        "Of the air inside a closed shape, above that outside",
        (-1e4, 1e4),
        soft_min=-50,
        soft_max=200,
        step=100,
        options=KEYED,
    )
    keep_volume: BoolProperty(
        name="Keep Volume", description="Closed parts keep the volume that they are modelled with"
    )
    fitting_time: number(
        "Fitting Time",
        "How long seams take to close, and shrinking and pressure to set in. It starts with the warm-up",
        (0, 60),
        soft_max=5,
        unit="TIME_ABSOLUTE",
    )

    tearing: EnumProperty(
        name="Tears",
        items=[
            ("NEVER", "Never", "It does not tear", 0),
            ("ANYWHERE", "Anywhere", "Any edge can tear", 1),
            ("MARKED", "Along Marked Edges", "Only edges marked with Edge > Mark Seam can tear", 2),
        ],
    )
    tear_strain: number(
        "Tear Strain",
        "The fraction of its length by which it stretches before it tears",
        (0.01, 10),
        default=0.15,
        soft_max=1,
        step=1,
    )
    hide_tears: BoolProperty(
        name="Hide Tears to Come",
        description="Add a Weld modifier to the bake, so that edges shade as one until they tear",
        default=True,
    )


CLASSES = (FlotsamCloth,)
ON_OBJECT = {"cloth": FlotsamCloth}
