"""The water solvers' tuning. A shape's *reach* is the length scale of the waves that it makes."""

# The grid
FEWEST_CELLS_ACROSS = 32  # along the mesh's longer side
SPONGE_WIDTH = 0.12  # of the pond's width: the absorbing layer beyond an open border
LEAST_SPONGE_CELLS = 24  # the least width of that
WALL_PADDING = 3  # cells of land around a walled pond, in which floating things are pushed back
WAVE_DEPTH = 8  # cells of depth at which cloth feels half of the waves' motion
MOST_LAND = 0.95  # of the mesh: a collider that fills more is a tank modelled as a block, or a floor at the level
HOVER_DISTANCE = 0.5  # cells: a collider less than this over the ground stands on it
STOREYS = 3  # of colliders that stand on one another
SHALLOWEST_CURRENT = 0.25  # of the median depth: a current speeds up no more over shallower ground, for friction

# Waves
PHASE_STEP = 1.25  # rad of the fastest wave in one substep; 2 is the limit of stability
FINEST_DAMPING = 0.25  # of their frequency, for waves two cells long, which are noise
SPONGE_STRENGTH = 4.5  # weaker lets waves return from its far side; stronger reflects long waves from its near side
BREAKING_STEEPNESS = 0.35  # amplitude times wave number
BREAKING_HEIGHT = 0.4  # of the depth: a higher crest spills (McCowan's limit is 0.78 from trough to crest)
FLOOD_WAVE_DEPTH = 16  # cells: the depth that waves on a flood feel. Longer waves belong to the bulk

# The swell
SWELL_WAVES = 192  # in all directions: about half of them run with any one wind
SHORTEST_SWELL = 4.0  # cells
LONG_SWELL = 16.0  # cells: a flood's bulk carries the waves that are longer than this
SHALLOW_SWELL = 1.5  # and whose k d is below this
SWELL_FADING_DEPTH = 6.0  # standard deviations of the height: in shallower water the swell fades out
SWELL_RESPONSE_TIME = 1.5  # s in which the waves follow a change of wind

# Model NET
SOAKING_TIME = 0.5  # s in which the water closes up around a body that stays
NET_BORDER_CELLS = 6.0  # the width of the damped band at an open border
NET_BORDER_DAMPING = 6.0  # 1/s, at the border itself

# Vortices and obstacles in a current
MOST_TWIST = 1.2  # rad that a vortex twists the mesh at its centre: faces then shear by about 35°
UNWINDING_TIME = 4.0  # s in which that twist relaxes
STREAKS_PER_RADIAN = 9.0  # of foam
BANK_WIDTH = 2.5  # cells over which the water feels a bank
HIGHEST_HEAP = 3.0  # cells that the water rises before an obstacle
FOAMING_HEAP = 0.15  # cells, above which it foams there

# Floods
DRY_DEPTH = 1e-5  # m: a thinner film does not flow
WALL_COSINE = 0.5  # the largest vertical component of a wall's normal
DRIVING_TIME = 1.0  # s in which the water takes on the current and the vortices
DRYING_TIME = 60.0  # s in which ground dries to 37%
THINNEST_SHOWN = 0.02  # cells: thinner water is not shown, as it would flicker through the ground
SHORE_DROP = 0.1  # cells under the ground, for the first dry cell

# Forces on floating bodies
FRONT_PRESSURE = 0.7  # coefficient on advancing faces
BACK_PRESSURE = 0.35  # on retreating faces. Together they give a cube a drag coefficient of 1.05, and a ball 0.5
SKIN_FRICTION = 0.003  # coefficient
LINEAR_DRAG = 0.008  # m/s: with quadratic drag alone, nothing would ever come to rest
ADDED_LAYER = 0.3  # of the reach: the added mass as a layer on each face. A ball then adds half its volume
HEAVE_DAMPING = 0.2  # of √(g reach): the speed that scales the linear drag between a shape and the surface
SHORE_RETURN = 6.0  # 1/s: the speed at which a body is pushed off a shore, per metre beyond it
MOST_RELIEF = 0.75  # of the net force, in the heave correction. From 1 on, a contact force would feed back on itself
FLOODING_RATE = 0.5  # of √(g / reach): how fast a vessel fills once all of its rim is under water
DRY_FULLNESS = 0.8  # below this fullness, water is shown inside a vessel
WRECK_DENSITY = 2500.0  # kg/m³: of the steel, glass and plastic of a car that has filled
LONGEST_HULL_EDGE = 4.0  # cells
HULL_EDGES_ALONG = 6  # enough for a body to feel the waves under it, however large

# Waves that shapes make
SAMPLE_SPACING = 1.0  # cells, along the longest side of a triangle
SPLASH_MASS = 0.8  # the mass of water that a body sets moving as it enters, over the mass that it displaces
FASTEST_SPLASH = 3.0  # Froude number: beyond it the energy goes into spray, not into a deeper crater
EDDY_LOSS = 0.5  # the fraction of the heave damping that acts on passing waves, even if the hull rides them
MOST_HEAVE_DAMPING = 0.2  # cells of potential per m/s, in one substep: more would overshoot
STROKE_ERROR = 0.25  # cells by which a straight stroke may miss a curved path
STROKE_ANGLE = 1.0  # rad that a collider may rotate in one stroke
MOST_STROKES = 32  # per step

# Foam
FOAMING_FROUDE = 0.3  # the Froude number above which a shape makes foam
CHURN = 0.4  # foam left for each reach of hull that passes
FOAM_THROW = 0.25  # of the reach, outward
BREAKING_SLOPE = 0.45  # above which a wave makes foam
BREAKING_FOAM, WHITECAP_FOAM = 10.0, 8.0  # 1/s
FOAM_DIFFUSION = 0.5  # of √(g / cell)
HIDDEN_BULGE = 0.7  # of the heap of water that an entering body stands in; the rest shows as a splash around it
RAPIDS_SLOPE = 0.1  # above which a flood makes foam
RAPIDS_SPEED = 2.0  # m/s at which it does so at the full rate
RAPIDS_FOAM = 12.0  # 1/s: that rate
DROP_FOAM_AREA = 15.0  # times a drop's cross-section

# Spray
SLOWEST_SPRAY = 1.2  # m/s: a slower sheet rises under 7 cm, and falls back whole
SHEET_THICKNESS = 0.08  # of a shape's reach
CREST_FRACTION = 0.03  # of the water that a breaking crest lifts, which becomes spray
DROP_RADIUS = 0.017  # m, for a reach of 1 m. It grows as √reach
DROP_DRAG = 0.08  # 1/m: ¾ ρ C / (ρ d) for 6 mm, the largest drop that the air leaves whole
SLAM_DEPTH = 0.3  # of the reach: to this draught, water from under a flat bottom still escapes upward
LARGEST_BURST = 0.3  # of the drops still allowed by the cap, in one step

# Boats
HELM_RESPONSE = 0.7  # of √(length / g): the time in which a boat answers the helm and the throttle
LEEWAY = 0.15  # lengths that it runs while the keel stops a sideways drift
LOOK_AHEAD = 1.2  # lengths ahead on the path, at which the helmsman aims
PLANING_LIFT = 0.078  # coefficient on the beam squared: Savitsky's, for a trim of 4° and a wetted length of two beams
PLANING_FROUDE = (0.4, 1.0)  # on the length: from where the flow leaves the transom, to where it planes fully
USUAL_DRAUGHT = 0.35  # of the hull's depth, for one that is not in water
METACENTRIC_HEIGHT = 0.12  # of the beam. Ships have 0.05 to 0.15
GYRATION_RADII = (0.38, 0.25)  # of the beam in roll, and of the length in pitch and yaw
