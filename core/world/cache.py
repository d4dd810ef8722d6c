"""Simulated frames and snapshots: the newest in memory, the rest in one file."""

from __future__ import annotations

import io
import itertools
import os
import tempfile
import threading
import weakref
import zlib
from collections import deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ..domain import Arrays, Frame
from ..errors import FlotsamError

DEFAULT_CAP = 1024 * 2**20  # bytes
_PART_END = ":"  # between a part's name and an array's


class DamagedCacheError(Exception):
    """The file no longer holds what was written to it."""


class Extent(NamedTuple):
    offset: int
    length: int
    checksum: int


class Entry:
    """A claim on some arrays. They leave the cache when the last reference to it goes."""

    __slots__ = ("__weakref__", "key", "size")

    def __init__(self, key: int, size: int) -> None:
        self.key, self.size = key, size  # bytes


class Cache:
    """Keeps no more than `cap` bytes in memory. Any thread may use it."""

    def __init__(self, cap: int = DEFAULT_CAP, path: Path | None = None) -> None:
        self.cap = cap
        self.bytes_in_memory = 0
        self._path = path  # without one, the file is nameless and goes with the process
        self._file: IO[bytes] | None = None
        self._in_memory: dict[int, tuple[Frame, int]] = {}  # oldest first, with their sizes
        self._on_disk: dict[int, Extent] = {}
        self._gaps: list[tuple[int, int]] = []  # offsets and lengths that are free again
        self._end = 0
        self._last_read: tuple[int, Frame] | None = None  # writers ask for the same frame many times over
        self._keys, self._lock = itertools.count(), threading.Lock()
        self._released: deque[int] = deque()  # a finalizer can run while the lock is held, so it only takes note

    def put(self, arrays: Frame) -> Entry:
        entry = self._new_entry(sum(array.nbytes for part in arrays.values() for array in part.values()))
        with self._lock:
            self._drop_released()
            self._in_memory[entry.key] = arrays, entry.size
            self.bytes_in_memory += entry.size
            while self.bytes_in_memory > self.cap:
                oldest = next(iter(self._in_memory))
                self._write(oldest)
                self.bytes_in_memory -= self._in_memory.pop(oldest)[1]
        return entry

    def get(self, entry: Entry) -> Frame:
        """Do not write to the arrays."""
        with self._lock:
            if held := self._in_memory.get(entry.key):
                return held[0]
            if not self._last_read or self._last_read[0] != entry.key:
                self._last_read = entry.key, _unpack(self._read(self._on_disk[entry.key]))
            return self._last_read[1]

    def flush(self, entries: Iterable[Entry]) -> dict[Entry, Extent]:
        """Puts these on the disk, and tells where."""
        with self._lock:
            extents = {entry: self._write(entry.key) for entry in entries}
            os.fsync(self._open().fileno())
        return extents

    def adopt(self, extent: Extent) -> Entry:
        """Takes over what an earlier process flushed to the same path, if it is whole."""
        entry = self._new_entry(extent.length)
        with self._lock:
            self._read(extent)
            self._on_disk[entry.key], self._end = extent, max(self._end, extent.offset + extent.length)
        return entry

    def close(self) -> None:
        with self._lock:
            self._in_memory.clear()
            self._on_disk.clear()
            self._gaps.clear()
            self.bytes_in_memory, self._end, self._last_read = 0, 0, None
            if self._file:
                self._file.close()
                self._file = None

    def _new_entry(self, size: int) -> Entry:
        entry = Entry(next(self._keys), size)
        weakref.finalize(entry, self._released.append, entry.key).atexit = False
        return entry

    def _drop_released(self) -> None:
        while self._released:
            key = self._released.popleft()
            if held := self._in_memory.pop(key, None):
                self.bytes_in_memory -= held[1]
            if extent := self._on_disk.pop(key, None):
                self._gaps.append(extent[:2])

    def _open(self) -> IO[bytes]:
        if self._file is None and self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()
            self._file = self._path.open("r+b", buffering=0)
        self._file = self._file or tempfile.TemporaryFile(prefix="flotsam-", buffering=0)  # noqa: SIM115
        return self._file

    def _room_for(self, length: int) -> int:
        for number, (offset, free) in enumerate(self._gaps):
            if free >= length:
                self._gaps[number : number + 1] = [(offset + length, free - length)] if free >= 2 * length else []
                return offset
        self._end += length
        return self._end - length

    def _write(self, key: int) -> Extent:
        if key not in self._on_disk:
            packed = _pack(self._in_memory[key][0])
            offset = self._room_for(len(packed))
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
            self._on_disk[key] = Extent(offset, len(packed), zlib.crc32(packed))
        return self._on_disk[key]

    def _read(self, extent: Extent) -> bytes:
        try:
            file = self._open()
            file.seek(extent.offset)
            packed = file.read(extent.length)
        except OSError as error:
            raise DamagedCacheError from error
        if zlib.crc32(packed) != extent.checksum:
            raise DamagedCacheError
        return packed


def _pack(parts: Mapping[str, Arrays]) -> bytes:
    flat = {part + _PART_END: np.empty(0) for part in parts}  # so that an empty part comes back too
    flat |= {part + _PART_END + name: array for part, arrays in parts.items() for name, array in arrays.items()}
    stream = io.BytesIO()
    np.savez(stream, **flat)  # type: ignore[arg-type]
    return stream.getvalue()


def _unpack(packed: bytes) -> Frame:
    parts: Frame = {}
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        for key in archive.files:
            part, _, name = key.partition(_PART_END)
            parts.setdefault(part, {}).update({name: archive[key]} if name else {})
    return parts
