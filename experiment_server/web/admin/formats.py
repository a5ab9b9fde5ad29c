"""Template filters: stored values as a researcher reads them."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from flask import g
from markupsafe import Markup

from categorylab.experiment_server.changes import fingerprint
from categorylab.experiment_server.recruiting.payments import amount
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS
from categorylab.experiment_server.storage.tables import participant_name


def moment(seconds: float) -> Markup:
    """In UTC, which the page's script turns into the reader's own time."""
    at = datetime.fromtimestamp(seconds, UTC)
    return Markup('<time datetime="{}">{}</time>').format(
        at.isoformat(timespec="seconds"), f"{at:%Y-%m-%d %H:%M} UTC"
    )


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def value(stored: Any) -> str:
    if isinstance(stored, bool):
        return "yes" if stored else "no"
    if isinstance(stored, float):
        return f"{stored:.10g}"
    if isinstance(stored, dict):
        known = ((key, one) for key, one in stored.items() if one is not None and one != {})
        return ", ".join(f"{key}: {value(one)}" for key, one in known)
    if isinstance(stored, list):
        return " ".join(map(value, stored))
    return "" if stored is None else str(stored)


FILTERS: dict[str, Callable[..., Any]] = {
    "amount": amount,
    "bonus": lambda cents: g.watched.currency + amount(cents),
    "duration": duration,
    "fingerprint": fingerprint,
    "from_json": json.loads,
    "moment": moment,
    "participant": participant_name,
    "recruiter": lambda key: RECRUITERS[key].title,
    "value": value,
    "words": lambda name: name.replace("_", " ").replace("-", " ").capitalize(),
}
