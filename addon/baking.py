"""Baking and freeing, for the panel, for scripts and for the command line."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bpy.types import Object, Scene

from ..core.errors import FlotsamError
from ..core.world.cache import DamagedCacheError
from . import playback
from .discovery import modules_by_part
from .objects import (
    DEFORMING_ROLES,
    DOMAIN_OF_ROLE,
    MEMBER_ROLES,
    Cast,
    carrier_of,
    is_baked,
    is_linked,
    owner_of,
    role_of,
)
from .read.armature import carrying_rigs
from .read.clock import Clock, view_layer_of, working
from .read.followers import lag_warning
from .read.hidden import keep_evaluated
from .read.hooks import carrying_hooks, hooked_body
from .read.loop import loop_of
from .read.timeline import last_index
from .roles.role import check_editable
from .session import MOST_FRAMES, Session, hide_previews, session_of, solver_lock
from .stored.footing import Survey
from .stored.notices import take_notices
from .stored.records import Recorder, Withdrawal, finish_records, restore
from .write.writer import Bake

_SIMULATING_FRACTION = 0.85  # of the progress bar
_SECOND_PASS = "second"  # its folder among the checkpoints


class Progress(NamedTuple):
    fraction: float  # 0 to 1
    label: str


@dataclass
class BakeReport:
    objects: list[str] = field(default_factory=list)
    frames: int = 0
    bytes: int = 0  # estimated
    frames_resumed: int = 0  # taken from a checkpoint
    seconds_simulating: float = 0.0
    seconds_writing: float = 0.0
    warnings: list[str] = field(default_factory=list)


class BakeJob:
    """One bake. Until `steps` has run to its end, an error or closing it leaves the scene as it was.

    Cloth that the solver cannot hold exactly to simulated bones takes a second pass, against the bones as baked.
    """

    def __init__(
        self,
        scene: Scene,
        objects: Sequence[Object] | None = None,
        checkpoints: Path | None = None,
        checkpoint_seconds: float = 30.0,
    ) -> None:
        """Bakes those objects, or all. With a folder for `checkpoints`, a killed bake goes on where it was."""
        self.scene = scene
        self.report = BakeReport()
        self._objects, self._checkpoints, self._checkpoint_seconds = objects, checkpoints, checkpoint_seconds
        self._pass, self._passes = 0, 1
        self._mended: list[str] = []  # the warnings of playback that the second pass makes untrue

    def run(self) -> BakeReport:
        for _ in self.steps():
            pass
        return self.report

    def check(self) -> BakeReport:
        """Raises what `run` would raise before simulating, and estimates the size. Changes nothing."""
        for _ in self.steps(dry=True):
            pass
        return self.report

    def steps(self, dry: bool = False) -> Generator[Progress, None, None]:
        scene, session = self.scene, session_of(self.scene)
        owners = bake_scope(scene, self._objects)
        self.report.objects, self.report.frames = [obj.name for obj in owners], _frame_count(scene)
        playback.stop_waiting()
        try:
            with solver_lock, Clock(scene) as clock, ExitStack() as on_failure:
                everyone = Cast(scene).with_members(owners)
                earlier = Withdrawal(everyone)
                on_failure.callback(earlier.put_back)
                on_failure.callback(lambda: hide_previews(Cast(scene)))
                self._read(session, clock, owners)
                if dry:
                    return
                self._passes = 2 if _lagging(session, owners) else 1
                yield from self._simulate(session, clock)
                later, ponds = _second_pass(session, owners)
                clock.at(0)
                on_success, survey = ExitStack(), Survey()
                footings = {obj: survey.measure(obj) for obj in everyone}
                yield from self._write(
                    session, clock, [obj for obj in owners if obj not in later], on_failure, on_success
                )
                if later:
                    with ExitStack() as afterwards:
                        afterwards.callback(Withdrawal(ponds).put_back)  # cloth feels only water that is live
                        afterwards.callback(lambda: hide_previews(Cast(scene)))
                        self._pass = 1
                        session.read(scene, clock, self._checkpoints and self._checkpoints / _SECOND_PASS)
                        yield from self._simulate(session, clock)
                        clock.at(0)
                        yield from self._write(session, clock, later, on_failure, on_success)
                on_failure.pop_all()
                earlier.discard()
                on_success.close()
                finish_records(everyone, footings)
        except DamagedCacheError as error:
            session.close()
            raise FlotsamError("The frame cache was damaged on the disk, and has been cleared. Bake again.") from error
        finally:
            if scene.flotsam.loop:  # the frames past the end have been simulated with the animation starting over
                session.close()
            settle(scene)
            self.report.warnings = [*self.report.warnings, *take_notices()]

    def _read(self, session: Session, clock: Clock, owners: list[Object]) -> None:
        clock.loop = loop_of(self.scene)
        for obj in owners if clock.loop else ():
            if role_of(obj) == "CLOTH" and obj.flotsam.cloth.tearing != "NEVER":
                raise FlotsamError(f'"{obj.name}" can tear, so it cannot loop. Set Tears to Never, or switch Loop off.')
        session.read(self.scene, clock, self._checkpoints)
        self.report.bytes = sum(each.bake_bytes(set(owners), self.report.frames) for each in session.writers.values())
        self._mended = [lag_warning(*each) for each in _lagging(session, owners).items()]
        self._note_warnings(session)

    def _note_warnings(self, session: Session) -> None:
        found = dict.fromkeys([*self.report.warnings, *session.warnings()] if self._pass else session.warnings())
        self.report.warnings = [each for each in found if each not in self._mended]

    def _progress(self, fraction: float, label: str) -> Progress:
        return Progress((self._pass + fraction) / self._passes, label)

    def _simulate(self, session: Session, clock: Clock) -> Iterator[Progress]:
        report, simulation = self.report, session.simulation
        assert simulation
        began = saved = time.perf_counter()
        count = report.frames + (clock.loop.fade if clock.loop else 0)
        for _ in session.catch_up(clock, count - 1):
            if self._checkpoints and time.perf_counter() - saved >= self._checkpoint_seconds:
                simulation.write_checkpoint()
                saved = time.perf_counter()
            done = simulation.confirmed
            yield self._progress(_SIMULATING_FRACTION * done / count, f"Simulating frame {done} of {count}")
        report.seconds_simulating += time.perf_counter() - began
        report.frames_resumed = report.frames_resumed if self._pass else simulation.frames_resumed
        self._note_warnings(session)

    def _write(
        self, session: Session, clock: Clock, owners: list[Object], on_failure: ExitStack, on_success: ExitStack
    ) -> Iterator[Progress]:
        assert session.shot and session.simulation
        began, stage, frames = time.perf_counter(), session.shot.stage, session.simulation.frames
        bake = Bake(
            stage,
            session.shot.setup,
            clock,
            frames,
            self.report.frames,
            set(owners),
            on_failure,
            on_success,
            list(owners),
        )
        on_failure.callback(lambda: Withdrawal(dict.fromkeys(bake.touched)).scrap())
        for number, (part, writer) in enumerate(session.writers.items()):
            for fraction in writer.bake(bake):
                written = (number + fraction) / len(session.writers)
                yield self._progress(_SIMULATING_FRACTION + (1 - _SIMULATING_FRACTION) * written, f"Writing {part}")
        for owner in owners:
            Recorder(owner)  # an owner with nothing to record, such as a fractured source, is baked all the same
        self.report.seconds_writing += time.perf_counter() - began
        self._note_warnings(session)


def _lagging(session: Session, owners: list[Object]) -> dict[Object, Object]:
    """The cloths and soft bodies that can follow their rig only once it is baked, and that rig."""
    lagging = session.shot.stage.lagging if session.shot else {}
    return {obj: rig for obj, rig in lagging.items() if role_of(obj) in DEFORMING_ROLES and {obj, rig} <= set(owners)}


def _second_pass(session: Session, owners: list[Object]) -> tuple[list[Object], list[Object]]:
    """What is simulated again when the rest is baked: those and the cloths near them; and the ponds near them."""
    assert session.shot and session.simulation
    uids = session.shot.stage.cast.uids
    lagging = {uids[obj] for obj in _lagging(session, owners)}
    groups = (group.subset.uids for group in session.simulation.frames.steps[-1].partition.groups)
    met = lagging.union(*(each for each in groups if not lagging.isdisjoint(each)))
    near = [obj for obj in owners if uids.get(obj) in met]
    return [obj for obj in near if role_of(obj) in DEFORMING_ROLES], [obj for obj in near if role_of(obj) == "WATER"]


def bake_scope(scene: Scene, objects: Sequence[Object] | None = None) -> list[Object]:
    """The owners to bake. What rides on a simulated solid can only be baked together with it."""
    cast = Cast(scene).acting(view_layer_of(scene))
    if objects is None:
        owners = [obj for obj in cast.simulated() if not (is_linked(obj) and is_baked(obj))]
    else:
        carriers = [carrier for obj in objects if role_of(obj) != "NONE" and (carrier := carrier_of(obj))]
        carriers += [hooked_body(hook) for obj in objects for hook in carrying_hooks(obj)]
        carriers += [rig for obj in objects if role_of(obj) in DEFORMING_ROLES for rig in carrying_rigs(obj)]
        chosen = {owner_of(obj) for obj in (*objects, *carriers)}
        owners = [obj for obj in cast.simulated() if obj in chosen]
    if not owners:
        where = f'The scene "{scene.name}" has' if objects is None else "The selection has"
        raise FlotsamError(f"{where} nothing to simulate. Make a mesh into cloth, water, a solid or a vehicle first.")
    for obj in owners:
        check_editable(obj)
    for obj in cast.with_members(owners):
        if role_of(obj) in ("RIGID", "VEHICLE", "BONES", *MEMBER_ROLES):
            _check_plays_an_action(obj)
    return owners


def _check_plays_an_action(obj: Object) -> None:
    animation = obj.animation_data
    if animation and (animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks)):
        raise FlotsamError(
            f'"{obj.name}" is tweaking or soloing in the NLA editor, which would hide its bake. Switch that off first.'
        )


def free_bakes(scene: Scene, objects: Sequence[Object] | None = None) -> list[Object]:
    """Restores those objects, or all. Returns the ones that had a bake."""
    cast = Cast(scene)
    chosen = [obj for obj in cast.simulated() if not is_linked(obj)] if objects is None else map(owner_of, objects)
    owners = [obj for obj in dict.fromkeys(chosen) if role_of(obj) in DOMAIN_OF_ROLE and is_baked(obj)]
    for obj in owners:
        check_editable(obj)
    with working():
        restore(cast.with_members(owners))
    settle(scene)
    return owners


def _frame_count(scene: Scene) -> int:
    last, start = last_index(scene), scene.flotsam.start_frame
    if last < 1:
        raise FlotsamError(
            f'The scene "{scene.name}" ends at frame {scene.frame_end}, and the simulation starts at {start}. '
            "Move the end later, or Flotsam's Start Frame earlier."
        )
    if last > MOST_FRAMES:
        raise FlotsamError(f'The scene "{scene.name}" is over {MOST_FRAMES:,} frames long. Shorten its frame range.')
    return last + 1


def settle(scene: Scene) -> None:
    """Clears away what no bake or live object needs any more, and evaluates the scene at its frame."""
    session_of(scene).invalidate()
    with Clock(scene) as clock:
        for module in modules_by_part("write").values():
            if tidy := getattr(module, "tidy", None):
                tidy(scene)
        if not Cast(scene).live():
            keep_evaluated(scene, clock.view_layer, [])
        scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
