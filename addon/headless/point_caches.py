"""Puts a bake's PC2 files in the scene's PC2 Folder as seen from the output, and not from the input."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy
from bpy.types import Modifier, Scene

from ...batch.outputs import Site


class PointCaches:
    def __init__(self, scene: Scene, site: Site) -> None:
        self._scene, self._setting = scene, scene.flotsam.pc2_folder
        folder = bpy.path.abspath(os.path.expanduser(self._setting), start=str(site.output.parent))
        self._folder = Path(os.path.abspath(folder))
        # A rename may not reach a folder elsewhere. Each file has a new name, so writing it there harms no older bake.
        self._drafts = site.draft("-pc2") if self._folder.is_relative_to(site.output.parent) else self._folder
        self._players: dict[Modifier, Path] = {}  # and the draft that each plays

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Around the bake."""
        earlier = {player.filepath for player in self._all_players()}
        self._scene.flotsam.pc2_folder = self._setting and str(self._drafts)
        yield
        self._scene.flotsam.pc2_folder = self._setting
        self._players = {each: Path(each.filepath) for each in self._all_players() if each.filepath not in earlier}

    def drafts(self) -> list[tuple[Path, Path]]:
        """Each file as it will be published, and its draft."""
        return [(self._folder / draft.name, draft) for draft in self._players.values()]

    @contextmanager
    def as_published(self) -> Iterator[None]:
        """Around saving. Before and after, exports and the contact sheet play the drafts."""
        for player, draft in self._players.items():
            player.filepath = str(self._folder / draft.name)
            with suppress(ValueError):  # on Windows, from another drive
                if self._setting.startswith("//"):
                    player.filepath = bpy.path.relpath(player.filepath)
        yield
        for player, draft in self._players.items():
            player.filepath = str(draft)

    def _all_players(self) -> list[Modifier]:
        return [each for obj in self._scene.objects for each in obj.modifiers if each.type == "MESH_CACHE"]
