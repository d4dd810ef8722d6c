"""`blender --background --command flotsam`."""

from contextlib import ExitStack

import bpy


def execute(arguments: list[str]) -> int:
    from ...batch import cli, process

    if arguments[:1] == [process.SERVE]:
        from ..headless import worker

        worker.serve(*arguments[1:])
    return cli.main(arguments, blender=bpy.app.binary_path or None)


def register(undo: ExitStack) -> None:
    undo.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("flotsam", execute))
