"""Cuts a mesh into chunks, and finds how they hold together.

Read `settings` and `shards`, then `cut`, which calls in order `patterns`, `voronoi` or `bricks`, `roughness`,
`booleans`, `bonds`, `slivers` and `hierarchy`. `build` joins fractured objects into the `structure` that is simulated,
with `pins` and `collision_hulls`. `texturing` and `atlas` map the faces.
"""
