"""The vehicle solver's tuning. What an artist sets is in `settings`."""

# The chassis
BODYWORK_FRICTION = 0.3
INERTIA_FRACTION = 0.85  # of the inertia of a solid box around the car
CLEARANCE = 0.45  # wheel radii between the road and anything that collides
MOST_HULLS = 12  # of the body
SIDE_DRAG = 1.2  # the drag coefficient times the area of a car's side, over wheelbase x track
USUAL_WHEELBASE = 2.6  # m: the drivetrain's times are for this size, and scale as its root
RIM_MASS = 0.032  # of all wheels, as a fraction of the empty car's mass
LEAST_WHEEL_LOAD = 0.04  # of the mean load: what a wheel carries when the centre of mass lies beyond the others
BRAKES_BALANCED_AT = 0.9  # g. Below this the front wheels lock first, which keeps the car straight.
TONGUE_WEIGHT = 0.1  # the fraction of a trailer that its hitch carries; with less it would snake
LONGEST_DIVE = 1.5  # s of the Dive in Jumps assist: for longer, it would become a tumble
WAKING_SPIN = 0.02  # rad/s of a wheel, above which a car stays awake
WAKING_WIND = 0.05  # of its weight: a wind that pushes harder keeps it awake
SNAP_DISTANCE = 0.1  # wheel radii: a wheel modelled this near the ground is moved onto it, and the body stays put

# The drivetrain. Engine speeds are fractions of the highest, and torques are multiples of the peak.
IDLE = 0.13
LAUNCH = 0.4  # the clutch slips below this at full throttle
CRUISING = 0.7  # the most at which an automatic begins at time zero
GENTLE_SHIFT, HARD_SHIFT = 0.45, 0.9  # an automatic changes up here, at no throttle and at full
ENGINE_BRAKING = 0.15  # at the highest revs
CLUTCH_CAPACITY = 1.5
LOCK_PRELOAD = 0.05  # keeps a limited-slip differential working when it coasts
ENGINE_RUN_UP = 0.55  # s in which the peak torque takes a free engine to its highest revs
SHIFT_TIME = 0.15  # s with the clutch open
SHIFT_PAUSE = 0.8  # s before an automatic changes again
THROTTLE_MEMORY = 6.0  # s in which it forgets full throttle, so that it does not hunt between bends

# The suspension
DAMPER_LIMIT = 6.0  # times the static load: a real damper's valve opens, or every kerb would throw the car
STOP_LIMIT = 60.0  # times the static load, at the bump stop: a real tyre squashes
TYRE_SQUASH = 0.2  # wheel radii of a kerb that the tyre absorbs once the bump stop is reached
STOP_RECOVERY = 0.1  # of an overshoot past the bump stop, removed in one substep
FASTEST_RECOVERY = 2.0  # wheel radii/s: a cap on that
SLOWEST_DROP, FASTEST_DROP = 3.0, 15.0  # wheel radii/s at which a wheel in the air extends
LEAST_FACING = 0.35  # the cosine to the car's up, below which ground is a wall, which the chassis meets
HEADROOM = 0.5  # wheel radii above the top of the travel at which a cast begins
CASTOR_TRAIL = 0.1  # wheel radii in which a castor swings into line

# The tyres
RELAXATION = 0.5  # the relaxation length σ, in wheel radii
TREAD_DAMPING = 0.07  # τ at rest, in s for each √m of radius
LENGTHWISE_STIFFNESS = 2.0  # a tread is this much stiffer along than across
LOAD_SENSITIVITY = 0.12  # k in: cornering stiffness ∝ n / (1 + k (n − 1)), at n times the static load
SKID_FADE = 0.15  # s; without it a tyre on the edge of its grip would draw dashes
SKID_SPEEDS = (1.0, 4.0)  # m/s of sliding, for each √m of radius, at which a mark begins and is darkest

# The driver. Times are in s per √m of wheelbase, so that a toy is driven as briskly as it moves.
INTEGRAL_TIME = 1.2  # in which a steady error of steering or speed is trimmed out
ANTICIPATION = 0.07  # by which steering leads a bend
LOOK_AHEAD = 0.3  # to the point that is aimed at
LOCK_TO_LOCK = 0.25  # to steer from full left to full right
SPEED_RESPONSE = 0.25  # in which an error of speed is corrected
THROTTLE_TIME = 0.1  # to press the pedal down
GRIP_AVERAGING = 0.06  # over which the grip is averaged
STEEPEST_APPROACH = 1.0  # rad, towards a path that is far away
YAW_DAMPING = 0.6  # the gain on the error of yaw rate
MOST_TRIM = 0.1  # rad
USABLE_GRIP = 0.92  # of the friction limit
BRAKING_FRACTION = 0.8  # of the acceleration that the driver allows in bends
