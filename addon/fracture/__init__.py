"""Turns an object into chunk objects, and dresses them."""
