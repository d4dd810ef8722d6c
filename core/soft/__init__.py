"""Soft bodies: a mesh becomes a `lattice` of box cells inside a `skin` that collides.

`building` makes both into one cloth, so the cloth's domain steps soft bodies too, with all its contact. `solid` holds
their constraints within a cloth's model.
"""
