"""A study file without its faulty settings, so that the rest can be checked in the same go."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from categorylab.experiment_server.study.mistakes import Mistake, Place


class Finding(NamedTuple):
    """A mistake at its place in the file, and the condition under which it showed."""

    place: Place
    fix: str
    condition: int | None  # its index in `SoundPart.tables`


class SoundPart:
    def __init__(self, written: dict[str, Any]) -> None:
        self.tables = self._written = written
        self._left_out: list[Place] = []

    def leave_out(self, places: Iterable[Place]) -> bool:
        """A setting that proves to be required takes its table along. False if nothing is left."""
        gone = set(self._left_out)
        for place in places:
            while place in self._left_out:
                place = place[:-1]
            gone.add(place)
        if () in gone:
            return False
        # Outer lists first and each from its start, as `_as_written` needs them.
        self._left_out = sorted(gone, key=lambda p: (len(p), isinstance(p[-1], int) and p[-1]))
        self.tables = _without(self._written, gone)
        return True

    def find(self, mistakes: Iterable[Mistake], condition: int | None = None) -> Iterator[Finding]:
        """A mistake lies with the condition that wrote the setting, or else at the top."""
        changes = {} if condition is None else self.tables["conditions"][condition]
        for place, fix in mistakes:
            if condition is not None and _writes(changes, self.tables, place):
                place = ("conditions", condition, *place)
            yield Finding(self._as_written(place), fix, condition)

    def explains(self, finding: Finding, may_follow: Callable[..., bool] | None = None) -> bool:
        """Whether it may have come about only because something is left out.

        It may if it lies in or around that, or if `Study.may_follow` says so.
        """
        own = self._as_written(("conditions", finding.condition or 0))

        def merged(place: Place) -> Place:
            """As if what the condition changes of the design were written at the top."""
            return place[2:] if place[:3] == (*own, "design") else place

        place = merged(finding.place)
        return any(
            gone[: len(place)] == place
            or place[: len(gone)] == gone
            # A setting of the condition itself, such as a misspelt `design`, may bear on any.
            or (may_follow and (gone[:2] == own or may_follow(place, gone)))
            for gone in map(merged, self._left_out)
        )

    def told(self, findings: Iterable[Finding]) -> Iterator[Mistake]:
        """Each once. One at the top that only some conditions bring about names them."""
        under: dict[Mistake, list[int | None]] = {}
        for place, fix, condition in findings:
            under.setdefault(Mistake(place, fix), []).append(condition)
        conditions = self.tables.get("conditions", [])
        for (place, fix), indices in under.items():
            names = [f"`{conditions[index]['name']}`" for index in indices if index is not None]
            if names and len(names) < len(conditions) and place[:1] != ("conditions",):
                fix = f"in {', '.join(names)}: {fix}"
            yield Mistake(place, fix)

    def _as_written(self, place: Place) -> Place:
        """In the file, a list may have more elements."""
        for *table, index in self._left_out:
            is_inside = len(place) > len(table) and list(place[: len(table)]) == table
            at = place[len(table)] if is_inside else None
            if isinstance(index, int) and isinstance(at, int) and index <= at:
                place = (*table, at + 1, *place[len(table) + 1 :])
        return place


def _writes(changes: Any, top: Any, place: Place) -> bool:
    """Whether `changes` holds the setting, or a table around it that the `top` lacks."""
    for at in place:
        if not (isinstance(changes, dict) and isinstance(top, dict)):
            break
        if at not in changes:
            return False
        changes, top = changes[at], top.get(at)
    return bool(place)


def _without(value: Any, gone: set[Place], place: Place = ()) -> Any:
    if not isinstance(value, dict | list):
        return value
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {at: _without(v, gone, (*place, at)) for at, v in pairs if (*place, at) not in gone}
    return kept if isinstance(value, dict) else list(kept.values())
