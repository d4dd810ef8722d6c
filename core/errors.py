"""The errors that are shown to the artist as they are, without a traceback."""


class FlotsamError(Exception):
    """Something the artist can mend. The message names the object, the cause and the cure."""


class DivergedError(FlotsamError):
    """A solver's numbers left the finite range. The world adds the frame to the message."""

    def __init__(self, name: str, cure: str = "Raise its Quality, or slow what pushes on it.") -> None:
        super().__init__(f'"{name}" became unstable. {cure}')
        self.name = name
        self.cure = cure
