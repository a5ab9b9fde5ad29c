"""Putting an export in the place of the one before it, whole or not at all."""

import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage.scratch import scratch_folder

MANIFEST = "export.toml"


@contextmanager
def replacing(folder: Path, about: Mapping[str, Any]) -> Iterator[Path]:
    """Gives an empty folder to fill. Its files then replace the earlier export in `folder`."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    # What a killed export of 0.1.0 left may hold recruiter IDs, and nobody would see it there.
    for leftover in folder.glob(".unfinished-export-*"):
        shutil.rmtree(leftover)
    try:
        with scratch_folder(folder) as scratch:
            new, old = scratch / "new", scratch / "old"
            new.mkdir()
            old.mkdir()
            yield new
            names = sorted(file.name for file in new.iterdir())
            manifest = tomlkit.dumps({**about, "files": names})
            (new / MANIFEST).write_text(manifest, encoding="utf-8")
            _swap(folder, new, old, [MANIFEST, *names])
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _swap(folder: Path, new: Path, old: Path, names: list[str]) -> None:
    """All the old files leave before a new one comes, so not even a crash mixes the two."""
    earlier = exported_files(folder)
    for name in names:
        if name not in earlier and (folder / name).exists():
            raise UserError(
                f"{folder / name} is not from an earlier export, and this one would overwrite it. "
                "Move it, or choose another folder."
            )
    moves = [(folder / name, old / name) for name in earlier]
    moves += [(new / name, folder / name) for name in names]
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def exported_files(folder: Path) -> list[str]:
    """The files that the folder's last export wrote, its manifest last."""
    try:
        listed = tomllib.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"]
    except (FileNotFoundError, KeyError, ValueError):
        return []
    # The trials leave first and come last, so where they are, the rest is too.
    present = sorted((file.name for file in folder.iterdir() if file.name in listed), reverse=True)
    return [*present, MANIFEST]
