"""SOURCE: a stored study or a trial table file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from experiment_server.cli.options import database_option, simulated_option

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Source:
    name: str
    trials: "pd.DataFrame"
    participants: "pd.DataFrame | None"
    provenance: dict[str, Any]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SourceOptions:
    name: str
    simulated: bool
    database: str | None

    def load(self, name: str | None = None) -> Source:
        from analysis.reading import read_trials
        from analysis.trials import prepare_trials

        name = name or self.name
        provenance = {"source": name, "simulated": self.simulated}
        if Path(name).is_file():
            return Source(name, read_trials(name), None, provenance)
        from experiment_server.export import load_study

        trials, participants = load_study(name, self.database, self.simulated)
        return Source(name, prepare_trials(trials), participants, provenance)


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    @click.argument("source")
    @simulated_option
    @database_option
    @wraps(command)
    def gather(source: str, simulated: bool, database: str | None, **given: Any) -> Any:
        return command(source=SourceOptions(source, simulated, database), **given)

    return gather
