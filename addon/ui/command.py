"""`blender --background --command flotsam`."""

from typing import Any

import bpy

_handles: list[Any] = []


def execute(arguments: list[str]) -> int:
    from ...batch import cli, process

    if arguments[:1] == [process.SERVE]:
        from ..headless import worker

        worker.serve(*arguments[1:])
    return cli.main(arguments, blender=bpy.app.binary_path or None)


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("flotsam", execute))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
