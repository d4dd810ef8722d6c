"""Structures of bonded chunks: what damages the bonds, and what comes loose when they break."""
