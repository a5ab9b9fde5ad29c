"""What commands show in the terminal."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn
from rich.table import Table

_WORD = re.compile(r"[^\W\d]{3}")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the amount done and the total."""
    errors = Console(stderr=True)
    columns = (title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        # Never quite full, so that the clock runs on through uncounted work, such as chains.
        yield lambda done, total: bar.update(task, completed=0.99 * done, total=total)


def print_table(columns: Iterable[str], rows: Iterable[Iterable[object]], title: str = "") -> None:
    """Never wrapped to the terminal's width, since a number split over two lines misleads."""
    cells = [[f"{c:.4g}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for at, column in enumerate(columns):
        has_words = any(_WORD.search(row[at]) for row in cells)
        table.add_column(column, justify="left" if has_words else "right")
    for row in cells:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    if title:
        console.print(title, style="bold")
    console.print(table, "")
