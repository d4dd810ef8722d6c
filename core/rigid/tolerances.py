"""The solver's tuning. Lengths are shares of a hull's radius, so that a cup behaves like a tower block."""

SUBSTEP_RATE = 288.0  # Hz, for pieces of ORDINARY_RADIUS and up
ORDINARY_RADIUS = 0.15  # m; smaller pieces fall their own length sooner, and get more substeps
STACK_SAG = 0.007  # of its height, at most; a stack that would sag more also gets more substeps
MOST_EXTRA_SUBSTEPS = 4.0  # as a factor

CONTACT_FREQUENCY = 1 / 6  # of the substep rate; any stiffer, and a heavy body rocks on a light one
CONTACT_DAMPING = 10.0  # ratio
PARTING_RATE = 4.0  # radii a second at which overlaps are pushed apart,
FASTEST_PARTING = 1.0  # and m/s at most
LARGEST_BURDEN = 8.0  # times its own mass, beyond which a body under a load is braced,
BLOW = 0.5  # unless something meets it at these m/s
SLOWEST_BOUNCE = 0.3  # m/s

HARD_BLOW = 1.0  # m/s. A body that is struck so fast gets extra passes,
HARD_PATCHES = 3  # if that is in so many patches at once,
HARD_MASS_RATIO = 4.0  # or by a body so many times as heavy,
SETTLED = 0.03  # until a pass changes no speed by these m/s
MOST_EXTRA_PASSES = 48

MARGIN = 0.04  # contacts are made this far ahead,
LEAST_MARGIN = 0.002  # plus these metres: a tick's fall from rest
SLOP = 0.1  # of the margin: an overlap this thin is a seam to slide over, not a step
REUSE = 0.02  # contact points are kept until the pair has shifted this far
SAME_PATCH = 0.9995  # cosine between normals, above which triangles share one contact patch
ROLLING_RESISTANCE = 0.02  # of a ball: resisting torque over load x radius

TREMOR = 0.05  # of √(g radius): a supported body slower than this loses speed twice as fast as it otherwise would
SLEEP_AFTER = 0.5  # s
STIR = 0.015  # a body that strays this far is not at rest,
LARGEST_STIR = 0.004  # nor one that strays these metres
ADRIFT = 0.05  # the share of that which is allowed to a body that touches nothing
