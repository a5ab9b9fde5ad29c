"""SOURCE: a stored study or a trial table file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from categorylab.experiment_server.cli.options import (
    database_option,
    encoding_option,
    name_values,
    sheet_option,
    simulated_option,
    studies_option,
)

if TYPE_CHECKING:
    from categorylab.sources import Source

# Each is named as its argument of `load_source`.
_OPTIONS = (
    simulated_option,
    database_option,
    studies_option,
    click.option("--include-excluded", is_flag=True, help="Analyse excluded participants too."),
    click.option("--study-version", metavar="V", help="Only those who took this version."),
    click.option("--design", metavar="HASH", help="Only those who took this design."),
    click.option(
        "--keep",
        multiple=True,
        metavar="COLUMN=V1,V2",
        help="Only the rows with one of these values; with != only the others.",
    ),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="OURS=YOURS",
        callback=name_values(),
        help="A file's name for a column, as in participant=subject.",
    ),
    click.option(
        "--label",
        "labels",
        multiple=True,
        metavar="[COLUMN:]OURS=YOURS",
        callback=name_values(repeats=True),
        help="A file's word for a category, a phase or a timeout, as in A=Blicket or choice:A=f.",
    ),
    click.option(
        "--items",
        metavar="FILE",
        help="A table of x1 … xD, joined on the column that it shares with the trials.",
    ),
    click.option(
        "--divide",
        multiple=True,
        metavar="COLUMN=N",
        callback=name_values(float),
        help="A file's units, as in rating=100.",
    ),
    click.option("--decimal", metavar=".|,", help="A file's decimal mark, if it is ambiguous."),
    encoding_option,
    sheet_option,
)


@dataclass(frozen=True)
class SourceOptions:
    name: str
    arguments: dict[str, Any]

    def load(self) -> "Source":
        """Says on stderr what was read, and who is left out."""
        from categorylab.sources import load_source

        return load_source(self.name, **self.arguments)


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds SOURCE and its options, and hands the command one argument, `source`."""

    @wraps(command)
    def gather(source: str, **given: Any) -> Any:
        from categorylab.sources import source_arguments

        arguments = {name: value for name, value in source_arguments(given).items() if value}
        return command(source=SourceOptions(source, arguments), **given)

    for option in reversed((click.argument("source"), *_OPTIONS)):
        gather = option(gather)
    return gather
