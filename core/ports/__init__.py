"""What domains know of one another. No domain imports another's solver.

`solids` offers rigid bodies as collision proxies and takes impulses on pieces; `bodies` has their arrays. A
`medium` has a density and a velocity at each point, and takes impulses.
"""
