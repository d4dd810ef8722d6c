"""A sleeping body has no contacts, but goes on weighing on a static structure as it last did."""

import numpy as np

from ..domain import Arrays
from ..ports.bodies import DYNAMIC, STATIC, Bodies, Contacts, empty_contacts


class Sleepers:
    def __init__(self, bodies: Bodies, body_of: np.ndarray) -> None:
        self._bodies, self._body_of = bodies, body_of
        self.contacts = empty_contacts(0)  # with forces in place of impulses
        self._last: list[Contacts] = []  # likewise

    def note(self, contacts: Contacts, duration: float) -> None:
        """Takes the contacts of a step that ends a frame, when bodies may fall asleep."""
        is_static = self._bodies.mode[self._body_of] == STATIC
        chosen = np.flatnonzero(is_static[contacts.pieces[:, 0]] | is_static[contacts.pieces[:, 1]])
        on_static = Contacts(*(column[chosen] for column in contacts))
        self._last.append(on_static._replace(impulse=on_static.impulse / duration))

    def end_frame(self) -> None:
        new, self._last = [self._asleep_on_static(each) for each in self._last], []
        self.contacts = Contacts(*map(np.concatenate, zip(self.contacts, *new, strict=True)))

    def drop_woken(self) -> None:
        self.contacts = self._asleep_on_static(self.contacts)

    def save(self) -> Arrays:
        return {f"sleepers/{name}": array.copy() for name, array in self.contacts._asdict().items()}

    def load(self, state: Arrays) -> None:
        self.contacts = Contacts(*(state[f"sleepers/{name}"].copy() for name in Contacts._fields))

    def _asleep_on_static(self, contacts: Contacts) -> Contacts:
        bodies, body = self._bodies, self._body_of[np.maximum(contacts.pieces, 0)]
        static, asleep = bodies.mode[body] == STATIC, (bodies.mode[body] == DYNAMIC) & ~bodies.awake[body]
        chosen = (static & asleep[:, ::-1]).any(axis=1) & (contacts.pieces[:, 1] >= 0)
        return Contacts(*(column[chosen] for column in contacts))
