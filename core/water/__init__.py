"""Water surfaces: waves on a hidden grid, or a net of particles, shown on any level mesh.

Read `settings`, `setup` and `grid`, then `domain` and `pond`. A step moves the `flow`, the `whirls` and the `swell`,
lets `shapes` do their `stirring`, advances a model (`waves` on its `pyramid`, or `net`), and sums up the `surface`,
which the `vertices` read. Floating bodies get a `floating_hull`, and feel `buoyancy`.
"""
