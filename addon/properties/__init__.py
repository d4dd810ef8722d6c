"""The settings stored in .blend files.

Each module lists its property groups in `CLASSES`, and may name where they hang: `ON_OBJECT = {"cloth": Group}` gives
`object.flotsam.cloth`, and `ON_SCENE` does the same for `scene.flotsam`. Values are SI at any unit scale.

A setting that is named like a field of the core's settings takes its default from there, and reaches the solver.
"""
