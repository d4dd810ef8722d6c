"""Finds the contacts of a tick.

Read `detector`, which calls the rest in order. Broad phase: `placement`, `tree`, `pairs`. Narrow phase: `separation`,
`clipping` and `manifold`, used by `hull_contacts` and by `mesh_contacts` with `terrain` and `merging`. After the bodies
have moved: `continuous`.
"""
