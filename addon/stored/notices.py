"""What Flotsam has kept or taken back, until the operator or the bake that did it reports it."""

EDITED = "Kept in the file with a fake user, since you changed or chose it: {}."
UNSEALED = "Kept in the file with a fake user, since an earlier Flotsam made it and you may have changed it: {}."
REPLACED = "Kept in the file with a fake user, since another has taken its place: {}."
SHELVED = 'Moved to the hidden collection "Flotsam Kept", since you changed it or something points at it: {}.'
LEFT = "Left where it is, as your own: {}."
TAKEN_BACK = (
    "Set Origin or Apply was taken back on {}, as it would have upset keys, constraints, modifiers or a shared mesh. "
    "Do it again at the start frame, while it is not baked."
)
_MOST_NAMES = 20

_pending: dict[str, dict[str, None]] = {}


def note(message: str, name: str) -> None:
    _pending.setdefault(message, {})[name] = None


def listed(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def take_notices() -> list[str]:
    """One message for each reason."""
    notices = [message.format(listed(list(names), _MOST_NAMES)) for message, names in _pending.items()]
    _pending.clear()
    return notices
