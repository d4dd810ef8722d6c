"""The destruction solver's tuning. Materials are in `settings`."""

# Blows
SLOWEST_BLOW = 0.75  # m/s: a slower contact is a load
SLOWEST_CRUSH = 0.005  # m/s: the same, for a contact whose force crushes the material, as a press's does
RELAYS = 3  # loose bodies through which a blow is handed on
BACKING_COSINE = 0.3  # between a contact's push and straight against a blow, above which it backs the struck body
MOST_STAGES = 16  # of one blow
BLOW_TOLERANCE = 0.03  # of the stress solve in a stage, in the energy norm
LEAST_REGION = 40  # pieces around a blow, in which stress is solved
MOST_REGION = 600  # a cap on that
REGION_WORK = 4.0  # between the two, it grows until shattering it would take this many times the work done
KINETIC_FRACTION = 0.9  # of the energy, above which nothing holds the struck pieces. A bending wave has up to 3/4
OVERLOAD_BAND = 0.85  # bonds whose overloads are within this factor break in the order of their nearness
RESOLVE_ENERGY = 0.05  # of an island's kinetic energy: its step is solved again if bonds that broke had stopped more
BLAST_OFFSET = 0.2  # from a piece's centre towards its nearest point: where a blast pushes it, so that it tumbles
SLOWEST_IMPACT = 0.5  # m/s, for an event: a settling pile would otherwise fill the stream

# Stress under load
CHECK_PERIOD = 1 / 24  # s between stress solves, over which loads are averaged, at any frame rate
CRACKS_PER_CHECK = 8  # how often stress may break bonds and be solved again in one check
LOAD_CHANGE = 0.05  # of all the load on an actor: a smaller change needs no new solve
PIECE_LOAD_CHANGE = 0.005  # of a piece's tensile capacity: a larger change on one piece does
STRESS_TOLERANCE = 2e-5  # per piece, as small actors are cheap to solve well
LOOSEST_STRESS_TOLERANCE = 0.015  # a cap on that
MOST_ITERATIONS = 300  # of conjugate gradients
SAFE_USAGE = 0.5  # stress over strength, below which no bond fails, however damaged it is
MOST_CLOSURE_ROUNDS = 4  # solves that find which cracks and supports are closed
CLOSURE_TOLERANCE = 0.02  # of the force on an actor's cracks: a smaller change ends those solves
FAILING_TIME = 0.03  # s for which a sound bond would last at twice its limit
FAILURE_WINDOW = 1.25  # bonds due to fail within this factor of the first one's time fail before the next solve
CRACK_FRICTION = 0.6  # the friction coefficient of a bond's face, whole or cracked
SUPPORT_COSINE = 0.3  # between a normal force and straight up, above which a contact is a support
SUPPORT_STIFFNESS = 10.0  # relative to that of the supported piece
WINDWARD_PRESSURE, LEEWARD_PRESSURE = 0.8, -0.4  # a wall's pressure coefficients (EN 1991-1-4, 7.2.2)
SETTLING_TIME = 0.5  # s: what fails untouched before this gets the warning about its own weight
LEAST_LOAD = 0.05  # of a structure's weight: under more than this it does not count as untouched

# Pins and steel
PIN_SLACK = 0.02  # of a chunk's size: a pin that is pulled farther from its actor tears
FOOT_CLEARANCE = 0.25  # of a chunk's size: how far a pin may be above the ground that it stands on
FOOT_DEPTH = 2.0  # and how far below
PULL_OUT = 0.5  # of a chunk's length: how far bars stretch and slip before they part
HINGE_RECOVERY = 0.2  # of a plastic hinge's drift, removed in one substep
