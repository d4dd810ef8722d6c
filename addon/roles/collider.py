"""The collider role."""

from ..read.checks import check_can_collide
from .role import Role

ROLES = (Role("COLLIDER", check_can_collide),)
