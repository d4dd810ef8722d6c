"""Model FLOW: the bulk of the water runs over the ground, and the waves of `waves.py` ride on it.

`model` steps the `shallow` water equations between `barriers`, with a `border` that may be open, and `publishing`
turns the result into a pond's fields.
"""
