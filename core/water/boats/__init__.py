"""Boats are rigid bodies. `hulls` tells a boat's hulls apart, `lines` finds their shape and the ballast, and `helm`
drives and steers.
"""
