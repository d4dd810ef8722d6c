"""Cloth catches, slows and wraps rigid bodies, and pulls on those that it is pinned to, through the `Solids` port.

`proxies` has the solids as all cloth sees them. `coupling` is one island's exchange with them, by `paths` and `ties`.
"""
