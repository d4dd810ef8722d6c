"""The solver's tuning. Lengths are fractions of a hull's size, so that a cup behaves like a tower block."""

SUBSTEP_RATE = 288.0  # Hz

CONTACT_FREQUENCY = 1 / 6  # of the substep rate: the springs that spread a load over the points that carry it
CONTACT_DAMPING = 10.0  # ratio
DEFLECTION = 0.002  # of the inner radius: beyond this a contact is rigid, whatever its load,
LARGEST_DEFLECTION = 0.0002  # or beyond these metres
DEPENETRATION_RATE = 4.0  # radii a second at which overlaps are undone,
FASTEST_DEPENETRATION = 1.0  # and m/s at most
SLOWEST_BOUNCE = 0.3  # m/s

# An island iterates until a pass changes its contacts' accelerations by less than a tolerance, as a root mean square.
# Small islands are cheap to solve well, so the tolerance grows with the number of constraints, and the budget falls.
TOLERANCE = 0.01  # m/s² for each constraint, between hulls of
ORDINARY_INNER_RADIUS = 0.1  # m. It goes with the square root of the size, as the speed of a fall does
LOOSEST_TOLERANCE = 30.0  # m/s²
PASS_BUDGET = 16_384  # passes times constraints, in a substep
LEAST_PASSES, FEWEST_ALLOWED_PASSES, MOST_PASSES = 2, 8, 512
STACK_SAFETY, MOST_STACK_PASSES = 4.0, 32  # times the passes at which a stack would buckle, and the most for that
AMPLE_STACK_SAFETY = 32.0  # likewise, as far as half the budget allows
MOST_REFLECTIONS = 64  # how often a bounce is handed on in a substep, as far as the budget allows

JOINT_SLOP = 1e-6  # m or rad: a joint's error is undone from this size on,
REJOINING_LEVER = 10.0  # by moving no body more than so many times as far,
LARGEST_REJOINING_TURN = 0.1  # nor turning one by more than these rad in a substep
TREE_COMPLIANCE = 1e-8  # of a rigid row, over its inverse effective mass
# A loop needs more, to share out a load that several joints could bear. Over the inverse of the mechanism's whole mass:
LOOP_COMPLIANCE = 1e-2  # under that weight a joint gives by 4 µm

MARGIN = 0.04  # of the radius: contacts are made this far ahead,
LEAST_MARGIN = 0.002  # plus these metres: a tick's fall from rest
SLOP = 0.1  # of the margin: an overlap this thin is a seam to slide over, not a step
REUSE = 0.02  # contact points are kept until the pair has shifted this far
SAME_MANIFOLD = 0.9995  # cosine between normals, above which triangles share one manifold

ANIMATED_TURN = 0.1  # rad that a collider or a keyframed body turns in one step, for whatever is near it
THIN_TURN = 0.4  # rad, likewise, for a body whose tip could otherwise jump over its neighbour
MOST_STEPS = 32  # a tick

SLEEP_AFTER = 0.5  # s
STIR = 0.015  # a body that strays this far is not at rest,
LARGEST_STIR = 0.004  # nor one that strays these metres
ADRIFT = 0.05  # the fraction of that which is allowed to a body that nothing holds
