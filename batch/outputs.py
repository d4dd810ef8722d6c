"""Where a shot's files go, and how they come to be there whole or not at all.

Blender writes drafts under hidden names. They lie in the output's own folder, so that relative paths inside them
hold, and so that one rename publishes each.
"""

import contextlib
import hashlib
import os
import secrets
import shutil
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path

from .locks import locked
from .shots import EXPORT_SUFFIXES, Shot

SHEET_SUFFIX = ".png"
_OWN_FOLDER = ".flotsam"
_PROBE_BYTES = 8192  # more than is left of a file's last block


def promised_files(shot: Shot) -> list[Path]:
    """The .blend comes last: once it is there, so are the others."""
    if shot.output is None:
        return []
    suffixes = [EXPORT_SUFFIXES[name] for name in shot.exports] + [SHEET_SUFFIX] * shot.contact_sheet
    return [*(shot.output.with_suffix(suffix) for suffix in suffixes), shot.output]


@dataclass(frozen=True)
class Site:
    """The paths around one output. They lie beside it, so that any machine which sees it can go on with its bake."""

    output: Path
    attempt: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def _key(self) -> str:
        return hashlib.sha256(os.fsencode(self.output.name)).hexdigest()[:16]  # the name may be as long as allowed

    @property
    def checkpoints(self) -> Path:
        return self.output.parent / _OWN_FOLDER / self._key

    @property
    def receipt(self) -> Path:
        return self.checkpoints.with_suffix(".json")

    def draft(self, suffix: str) -> Path:
        return self.output.with_name(f"{_OWN_FOLDER}-{self._key}-{self.attempt}{suffix}")

    def locked(self) -> contextlib.AbstractContextManager[None]:
        """For the output and all that goes with it. Its exports have the same stem."""
        return locked(self.checkpoints.parent, self.output.stem)

    def prepare(self) -> None:
        """Raises `OSError` now, and not after the simulation, if the output cannot be written."""
        if self.output.exists() and not os.access(self.output, os.W_OK):
            raise PermissionError(13, "it is read-only", str(self.output))
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        self._remove_drafts("")  # those of a run that was killed
        self.probe()

    def probe(self) -> None:
        """Raises `OSError` if the disk is full. Some of Blender's writers then cut a file short and report success."""
        self.draft(".probe").write_bytes(secrets.token_bytes(_PROBE_BYTES))
        self.draft(".probe").unlink()

    def publish(self, drafts: dict[Path, Path], ours: Container[Path]) -> dict[Path, Path]:
        """Takes the draft of each file, in the order in which they are to appear.

        A file that is replaced and is not `ours` is kept as Blender keeps its own, with a 1 after its name. Windows
        replaces no file that a program has open: it returns the other name that each such draft was given.
        """
        self.probe()
        for file, draft in drafts.items():
            if file.is_dir():
                raise IsADirectoryError(21, f"{file.name} is a folder", str(file))
            _flush(draft)
        in_use = set()
        for file, draft in drafts.items():
            if file.exists() and file not in ours and file != draft:
                try:
                    shutil.copy2(file, self.draft(".old"))
                    self.draft(".old").replace(f"{file}1")
                except PermissionError:
                    in_use.add(file)
        for file, draft in drafts.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            if file.exists():
                shutil.copymode(file, draft)
            try:
                draft.replace(self._beside(file) if file in in_use else file)
            except PermissionError:
                in_use.add(file)
                draft.replace(self._beside(file))
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        return {file: self._beside(file) for file in drafts if file in in_use}

    def _beside(self, file: Path) -> Path:
        return file.with_stem(f"{file.stem}-{self.attempt}")

    def tidy(self) -> None:
        """Leaves nothing of this attempt but checkpoints to resume from."""
        with contextlib.suppress(OSError):
            self._remove_drafts(self.attempt)
            self.checkpoints.rmdir()  # only if it is empty

    def _remove_drafts(self, attempt: str) -> None:
        for draft in self.output.parent.glob(f"{_OWN_FOLDER}-{self._key}-{attempt}*"):
            if draft.is_dir():
                shutil.rmtree(draft)
            else:
                draft.unlink(missing_ok=True)


def _flush(file: Path) -> None:
    """Without this, a power cut could leave the new name on an empty file."""
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())
