"""Water surfaces: waves on a hidden grid, or a net of particles, shown on any level mesh.

Read `settings`, `setup` and `grid`, then `domain`, `medium` and `pond`. A step follows the `weather`, moves the `flow`,
the `whirls` and the `swell`, lets `shapes` do their `stirring`, advances a model (`waves` on its `pyramid`, or `net`),
and sums up the `surface`, which the `vertices` read. Shapes come from `collider_shapes` and from `floating`, whose
bodies get a `floating_hull` and feel `buoyancy`. The `ground` sets the depth, and bends the `currents` and the swell
(`shoaling`). A `flood` is the bulk under the waves of model FLOW, `spray` has the drops, and `boats` the helmsmen.
"""
