"""Tells mypy that Blender's classes have attributes which its stubs cannot know, such as `Object.flotsam`.

So the check for unknown attributes can stay on for Flotsam's own modules and classes.
"""

from __future__ import annotations

from collections.abc import Callable

from mypy.plugin import ClassDefContext, MethodContext, Plugin
from mypy.types import AnyType, NoneType, Type, TypeOfAny


def _allow_any_attribute(context: ClassDefContext) -> None:
    context.cls.info.fallback_to_any = True


def _allow_any_result(context: MethodContext) -> Type:
    """The stubs say `None` where Blender's documentation names no type."""
    is_unknown = isinstance(context.default_return_type, NoneType)
    return AnyType(TypeOfAny.special_form) if is_unknown else context.default_return_type


class BlenderPlugin(Plugin):
    def get_customize_class_mro_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        return _allow_any_attribute if fullname.startswith("bpy.types.") else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        return _allow_any_result if fullname.startswith("bpy.types.") else None


def plugin(_version: str) -> type[Plugin]:
    return BlenderPlugin
