"""Boats are rigid bodies. `lines` finds the hull and the ballast, and `helm` drives and steers."""
