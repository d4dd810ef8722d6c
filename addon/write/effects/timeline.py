"""Sound strips and markers. They live in the scene, not on an object, so each has a claim that says whose it is."""

import importlib
import os
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene, Sound

from ....core.effects.markers import Highlight
from ....core.effects.sound import VARIANTS, Cue, synthesise, wav_bytes
from ....core.events import BREAK, IMPACT, KINDS, MATERIALS
from ...blender.curves import curves_of
from ...blender.datablocks import delete_unused
from ...blender.versions import strip_start, strips_of
from ...effects.log import living_claims
from ...read.stage import Stage
from ...stored import notices
from ...stored.seals import SEAL
from ..writer import Bake

_CLAIM, _MADE_EDITOR = "flotsam_claim", "flotsam_made_sequencer"
_VOICES, _CHANNELS = 16, 128  # strips that play at once, and Blender's limit
_SUFFIXES = (".wav", ".ogg", ".flac", ".mp3", ".aif", ".aiff", ".m4a", ".opus")


def sound_files(stage: Stage, warnings: list[str]) -> dict[int, list[str]]:
    """The artist's files for each kind of event. It warns of those that cannot be played."""
    settings, files = stage.scene.flotsam.effects, {}
    for kind, given in ((BREAK, settings.break_sound), (IMPACT, settings.impact_sound)):
        given = os.path.expanduser(given)
        path = Path(bpy.path.abspath(given))
        found = [given] if given else []
        if given and path.is_dir():
            found = [
                os.path.join(given, each.name) for each in sorted(path.iterdir()) if each.suffix.lower() in _SUFFIXES
            ]
        files[kind] = [each for each in found if _seconds(each)]
        if given and not files[kind]:
            fault = "holds no sound that Blender can play" if path.exists() else "does not exist"
            warnings.append(
                f'The {KINDS[kind].title()} sound "{given}" {fault}, so a synthesised one is used. '
                "Choose another under Effects, and bake again."
            )
    return files


def _seconds(file: str) -> float:
    aud: Any = importlib.import_module("aud")  # not in every build
    try:
        sound = aud.Sound(bpy.path.abspath(file))
        return max(sound.length, 0) / sound.specs[0]
    except aud.error:
        return 0.0


def add_strips(bake: Bake, cues: Sequence[tuple[Cue, str]], files: dict[int, list[str]]) -> None:
    """Takes each cue with its claim, loudest first. When all voices are busy a quieter one is left out."""
    stage, scene = bake.stage, bake.scene
    if cues and scene.sequence_editor is None:
        scene.sequence_editor_create()
        scene[_MADE_EDITOR] = True
    voices, sounds = _Voices(scene), dict[str, Sound]()
    seconds_of = cache(_seconds)
    with tempfile.TemporaryDirectory() as folder:
        for number, (cue, claim) in enumerate(cues):
            own = files[cue.kind]
            file = own[number % len(own)] if own else _synthesised(cue, number % VARIANTS, Path(folder))
            first = _timeline_frame(bake, cue.time)
            if channel := voices.take(first, first + seconds_of(file) / stage.frame_time + 1):
                strip = strips_of(scene).new_sound(_label(cue), file, channel, first)
                strip[_CLAIM], strip.volume = claim, cue.volume * scene.flotsam.effects.volume
                strip[SEAL] = _signature(strip)
                loaded = strip.sound
                if sounds.setdefault(file, loaded) != loaded:  # a new strip may load a copy of its own
                    strip.sound = sounds[file]
                    delete_unused([loaded])
        for file in set(sounds) - {*files[BREAK], *files[IMPACT]}:
            sounds[file].pack()
            sounds[file].filepath = f"//{Path(file).name}"


class _Voices:
    """The channels above the artist's own strips, and the frames for which each is taken."""

    def __init__(self, scene: Scene) -> None:
        lowest = max((strip.channel for strip in strips_of(scene)), default=0) + 1
        channels = range(lowest, min(lowest + _VOICES, _CHANNELS + 1))
        self._taken: dict[int, list[tuple[int, float]]] = {channel: [] for channel in channels}

    def take(self, first: int, end: float) -> int | None:
        for channel, spans in self._taken.items():
            if all(other_end <= first or end <= other_first for other_first, other_end in spans):
                spans.append((first, end))
                return channel
        return None


def _label(cue: Cue) -> str:
    return f"{MATERIALS[cue.material]} {KINDS[cue.kind]}".title()


def _synthesised(cue: Cue, variant: int, folder: Path) -> str:
    file = folder / f"{_label(cue)} {variant + 1}.wav"
    if not file.exists():
        file.write_bytes(wav_bytes(synthesise(cue.kind, cue.material, variant)))
    return str(file)


def add_markers(bake: Bake, found: Sequence[tuple[Highlight, str]], names: Sequence[str]) -> None:
    for highlight, claim in found:
        name = names[highlight.owner].encode()[:54].decode(errors="ignore")  # a marker's name has 63 bytes
        marker = bake.scene.timeline_markers.new(
            f"{name} {highlight.what}", frame=_timeline_frame(bake, highlight.time)
        )
        marker.select = False
        made = bake.scene.flotsam.effects.made_markers.add()
        made.name, made.frame, made.claim = marker.name, marker.frame, claim


def tidy_timeline(scene: Scene) -> None:
    """Removes those whose bake has gone. One that the artist has moved or changed is theirs."""
    made, strips = scene.flotsam.effects.made_markers, [strip for strip in strips_of(scene) if _CLAIM in strip]
    living = living_claims(scene) if made or strips else set()
    for row in reversed([row for row, each in enumerate(made) if each.claim not in living]):
        place = made[row].name, made[row].frame, None
        if marker := next((m for m in scene.timeline_markers if (m.name, m.frame, m.camera) == place), None):
            scene.timeline_markers.remove(marker)
        elif made[row].name in scene.timeline_markers:
            notices.note(notices.LEFT, f'marker "{made[row].name}"')
        made.remove(row)
    stale = [strip for strip in strips if strip[_CLAIM] not in living]
    keyed = " ".join(curve.data_path for curve in curves_of(scene)) if stale else ""
    for strip in [each for each in stale if _is_edited(each, keyed)]:
        del strip[_CLAIM]
        stale.remove(strip)
        notices.note(notices.LEFT, f'sound strip "{strip.name}"')
    sounds = {strip.sound for strip in stale if strip.sound}
    for strip in stale:
        strips_of(scene).remove(strip)
    delete_unused(sounds)
    if scene.get(_MADE_EDITOR) and not strips_of(scene):
        scene.sequence_editor_clear()
        del scene[_MADE_EDITOR]


def _signature(strip: Any) -> str:
    """Its length is left out: that follows the frame rate."""
    start = strip_start(strip)
    return repr((strip.name, start, strip.channel, strip.volume, strip.pan, strip.mute, len(strip.modifiers)))


def _is_edited(strip: Any, keyed_paths: str) -> bool:
    return strip.get(SEAL, _signature(strip)) != _signature(strip) or f'["{strip.name}"]' in keyed_paths


def _timeline_frame(bake: Bake, time: float) -> int:
    return round(bake.tempo.frame_at(time) / bake.stage.timeline.stretch)
