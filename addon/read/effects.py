"""Effects follow from the solids' events, so there are none without solids."""

from .stage import Reading, Stage


def read(stage: Stage) -> Reading | None:
    return Reading(setup=None, objects=[]) if "destruction" in stage.readings else None
