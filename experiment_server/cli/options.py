"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

database_option = click.option(
    "--database",
    envvar="CATEGORYLAB_DATABASE",
    metavar="URL",
    show_envvar=True,
    help="SQLAlchemy URL. [default: a SQLite file in ./categorylab-data]",
)
studies_option = click.option(
    "--studies",
    "studies_folder",
    envvar="CATEGORYLAB_STUDIES",
    type=click.Path(file_okay=False, path_type=Path),
    default="studies",
    show_default=True,
    show_envvar=True,
    help="Folder of your own study files.",
)
simulated_option = click.option(
    "--simulated", is_flag=True, help="Use the simulated participants in place of the real ones."
)
output_folder_option = click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder to write to.",
)
public_url_option = click.option(
    "--public-url",
    envvar="CATEGORYLAB_PUBLIC_URL",
    metavar="URL",
    show_envvar=True,
    help="The address that participants use, when the server stands behind a reverse proxy.",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="A file's encoding. [default: utf-8]"
)
sheet_option = click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")


def name_values(convert: Callable[[str], Any] = str, repeats: bool = False) -> Callable[..., Any]:
    """The callback of a repeated NAME=VALUE option: a dict, of lists if names may repeat."""

    def parse(_: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
        return _pairs(option.opts[0], option.metavar or "NAME=VALUE", texts, convert, repeats)

    return parse


def _pairs(
    flag: str, form: str, texts: tuple[str, ...], convert: Callable[[str], Any], repeats: bool
) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for text in texts:
        try:
            name, written = map(str.strip, text.split("=", 1))
            value = convert(written)
        except ValueError:
            numbers = "" if convert is str else " with numbers"
            raise click.UsageError(f"Write {flag} {form}{numbers}, not {text!r}.") from None
        if name in pairs and not repeats:
            raise click.UsageError(f"{flag} {name} is given twice.")
        pairs[name] = [*pairs.get(name, ()), value] if repeats else value
    return pairs


def exclusion_settings(option: str, texts: tuple[str, ...]) -> dict[str, str]:
    """Changes to a study's `[exclusions]`. Of a name given twice, the last value counts."""
    pairs = _pairs(f"--{option}", "NAME=VALUE", texts, str, repeats=True)
    return {name: values[-1] for name, values in pairs.items()}


factor_option = click.option(
    "--factor",
    "factors",
    multiple=True,
    metavar="COLUMN",
    help="A file's column for a factor of the design; repeat for each.",
)
