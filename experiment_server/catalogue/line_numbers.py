"""The line on which each setting of a TOML file stands, which no TOML library tells."""

import re
import tomllib
from collections.abc import Iterator

from categorylab.experiment_server.study.mistakes import Place

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_TOKEN = re.compile(rf"""#[^\n]*|\n|[\[\]{{}},=]|(?:{_STRING}|[^#\n\[\]{{}},="'])+""", re.DOTALL)


def line_numbers(text: str) -> dict[Place, int]:
    """For every table, key and element of a list. `text` is valid TOML."""
    return _Scan(text).lines


class _Scan:
    def __init__(self, text: str) -> None:
        self.lines: dict[Place, int] = {}
        self._line = 1
        self._tokens = self._meaningful(text)
        self._lengths: dict[Place, int] = {}  # of the lists of [[tables]]
        table: Place = ()
        for token in self._tokens:
            if token == "[":
                table = self._heading()
            else:
                self._pair(table, token)

    def _meaningful(self, text: str) -> Iterator[str]:
        for token in _TOKEN.findall(text):
            if token.strip() and not token.startswith("#"):
                yield token
            self._line += token.count("\n")

    def _heading(self) -> Place:
        is_list = (token := next(self._tokens)) == "["
        *outer, last = _keys(next(self._tokens) if is_list else token)
        place: Place = ()
        for key in outer:
            place += (key,)
            place += (self._lengths[place] - 1,) if place in self._lengths else ()
        place += (last,)
        if is_list:
            self._lengths[place] = self._lengths.get(place, 0) + 1
            place += (self._lengths[place] - 1,)
            next(self._tokens)
        self._note(place)
        next(self._tokens)
        return place

    def _pair(self, table: Place, key: str) -> None:
        next(self._tokens)
        self._value((*table, *_keys(key)), next(self._tokens))

    def _value(self, place: Place, first: str) -> None:
        self._note(place)
        index = 0
        while first in ("[", "{") and (token := next(self._tokens)) not in ("]", "}"):
            if token == ",":
                index += 1
            elif first == "[":
                self._value((*place, index), token)
            else:
                self._pair(place, token)

    def _note(self, place: Place) -> None:
        for length in range(1, len(place) + 1):
            self.lines.setdefault(place[:length], self._line)


def _keys(dotted: str) -> list[str]:
    keys, table = [], tomllib.loads(f"{dotted} = 0")
    while table:
        ((key, table),) = table.items()
        keys.append(key)
    return keys
