"""The rigid solver's tuning. Most lengths are fractions of a hull's size, so that a cup behaves like a tower block."""

# Stepping
SUBSTEP_RATE = 288.0  # Hz
ANIMATED_ANGLE = 0.1  # rad that a collider or a kinematic body may rotate in one step, for the bodies near it
THIN_ANGLE = 0.4  # rad that a thin body may rotate in one step: farther, and its tip could jump over a neighbour
MOST_STEPS = 32  # per tick

# Contacts
CONTACT_FREQUENCY = 1 / 6  # of the substep rate: that of the springs which spread a load over a manifold's points
CONTACT_DAMPING = 10.0  # damping ratio
DEFLECTION = 0.002  # of the inner radius: a contact is rigid beyond this deflection, whatever its load
LARGEST_DEFLECTION = 0.0002  # m: a cap on that
DEPENETRATION_RATE = 4.0  # radii/s
FASTEST_DEPENETRATION = 1.0  # m/s: a cap on that
SLOWEST_BOUNCE = 0.3  # m/s: slower impacts have no restitution
MOST_REFLECTIONS = 64  # rounds in which a bounce is handed on in one substep, within PASS_BUDGET

# Convergence. An island iterates until the root mean square change of its contacts' accelerations in a pass is below
# a tolerance. Small islands are cheap to solve well, so the tolerance grows with the number of constraints.
TOLERANCE = 0.01  # m/s² per constraint
ORDINARY_INNER_RADIUS = 0.1  # m: for smaller hulls the tolerance shrinks as √size, like the speed of a fall
LOOSEST_TOLERANCE = 30.0  # m/s²
PASS_BUDGET = 16_384  # passes x constraints, per substep
LEAST_PASSES, FEWEST_ALLOWED_PASSES, MOST_PASSES = 2, 8, 512  # the last two clamp what the budget allows
STACK_SAFETY = 4.0  # a stack gets this many times the passes at which it would buckle
MOST_STACK_PASSES = 32  # a cap on that
AMPLE_STACK_SAFETY = 32.0  # in place of STACK_SAFETY, as far as half the budget allows
ORDINARY_BURDEN = 4.0  # typical bodies' masses on each contact of one body: a heavier one gets its island more passes
HEAVY_PASSES = 16  # how many more, for each unit by which √(burden / ORDINARY_BURDEN) exceeds 1
HEAVY_RATIO = 32.0  # of the typical mass: an island with such a body, or such a burden, has its warm start fitted
SPECIFIC_STRENGTH = 1e5  # Pa per kg/m³, as of strong steel: no greater stress is carried over to the next step
MOST_WARM_START = 20.0  # of the last substep's impulses, that this fit may choose

# Joints
JOINT_SLOP = 1e-6  # m or rad: smaller position errors are not corrected
JOINT_CORRECTION_LEVER = 10.0  # a correction moves no body by more than this many times the worst error
LARGEST_JOINT_CORRECTION = 0.1  # rad that it may rotate a body in one substep
TREE_COMPLIANCE = 1e-8  # of a rigid row, relative to its inverse effective mass
# A loop's joints are redundant, and need more compliance to split a load. It is relative to the inverse of the whole
# mechanism's mass, under whose weight a joint then deflects by 4 µm.
LOOP_COMPLIANCE = 1e-2

# Sleep
SLEEP_AFTER = 0.5  # s at rest
SLEEP_DRIFT = 0.015  # of its radius: a body that moves farther in that time is not at rest
LARGEST_SLEEP_DRIFT = 0.004  # m: a cap on that
UNCONSTRAINED_DRIFT = 0.05  # scales both for a body without any constraint
UNSEEN_DRIFT, LARGEST_UNSEEN_DRIFT = 4e-4, 1e-4  # of its radius, and m: a body at rest is not shown to move by less
LEAST_HEAP = 16  # bodies in its island, from which on that holds

# Collision
MARGIN = 0.04  # of the radius: the distance within which speculative contacts are made
LEAST_MARGIN = 0.002  # m added to that: a tick's fall from rest
SLOP = 0.1  # of the margin: a shallower overlap is a seam to slide over, not a step
REUSE = 0.02  # of the radius: contact points are kept until the pair's relative pose has moved this far
SAME_MANIFOLD = 0.9995  # the cosine between normals above which triangles share one manifold

# Collision: thresholds of single features
RESORT_AFTER = 12  # ticks of motion per hull, after which the broad phase's tree is sorted again
AXIS_BIAS = 0.01  # of the margin, by which a later separating axis must beat an earlier one
LOOK_AHEAD = 1.5  # ticks: the solver's last pass looks a substep beyond the tick
SEAM_ANGLE = 0.01  # rad from a body's floor normal, above which an axis may be that of a seam
ROLLING_COSINE = 0.99995  # between a face's normal and the separating axis, above which a round shape rolls on it
SIDE_COSINE = 0.95  # to a body's floor normal, below which a triangle is the side of something
FLAT_EDGE = 0.01  # the sine of an angle between triangles that counts as flat
SMOOTH_EDGE = 0.3  # the sine of a concave angle between triangles that still counts as smooth
OPPOSED_COSINE = -0.2  # between an overlap's normal and the mean, below which two bodies are interlocked
DEEPEST_SUNK = 0.8  # of its height: a body that starts deeper in a floor is meant to be under it
UPRIGHT_TILT = 0.05  # the sine of a tilt up to which a solid of revolution stands on its end
FLOOR_COSINE = 0.7  # of the steepest slope that a body can start sunk in

# Shapes
BALL_RATIO = 0.965  # inner over outer radius, above which a hull collides as a sphere
MOST_HULLS, EXTRA_HULLS_FOR_HOLES = 32, 96  # per concave mesh
HULL_FIT = 0.02  # of a mesh's size: the error that its convex decomposition aims for
MOST_HULL_STRETCH = 4.0  # of one axis against the others: beyond it a copy gets hulls of its own
FLAT_HULL_THICKNESS = 0.01  # of its size
SHELL_THICKNESS = 0.01  # of √area: gives the mass of a mesh that encloses nothing

# Dynamics
DEPENETRATION_FRACTION = 0.3  # of an overlap, removed in one substep
STACK_SPEED = 0.1  # m/s: bodies with a higher relative speed are not a stack
THIN_RATIO = 4.0  # radius over inner radius, above which a body is thin
SPINNER_BUDGET = 256  # steps x bodies, so that a splinter that can cut nothing does not slow a whole collapse
PATH_ERROR = 0.4  # of its radius: a body this far off its predicted path is collided again
LEAST_PATH_ERROR = 0.02  # m added to that
MOST_REDIRECTIONS = 2  # how often that happens in one step
MOST_SOLVES = 200  # of one step, while hooks keep splitting bodies. A stone in a pane frees a few shards in each
TUMBLE_ANGLE = 0.2  # rad in one step of the gyroscopic integrator
ACTIVATING_ROUNDS = 8  # of the joints' active set, in which a limit or motor may become active
MOST_ACTIVE_SET_ROUNDS = 24  # per solve
MOST_STIFFENINGS = 3  # refits of the geometric stiffness per substep
MOST_JOINT_RETAKES, MOST_CORRECTION_REFITS = 4, 8  # in a substep; only a jerk needs any
STABLE_STIFFNESS = 2.0  # h² tr(I⁻¹ K) up to which a link needs no damper. It would be unstable from about 8
MEAN_SPIN_WEIGHT = 0.5  # of the newest angular velocity, in the mean that this damper works against
LIMP_DAMPING = 0.08  # of a muscle's damping at full strength: a limp joint is still viscous
WAKING_FORCE = 0.05  # of its weight: a smaller change in the force of air and fields leaves a body asleep
MOST_DRAG = 0.5  # of its airspeed, that a body may lose in one tick
