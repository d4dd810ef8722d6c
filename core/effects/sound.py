"""When sounds play and how loud, and the sounds to play when the artist has none."""

import io
import wave
from typing import NamedTuple

import numpy as np

from ..events import BREAK, IMPACT, MATERIALS, Events

MOST_CUES = 200
RATE = 44_100
VARIANTS = 3
_WINDOW = 0.08  # s: what happens within this is heard as one
_COMPRESSION = 0.3  # volume goes with this power of energy; 0.5 would be true, and leave most of a shot inaudible
_QUIETEST = 0.03


class Cue(NamedTuple):
    time: float  # s
    kind: int  # BREAK or IMPACT
    material: int
    volume: float  # 1 for the loudest of the shot
    piece: int  # of its loudest event


class _Voice(NamedTuple):
    pitch: float  # Hz, of its lowest mode
    ring: float  # s for that to fade to 1/e
    noise: float  # the level of the crunch, next to the modes
    brightness: float  # Hz, above which the crunch falls off


_VOICES = {
    "CONCRETE": _Voice(85, 0.05, 1.4, 1100),
    "BRICK": _Voice(170, 0.04, 1.1, 1700),
    "STONE": _Voice(240, 0.05, 0.9, 2400),
    "GLASS": _Voice(2100, 0.16, 0.3, 9000),
    "WOOD": _Voice(190, 0.06, 0.5, 2000),
    "PLASTER": _Voice(130, 0.02, 1.8, 1400),
    "REINFORCED": _Voice(80, 0.07, 1.4, 1200),
    "STEEL": _Voice(420, 0.35, 0.2, 5000),
}


def sound_cues(events: Events) -> list[Cue]:
    """The loudest first."""
    events = events.where(((events.kind == BREAK) | (events.kind == IMPACT)) & (events.energy > 0))
    if not len(events.time):
        return []
    keys = np.stack([(events.time / _WINDOW).astype(np.int64), events.kind, events.material], axis=1)
    groups = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    energies = np.bincount(groups, events.energy)
    volumes, by_energy = (energies / energies.max()) ** _COMPRESSION, np.argsort(-events.energy, kind="stable")
    leaders = by_energy[np.unique(groups[by_energy], return_index=True)[1]]
    chosen = [group for group in np.argsort(-volumes, kind="stable")[:MOST_CUES] if volumes[group] >= _QUIETEST]
    loudest = events.where(leaders[chosen])
    columns = loudest.time, loudest.kind, loudest.material, volumes[chosen], loudest.pieces[:, 0]
    return [Cue(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def synthesise(kind: int, material: int, variant: int) -> np.ndarray:
    """Samples between -1 and 1. An impact is one knock; a break is a crack and a crackle of smaller ones."""
    voice, rng = _VOICES[MATERIALS[material]], np.random.default_rng([kind, material, variant])
    samples = np.zeros(round(RATE * (5 * voice.ring + (0.7 if kind == BREAK else 0.1))))
    delays = np.append(0, np.minimum(rng.exponential(0.13, 24), 0.6)) if kind == BREAK else np.zeros(1)
    for delay in delays:
        first = round(delay * RATE)
        level, pitch = (0.5 * np.exp(-delay / 0.2) * rng.random(), rng.uniform(1, 2.5)) if delay else (1, 1)
        samples[first:] += level * _knock(voice, pitch * rng.uniform(0.85, 1.15), len(samples) - first, rng)
    return 0.7 * samples / np.abs(samples).max() * np.minimum(np.linspace(10, 0, len(samples)), 1)


def _knock(voice: _Voice, pitch: float, count: int, rng: np.random.Generator) -> np.ndarray:
    time = np.arange(count) / RATE
    ratios = np.cumprod([1, *rng.uniform(1.2, 1.7, 5)])
    ratios = ratios[ratios * pitch * voice.pitch < 0.45 * RATE, None]
    modes = (
        np.sin(2 * np.pi * voice.pitch * pitch * ratios * time) * np.exp(-time * ratios**0.7 / voice.ring) / ratios**0.5
    )
    size = 1 << count.bit_length()
    spectrum = np.fft.rfft(rng.normal(size=size)) / (
        1 + (np.fft.rfftfreq(size, 1 / RATE) / (voice.brightness * pitch)) ** 2
    )
    crunch = np.fft.irfft(spectrum)[:count]
    return modes.sum(axis=0) + voice.noise * crunch / crunch.std() * np.exp(-time / 0.025)


def wav_bytes(samples: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, len(samples), "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return buffer.getvalue()
