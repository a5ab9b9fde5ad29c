"""The library's messages, with each argument rewritten as the command's flag for it."""

import ast
import logging
import re
import shlex
from collections.abc import Iterator
from typing import Any

import click

_ARGUMENT = re.compile(r"`(\w+)=([^`]*)`")


def with_flags(message: str, command: click.Command | None = None) -> str:
    """`divide={"x1": 100}` becomes --divide x1=100, if an option is named `divide`."""
    options = dict(_options(command or click.get_current_context().command))

    def flag(found: re.Match[str]) -> str:
        if (option := options.get(found[1])) is None:
            return found[0]
        name = max(option.opts, key=len)
        if not found[2] or option.is_flag:
            return name
        try:
            value = ast.literal_eval(found[2])
        except (ValueError, SyntaxError):
            return f"{name} {found[2]}"
        return " ".join(shlex.join([name, *map(str, words)]) for words in _uses(value))

    return _ARGUMENT.sub(flag, message)


def _options(command: click.Command) -> Iterator[tuple[str | None, click.Option]]:
    for one in (command, *getattr(command, "commands", {}).values()):
        yield from ((p.name, p) for p in one.params if isinstance(p, click.Option))


def _uses(value: Any) -> list[Any]:
    """A dict or list repeats the flag, and a tuple gives it several words."""
    if isinstance(value, dict):
        return [[f"{name}={given}"] for name, given in value.items()]
    if isinstance(value, list):
        return [[given] for given in value]
    return [value if isinstance(value, tuple) else [value]]


class NotesToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(with_flags(record.getMessage()), err=True)
