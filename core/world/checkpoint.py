"""A file from which a killed bake goes on: each group's records, and where the cache's file has their arrays."""

import gzip
import json
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..compute.sources import core_hash
from ..errors import FlotsamError
from ..files import atomic_write
from .cache import Cache, DamagedCacheError, Extent
from .group import Group, Record

FORMAT_VERSION = 2


class SavedGroup(NamedTuple):
    uids: frozenset[int]
    digest: bytes  # of its setup
    records: dict[int, Record]


def write_checkpoint(path: Path, groups: Iterable[Group], store: Cache) -> None:
    saved = [_described(group, store) for group in groups if group.records]
    # Frames that outlive the process depend on the code that made them.
    document = {"version": FORMAT_VERSION, "solvers": core_hash(), "groups": saved}
    try:
        with atomic_write(path) as file:
            file.write(gzip.compress(json.dumps(document).encode(), 1))
    except OSError as error:
        raise FlotsamError(f'The checkpoint "{path}" cannot be written: {error.strerror}. Free some space.') from error


def read_checkpoint(path: Path, store: Cache) -> list[SavedGroup]:
    """Nothing if the file is missing or damaged, or is of another release."""
    try:
        document = json.loads(gzip.decompress(path.read_bytes()))
        if (document["version"], document["solvers"]) != (FORMAT_VERSION, core_hash()):
            return []
        return [_restored(each, store) for each in document["groups"]]
    except (OSError, ValueError, KeyError, EOFError, zlib.error, DamagedCacheError):
        return []


def _described(group: Group, store: Cache) -> dict[str, Any]:
    """Of its snapshots only the first and the last are written: a resumed bake goes on from the end."""
    records = sorted(group.records.items())
    firsts = [record.snapshot for _, record in records if len(record.pasts) != 1]
    snapshots = {*firsts, *[record.snapshot for _, record in records if record.snapshot][-1:]}
    extents = store.flush({*filter(None, snapshots), *(record.output for _, record in records)})
    rows = [
        {
            "index": index,
            "history": record.history.hex(),
            "pasts": [each.hex() for each in record.pasts],
            "cause": record.cause.hex(),
            "reach": record.reach.tolist(),
            "output": extents[record.output],
            "snapshot": record.snapshot and extents.get(record.snapshot),
            "warnings": record.warnings,
            "is_asleep": record.is_asleep,
        }
        for index, record in records
    ]
    return {"uids": sorted(group.subset.uids), "digest": group.subset.digest.hex(), "records": rows}


def _restored(described: dict[str, Any], store: Cache) -> SavedGroup:
    adopt = cache(store.adopt)  # the frames of a sleeping group share their arrays
    records = {
        row["index"]: Record(
            bytes.fromhex(row["history"]),
            tuple(map(bytes.fromhex, row["pasts"])),
            bytes.fromhex(row["cause"]),
            np.reshape(row["reach"], (-1, 2, 3)),
            adopt(Extent(*row["output"])),
            row["snapshot"] and adopt(Extent(*row["snapshot"])),
            tuple(row["warnings"]),
            row["is_asleep"],
        )
        for row in described["records"]
    }
    return SavedGroup(frozenset(described["uids"]), bytes.fromhex(described["digest"]), records)
