"""Options that several commands share."""

from pathlib import Path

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


def name_value_pairs(
    option: str, texts: tuple[str, ...], repeats: bool = False
) -> dict[str, list[str]]:
    """The values given to each name by an option that takes NAME=VALUE."""
    pairs: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise click.UsageError(f"Write --{option} NAME=VALUE, not {text!r}.")
        if name in pairs and not repeats:
            raise click.UsageError(f"--{option} {name} is given twice.")
        pairs.setdefault(name, []).append(value)
    return pairs


def exclusion_settings(option: str, texts: tuple[str, ...]) -> dict[str, str]:
    """Changes to a study's `[exclusions]`. Of a name given twice, the last value counts."""
    pairs = name_value_pairs(option, texts, repeats=True)
    return {name: values[-1] for name, values in pairs.items()}
