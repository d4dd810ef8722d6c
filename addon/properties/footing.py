"""`object.flotsam.footing`: where `stored/footing.py` keeps its note of a bake."""

from bpy.props import StringProperty
from bpy.types import PropertyGroup

from .declare import bookkeeping


class FlotsamFooting(PropertyGroup):
    packed: bookkeeping(StringProperty)


CLASSES = (FlotsamFooting,)
ON_OBJECT = {"footing": FlotsamFooting}
