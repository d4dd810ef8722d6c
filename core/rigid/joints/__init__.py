"""Joints. The bodies that joints connect are a *mechanism*, which is solved directly, whatever its ratio of masses.

`setup` describes a joint, and `linkage` keeps all of them from step to step, with the tables of `records` that
`assembly` makes. In a substep `mechanism` solves for the `members` and for the `rows`, which limit, spring or drive the
`coordinates`. The `dampers` that steady them under tension act in the mechanism's own `frame`.
"""
