"""Swinging chains and ragdolls: a `skeleton`'s bones become rigid pieces on joints with muscles.

`fitting` chooses a ragdoll's parts, `linking` makes the pieces and joints, and `posing` turns their motion into a pose.
"""
