"""The tuning of constraints and of contact, for cloth and soft bodies."""

# Constraints
# A link that is pushed buckles: it stops passing force along the strand, and pushes back only so hard.
BUCKLING_STRAIN = 0.003
HARDENING = 20.0  # the buckling load grows by this much of itself for each unit of strain
LARGEST_PUSH = 0.25  # fraction of its length by which a link may part its ends in a substep
HINGE_FADING = 0.4  # rad before a flat fold. There the moment changes its sign, and at full strength it would chatter.
JAMMING_SHEAR = 0.7  # the shear at which yarns touch their neighbours: 45°
MOST_DISTORTION = 1.6  # of a hexahedron's shape gradients, against its first: beyond it, it no longer yields
MOST_FLOW = 0.1  # of strain, in one substep

# The thickness that is chosen from the mesh
FRACTION_OF_EDGE = 0.4
THICKEST = 0.004  # m, unless the mesh is so coarse that this is under
LEAST_FRACTION_OF_EDGE = 0.04
THINNEST = 0.0002  # m

# Finding pairs. Distances are in fractions of a pair's thickness.
SKIN = 0.1  # coming nearer than this is a hit
REACH = 1.6  # pairs that face each other this near are contacts, in case they speed up
RIM_REACH = 1.15  # the same for a vertex beside a triangle
RIM_GAP = 0.75  # between edges that meet end on or side by side; their vertices keep the whole thickness
DEEP = 0.55  # a pair that is expected this near is taken to collide
SLIDING = 4.0  # a shorter move in one step may be mere trembling, and is no reason to give up a plane
HEAD_ON = 0.95  # the cosine with a face's normal from which on a path meets its rim head on
REPAIRED_GAP = 0.4  # that a repair leaves
REST_FRACTION = 0.45  # neighbours in one cloth keep at most this fraction of the distance that they had at rest
MOST_ADVANCES = 48  # of conservative advancement

# Solving them
PADDING = 0.5  # the fraction of a gap that is soft
PADDING_FREQUENCY = 350.0  # rad/s
RECOVERY = 0.5  # the fraction of a missing gap that one step wins back
CREEP, PUSH_SPEED = 0.05, 1.0  # m/s at which pairs that are too near may part: at the start, and later
DEPENETRATION_SPEED = 75.0  # thicknesses a second
# How far the spring that parts a crossing is drawn, in thicknesses. Pulled harder, crossed layers churn.
PULL_FROM_CLOTH, PULL_FROM_OBSTACLE = 0.3, 2.5
TRAVEL, SLIDE = 2.0, 8.0  # cloth thicknesses that a pair may close and slide by before contacts are found again
CLOTH_LEEWAY = 2.0  # times as far between two cloths: they share a repair, and neither can snag the other
# A contact that lies almost on a pin could only be met by flinging its free rows. This bounds that lever.
LEAST_LEVERAGE = 0.1

# Contact steps and substeps
SHORTEST_STEP = 1 / 720  # s, beside moving colliders: a limb that snaps to a new pose must not take a hundred steps
MOST_RETAKES = 3  # of a step that ends with cloth caught: each lets more of it go
LONGEST_STEP = 1 / 48  # s, in which an unforeseen fall covers 2 mm
LONGEST_STEP_AT_REST = 1 / 24
# Hits are looked for along straight lines, which a whipping hem leaves far behind in a long step.
CAREFUL_STEP, RASH_REPAIR = 1 / 240, 0.5  # s: the step with which a span is retaken, after a repair by so many edges
CALM_START = 0.25  # s in which cloth that began too near something only creeps away from it
# A force F sinks a row into what it touches by F h² / m in each substep, and contact pushes it back. Where that is a
# large fraction of the thickness, layers are squeezed through each other and the cloth stretches; so h must shrink.
EASY_LOAD = 0.22  # of the thickness
LOADED_FRACTION = 0.05  # of the contacts may bear more
MOST_SPEED_UP = 6  # times the cloth's own number of substeps,
HIGH_RATES, HIGH_WORK = (6000.0, 30000.0), 2e7  # or, if more, the rate in this range for that many rows a second
BURDEN_RATE = 60.0  # Hz for each square root of a ratio of masses
RELAXING_TIME = 0.3  # s in which the rate falls again
RESTING = 0.05  # m/s: cloth that is slower on average rests

# Repairs, snags and tangles
MOST_ATTEMPTS = 4  # at a repair: each that overstrains the cloth, or fails, lets more of it go
OUTLIERS = 0.01  # the fraction of contacts that may outlive their constraints; repairs look after them
REPAIR_TIME = 0.005  # s at least over which a repair turns into velocity: a harder kick would cause the next hits
REPAIR_SWEEPS = 8  # over the hits, in each round
PUSHING_ROUNDS, MOST_ROUNDS = 8, 40  # after the first, rows are joined into impact zones
SLIPPING_TIME, GIVING_WAY_TIME = 0.01, 0.04  # s for which cloth slips, and for which a collider gives way
BRUSHING_TIME = 0.5  # s after that in which it gives way again as soon as it catches cloth
BESIDE, AROUND = 2.0, 3.0  # in edges: from the strain to its snag; and from that to the end of what gives way
FRONT_BIAS = 5  # cloth behind an obstacle's face comes out unless it is this many times the cloth in front
UNTHREADING = 6.0  # times as fast as other crossings part: cloth that a limb sticks through has far to go
SHALLOW = 2.0  # gaps: a vertex that is less deep in an obstacle gets an ordinary contact
AGREEMENT = 0.5  # a tangle whose mean way out is shorter than a hemisphere's mean normal runs round a limb

# Sleep
CALM_TIME = 1.0  # s in which no particle may stray
STRAY = 0.002  # m
STRAY_FRACTIONS = 0.0005, 0.003  # of a cloth's size: the bounds of that distance
