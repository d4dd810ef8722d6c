"""What a .blend file relies on to keep its meaning: each setting's name and type, and each choice's number."""

import bpy


def stored_settings():
    found = {}

    def walk(path, group):
        for setting in group.properties:
            if not setting.is_runtime:
                continue
            name = f"{path}.{setting.identifier}"
            found[name] = setting.type
            for item in setting.enum_items if setting.type == "ENUM" else ():
                found[f"{name}={item.identifier}"] = item.value
            inner = getattr(setting, "fixed_type", None)
            if inner and inner.base and inner.base.identifier == "PropertyGroup":
                walk(name, inner)

    for holder in (bpy.types.Object, bpy.types.Scene):
        walk(holder.__name__.lower(), holder.bl_rna.properties["flotsam"].fixed_type)
    return found
