"""`object.flotsam.identity`: the number that orders the setup. See `read/identity.py`."""

from bpy.props import IntProperty, StringProperty
from bpy.types import PropertyGroup

from .declare import bookkeeping


class FlotsamIdentity(PropertyGroup):
    uid: bookkeeping(IntProperty)  # 0 until it is given
    known_as: bookkeeping(StringProperty)  # the object's name when last read, which tells it from its duplicates


CLASSES = (FlotsamIdentity,)
ON_OBJECT = {"identity": FlotsamIdentity}
