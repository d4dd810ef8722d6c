"""Writing a file atomically."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A hidden file that replaces `path` when the block ends. After an error or a crash, `path` is as it was."""
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")  # not `tempfile`, whose files only their owner can read
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
