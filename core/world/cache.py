"""Simulated frames: the newest in memory, the rest in one file."""

import io
import os
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np

from ..domain import Arrays, Frame
from ..errors import FlotsamError

DEFAULT_CAP = 1024 * 2**20  # bytes
_GROUP_END = ":"  # between a group's name and an array's


class DamagedCacheError(Exception):
    """The file no longer holds what was written to it."""


def pack(groups: Mapping[str, Arrays]) -> bytes:
    flat = {group + _GROUP_END: np.empty(0) for group in groups}  # so that an empty group comes back too
    flat |= {group + _GROUP_END + name: array for group, arrays in groups.items() for name, array in arrays.items()}
    stream = io.BytesIO()
    np.savez(stream, **flat)  # type: ignore[arg-type]
    return stream.getvalue()


def unpack(packed: bytes) -> Frame:
    groups: Frame = {}
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        for key in archive.files:
            group, _, name = key.partition(_GROUP_END)
            groups.setdefault(group, {}).update({name: archive[key]} if name else {})
    return groups


def _size(frame: Frame) -> int:
    return sum(array.nbytes for arrays in frame.values() for array in arrays.values())


class FrameCache:
    """A list of frames, from time zero on, that keeps no more than `cap` bytes of them in memory."""

    def __init__(self, cap: int = DEFAULT_CAP, path: Path | None = None) -> None:
        self.cap = cap
        self.bytes_in_memory = 0
        self.on_disk: list[tuple[int, int, int]] = []  # offset, length and checksum of the first frames
        self._path = path  # without one, the file is nameless and goes with the process
        self._file: IO[bytes] | None = None
        self._held: dict[int, Frame] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Frame:
        if not 0 <= index < self._count:
            raise IndexError(index)
        return self._held[index] if index in self._held else unpack(self._read(index))

    def append(self, frame: Frame) -> None:
        while self._held and self.bytes_in_memory + _size(frame) > self.cap:
            oldest = next(iter(self._held))
            self._write_through(oldest)
            self.bytes_in_memory -= _size(self._held.pop(oldest))
        self._held[self._count] = frame
        self.bytes_in_memory += _size(frame)
        self._count += 1

    def truncate(self, count: int) -> None:
        for index in range(count, self._count):
            self.bytes_in_memory -= _size(self._held.pop(index, {}))
        del self.on_disk[count:]
        self._count = min(self._count, count)

    def flush(self) -> None:
        """Puts every frame on the disk."""
        self._write_through(self._count - 1)
        os.fsync(self._open().fileno())

    def adopt(self, on_disk: list[tuple[int, int, int]]) -> None:
        """Takes over the frames that an earlier process flushed to the same path, if all of them are whole."""
        self.truncate(0)
        self.on_disk, self._count = on_disk, len(on_disk)
        for index in range(self._count):
            self._read(index)

    def close(self) -> None:
        self.truncate(0)
        if self._file:
            self._file.close()
            self._file = None

    def _open(self) -> IO[bytes]:
        if self._file is None and self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            self._file = self._path.open("r+b", buffering=0)
        self._file = self._file or tempfile.TemporaryFile(prefix="flotsam-", buffering=0)  # noqa: SIM115
        return self._file

    def _write_through(self, last: int) -> None:
        for index in range(len(self.on_disk), last + 1):
            packed, offset = pack(self._held[index]), sum(self.on_disk[-1][:2]) if self.on_disk else 0
            try:
                file, rest = self._open(), memoryview(packed)
                file.seek(offset)
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError as error:
                folder = self._path.parent if self._path else tempfile.gettempdir()
                raise FlotsamError(
                    f'The frame cache cannot be written in "{folder}": {error.strerror}. '
                    "Free some space there, or raise Cache Memory."
                ) from error
            self.on_disk.append((offset, len(packed), zlib.crc32(packed)))

    def _read(self, index: int) -> bytes:
        offset, length, checksum = self.on_disk[index]
        try:
            file = self._open()
            file.seek(offset)
            packed = file.read(length)
        except OSError as error:
            raise DamagedCacheError from error
        if zlib.crc32(packed) != checksum:
            raise DamagedCacheError
        return packed
