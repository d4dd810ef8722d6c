"""A file from which a killed bake goes on."""

import contextlib
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..domain import Arrays
from ..errors import FlotsamError
from .cache import pack, unpack

FORMAT_VERSION = 1
_HEADER = "checkpoint"


@dataclass(frozen=True)
class Checkpoint:
    identity: bytes  # of the setup and of the solvers' code
    inputs: list[bytes]  # the fingerprint of each frame's inputs
    on_disk: list[tuple[int, int, int]]  # where the frame cache has each frame
    state: dict[str, Arrays]  # the world's, after the last of those frames
    warnings: list[str]


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    header = {
        "version": np.array(FORMAT_VERSION),
        "identity": np.frombuffer(checkpoint.identity, np.uint8),
        "inputs": np.array([list(each) for each in checkpoint.inputs], np.uint8),
        "on_disk": np.array(checkpoint.on_disk, np.int64),
        "warnings": np.array(checkpoint.warnings, str),
    }
    draft = path.with_suffix(".draft")
    try:
        with draft.open("wb") as file:
            file.write(pack({_HEADER: header, **checkpoint.state}))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise FlotsamError(f'The checkpoint "{path}" cannot be written: {error.strerror}. Free some space.') from error


def read_checkpoint(path: Path, identity: bytes) -> Checkpoint | None:
    """None if the file is missing or damaged, or is of another shot or another release."""
    try:
        state = unpack(path.read_bytes())
        header = state.pop(_HEADER)
        if header["version"] != FORMAT_VERSION or header["identity"].tobytes() != identity:
            return None
        inputs, on_disk = [row.tobytes() for row in header["inputs"]], list(map(tuple, header["on_disk"].tolist()))
        return Checkpoint(identity, inputs, on_disk, state, header["warnings"].tolist())
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None
