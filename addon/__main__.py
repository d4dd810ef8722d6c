"""A batch's worker, where Blender is the `bpy` module. In Blender itself, `ui/command.py` starts it."""

import sys

from .headless.worker import serve
from .registration import register

if __name__ == "__main__":
    register()
    serve(sys.argv[1])
