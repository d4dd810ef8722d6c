"""Adds the motion of free bones to a binary glTF file. Blender's exporter takes a minute for a thousand."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..blender.skeleton import Tracks, bone_name, changing_keys
from ..rotations import continuous

_Y_UP = Rotation.from_euler("x", -90, degrees=True)
_FLOAT = 5126
_HEADER = struct.Struct("<4sII I4s")  # the file's, and that of its first chunk


def add_tracks(path: Path, tracks: Tracks, seconds: np.ndarray) -> None:
    """The file has the skeleton at rest, and one buffer."""
    content = path.read_bytes()
    end = _HEADER.size + _HEADER.unpack_from(content)[3]
    document, buffer = json.loads(content[_HEADER.size : end]), bytearray(content[end + 8 :])
    nodes, samplers, channels = {node.get("name"): number for number, node in enumerate(document["nodes"])}, [], []

    def accessor(values: np.ndarray, **more: Any) -> int:
        document["bufferViews"].append({"buffer": 0, "byteOffset": len(buffer), "byteLength": 4 * values.size})
        buffer.extend(values.astype("<f4").tobytes())
        kind = f"VEC{values.shape[1]}" if values.ndim > 1 else "SCALAR"
        view = {"bufferView": len(document["bufferViews"]) - 1, "componentType": _FLOAT}
        document["accessors"].append(view | {"count": len(values), "type": kind} | more)
        return len(document["accessors"]) - 1

    for bone in range(tracks.places.shape[1]):
        node, (places, rotations, sizes) = nodes[bone_name(bone)], (each[:, bone] for each in tracks)
        rest = Rotation.from_quat(document["nodes"][node].get("rotation", (0, 0, 0, 1)))
        turned = _Y_UP * Rotation.from_quat(rotations, scalar_first=True) * _Y_UP.inv() * rest
        own = {
            "translation": _Y_UP.apply(places),
            "rotation": continuous(turned.as_quat()),
            "scale": np.c_[sizes, sizes, sizes],
        }
        for channel, values in own.items():
            if len(keys := changing_keys(values)):
                times = seconds[keys].astype(np.float32)
                channels.append({"sampler": len(samplers), "target": {"node": node, "path": channel}})
                samplers.append({"input": accessor(times, min=[float(times[0])], max=[float(times[-1])])})
                samplers[-1]["output"] = accessor(values[keys])
    if channels:
        document["animations"] = [{"name": path.stem, "channels": channels, "samplers": samplers}]
    document["buffers"][0]["byteLength"] = len(buffer)
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = _HEADER.pack(b"glTF", 2, _HEADER.size + len(text) + 8 + len(buffer), len(text), b"JSON")
    path.write_bytes(header + text + struct.pack("<I4s", len(buffer), b"BIN") + buffer)
