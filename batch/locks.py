"""Keeps two commands from writing the same files.

The lock is the operating system's, so it ends with the process that holds it: a lock file that is left blocks nobody.
"""

import errno
import hashlib
import os
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_GRACE = 2.0  # s; Windows and file servers take a moment to release the locks of a killed process
_RETRY_INTERVAL = 0.05


class BusyError(Exception):
    """Another command holds the lock."""


@contextmanager
def locked(folder: Path, name: str) -> Iterator[None]:
    """Names that Windows or macOS take for the same file have the same lock."""
    key = hashlib.sha256(os.fsencode(unicodedata.normalize("NFC", name).casefold())).hexdigest()[:16]
    path, deadline = folder / f".flotsam-{key}.lock", time.monotonic() + _GRACE
    folder.mkdir(parents=True, exist_ok=True)
    while (descriptor := _acquire(path)) is None:
        if time.monotonic() > deadline:
            raise BusyError
        time.sleep(_RETRY_INTERVAL)
    try:
        yield
    finally:
        _release(path, descriptor)


def _acquire(path: Path) -> int | None:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        _lock(descriptor)
        if os.path.samestat(os.fstat(descriptor), path.stat()):  # or else its last holder has just deleted it
            return descriptor
    except OSError as error:
        if error.errno not in (errno.EAGAIN, errno.EACCES, errno.ENOENT, errno.ESTALE):
            return descriptor  # a file system without locks must still take bakes
    os.close(descriptor)
    return None


if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _release(path: Path, descriptor: int) -> None:
        os.close(descriptor)
        with suppress(OSError):  # Windows deletes no file that another command has open
            path.unlink()

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _release(path: Path, descriptor: int) -> None:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)
