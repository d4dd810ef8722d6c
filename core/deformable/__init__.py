"""Particles and what acts between them, whatever they are built into: cloth, ropes or water's net.

Read `particles` and `batching`, then `constraints/`. `contact/` keeps surfaces apart, and `sleep` stills them.
"""
