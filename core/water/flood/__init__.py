"""Model FLOW: the bulk of the water runs over the ground, and the waves of `waves.py` ride on it.

`model` drives it. `shallow` solves the shallow water equations, with the walls of `barriers` and the open boundary of
`border`. `publishing` turns the result into a pond's fields.
"""
