"""Turns a mesh as it comes from a shop into the sheet that is simulated, and binds the mesh to that.

`tailor` runs the steps on a `piece`: `shells` thins what is solidified, `riders` takes off what lies on something else,
`borders` sews what touches, and `proxy` coarsens what is denser than the fabric can use.
"""
