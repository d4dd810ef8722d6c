"""A child process that can be killed with all that it has started, such as the Blender behind a script."""

import ctypes
import os
import signal
import subprocess
import sys
from typing import Any


class ProcessTree(subprocess.Popen[bytes]):
    """Its members are a session of their own, or on Windows a job object."""

    def __init__(self, command: list[Any], **options: Any) -> None:
        super().__init__(command, start_new_session=True, **options)
        if sys.platform == "win32":
            self._system = ctypes.WinDLL("kernel32")
            self._system.CreateJobObjectW.restype = ctypes.c_void_p
            self._job = subprocess.Handle(self._system.CreateJobObjectW(None, None))  # closed when it is dropped
            self._system.AssignProcessToJobObject(ctypes.c_void_p(self._job), ctypes.c_void_p(self._handle))

    def kill(self) -> None:
        if sys.platform == "win32":
            self._system.TerminateJobObject(ctypes.c_void_p(self._job), 1)
            super().kill()
            return
        try:
            os.killpg(self.pid, signal.SIGKILL)
        except OSError:
            super().kill()
