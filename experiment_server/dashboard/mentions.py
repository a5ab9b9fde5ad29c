"""Striking an erased person's IDs from what others typed."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Column, Connection, Text, cast, or_, select, update

from categorylab.experiment_server.dashboard.roster import PARTICIPANT
from categorylab.experiment_server.storage.tables import (
    audit,
    events,
    payments,
    sessions,
    withdrawals,
)

_TYPED = (
    sessions.c.demographics,
    sessions.c.override_reason,
    audit.c.detail,  # of the entries that are about a session: a reason
    events.c.detail,
    withdrawals.c.held,
    payments.c.problem,  # Prolific's refusal of a batch can quote any ID in it
)


def is_distinctive(mark: str) -> bool:
    """Whether it can mean nothing else in a sentence, as `2`, `2024` or `student` can."""
    return len(mark) >= (12 if mark.isalpha() else 5) and not PARTICIPANT.fullmatch(mark)


def strike(connection: Connection, marks: Collection[str], study: str | None) -> None:
    """In one study, or in all."""
    if not (marks := sorted(filter(is_distinctive, marks), key=len, reverse=True)):
        return
    mention = re.compile("|".join(map(_pattern, marks)), re.IGNORECASE)
    for column in _TYPED:
        (key,) = column.table.primary_key
        for row_key, stored in list(_candidates(connection, column, marks, study)):
            if (struck := _struck(stored, mention)) != stored:
                connection.execute(
                    update(column.table).where(key == row_key).values({column: struck})
                )


def _pattern(mark: str) -> str:
    """A short one counts only where it is no part of a longer word or number."""
    whole = re.escape(mark)
    return whole if len(mark) >= 16 else rf"(?<![^\W_])(?<!\d\.){whole}(?![^\W_]|\.\d)"


def _candidates(
    connection: Connection, column: Column, marks: Collection[str], study: str | None
) -> Iterator[Any]:
    table = column.table
    # Its longest run of plain characters, which JSON does not escape and SQL can match in any case.
    runs = (max(re.findall(r"[A-Za-z0-9]*", mark), key=len) for mark in marks)
    query = select(*table.primary_key, column)
    query = query.where(or_(*(cast(column, Text).icontains(run) for run in runs)))
    if table is not sessions:
        query = query.join(sessions)
    return iter(connection.execute(query.where(sessions.c.study == study) if study else query))


def _struck(stored: Any, mention: re.Pattern[str]) -> Any:
    if isinstance(stored, dict):
        # A withdrawal holds trials too, which are data and not typed.
        return {k: v if k == "trials" else _struck(v, mention) for k, v in stored.items()}
    if isinstance(stored, list):
        return [_struck(value, mention) for value in stored]
    return mention.sub("[erased]", stored) if isinstance(stored, str) else stored
