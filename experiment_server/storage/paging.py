"""One page of a long listing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Row, Select, func, select


class Page(NamedTuple):
    rows: Sequence[Row]
    number: int
    last: int
    total: int


def page_of(connection: Connection, query: Select, number: int, size: int = 50) -> Page:
    """A number outside the listing gives its nearest page."""
    counted = select(func.count()).select_from(query.order_by(None).subquery())
    total = connection.execute(counted).scalar_one()
    last = max(1, math.ceil(total / size))
    number = min(max(number, 1), last)
    rows = connection.execute(query.limit(size).offset((number - 1) * size)).all()
    return Page(rows, number, last, total)
