"""Water surfaces: waves on a hidden grid, or a net of particles, shown on any level mesh.

Read `settings`, `setup` and `grid`, then `domain`, `medium` and `pond`. The solvers' constants are in `tuning`.

- A step samples its inputs (`weather`), updates currents and vortices (`flow`, `whirls`) and wind waves (`swell`),
  adds what moving `shapes` displace (`stirring`), and advances a model: `waves` with its `pyramid` and
  `tail`, or `net`. It then sums the fields to a `surface`, which the `vertices` sample.
- Shapes come from `collider_shapes`, and from `floating`, whose bodies get a `floating_hull` and `buoyancy`.
- The `ground` sets the depth, and bends the `currents` and the swell (`shoaling`).
- `flood/` is the bulk flow of model FLOW, `spray` has the drops, and `boats/` the propulsion and steering.
"""
