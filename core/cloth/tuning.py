"""The cloth solver's tuning. That of contact and of single constraints is in `deformable/tuning.py`."""

from ..scene.ticks import TICK_RATE

# Substeps
LEAST_RATE, MOST_RATE = 3 * TICK_RATE, 600 * TICK_RATE  # Hz
MOST_WORK = 2e8  # particle-substeps a second, past which a dense cloth is allowed to be softer than it should
HINGE_RATE = 2.1  # the substep rate over the hinges' frequency, from which on they are about right
AMPLE_HINGE_RATE = 6.0  # and from which on light border particles and tight folds are too
FINE_EDGES = 0.1  # the quantile of the edges' lengths that sets the hinges' own step
AIMED_STRAIN = 0.012  # that 1% of the edges exceed, at quality 1
RETAKEN_STRAIN = 0.017  # above which the span is taken again
SHORTENING_WEIGHT = 2 / 3  # of the warp and weft of quads, against stretch: it is seen less
RATE_EASING = 2.5  # 1/s: how fast the rate falls when the load has gone
WATCHED_EDGES = 3000  # of each cloth, whose strain sets the rate
SNAG_STRAIN, MOST_STRAINED = 0.4, 1024  # the strain of one edge at which cloth counts as caught; how many are looked at
FACING_RATE = 2 * TICK_RATE  # Hz at which the air sees which way the cloth faces

# Material
DAMPING_LAG = 0.025  # s by which strain follows stress, at a damping of 1
SLIVER_AREA = 0.02  # of a typical edge squared: the area that a sliver counts as
TRIANGLE_FACTOR = 1.25  # a strip of triangles can also curl across its width, which makes it this much softer
YARN_FIRMNESS = 7.0  # the buckling load of the warp and weft of quads, over that of other links
LIGHTEST_PARTICLE = 0.1  # of a cloth's median particle: a few tiny faces must not set the step for all
HALF_WEIGHT_FREQUENCY = 20.0  # rad/s: at weight 0.5 a particle sags g / ω² = 2.5 cm from its target
MOST_TETHERS = 4  # for each particle, each to another group of pins
TETHER_SLACK = 0.0005  # of their length
TETHER_GIVE = 2.0  # how much softer than the cloth itself they are, so that rubber still stretches
BACKSTOP_RADIUS = 0.25  # m: the backstop is a ball, so that cloth which has swung far aside is free of it

# Air and water
SKIN_FRICTION = 0.02  # the coefficient of the air's friction on both sides of a sheet
MOST_GROWTH = 9.0  # of the area that pressure acts on, so that a soft balloon cannot swell for ever
AIR_TURBULENCE = 0.2  # m/s, root mean square: air is never so still that slow motion goes on for ever
FREEBOARD = 0.1  # of a pond's resolution above its surface, so that the two meshes do not flicker through each other
WET_DRAG = 0.05  # the drag coefficient of a limp sheet in water: between that along it and that across it
WET_CREEP = 0.008  # m/s that is added to its speed for that drag
LEAST_WET_RATE = 20.0  # 1/s at which wet cloth takes on the water's velocity
RADIATION = 0.5  # of √(g / size): the rate at which a soft body loses its motion to waves
SURFACING, FASTEST_RISE = 12.0, 0.4  # how fast sunken cloth rises: 1/s times its depth, and m/s at most

# Rigid bodies
HEAVIEST_TIE = 300.0  # times its own mass: a heavier particle would not move enough for float32 to tell the pull
LENT_FRACTION = 0.3  # of each tick's force on a body, which joins the steady load that the rigid solver applies
# A blow is not steady. Lent and taken off again, it would bend the path, and so cost angular momentum.
STEADY_GROWTH = 50.0  # m/s² by which a push may exceed the steady part, and still count in full
MOST_LENT_TURN = 0.02  # rad by which the steady load alone may turn a body in a tick
WAKING_PUSH = 0.02  # of gravity: a smaller change of the push leaves a body asleep

# Islands
PARTING_TIME = 0.75  # s for which cloths must stay apart: a new island costs as much as many frames
PARTING_LOOKAHEAD = 0.25  # s
