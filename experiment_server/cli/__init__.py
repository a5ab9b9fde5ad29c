"""The `categorylab` command.

Each module in `commands` defines one `command`, named after the module, and imports heavy libraries
inside it, so that `--help` stays quick.
"""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from categorylab.analysis.errors import AnalysisError, notes_log
from categorylab.analysis.garbage import collect_seldom
from categorylab.experiment_server.cli import commands
from categorylab.experiment_server.cli.flags import NotesToStderr, with_flags
from categorylab.experiment_server.errors import UserError


class Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Results hold Greek letters, which an ASCII locale or a Windows pipe would fail on.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        collect_seldom()
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(m.name.replace("_", "-") for m in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        notes_log.addHandler(handler := NotesToStderr())
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (AnalysisError, UserError, OSError) as error:
            command = self.get_command(ctx, ctx.invoked_subcommand or "") or self
            raise click.ClickException(with_flags(str(error), command)) from error
        finally:
            notes_log.removeHandler(handler)


@click.group(cls=Commands)
@click.version_option(package_name="categorylab")
def main() -> None:
    """Run category-learning experiments, export the trials and fit the models."""
