"""The files of a folder as one table."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from categorylab.analysis.data.trials import OPTIONAL, counted, is_standard
from categorylab.analysis.errors import AnalysisError

_RESPONSES = {"choice", "rating"}


def joined(
    folder: Path, files: Sequence[Path], tables: Sequence[pa.Table], notes: list[str]
) -> pa.Table:
    """Refuses files that do not belong together, and names those that are odd."""
    filled = {file: table for file, table in zip(files, tables, strict=True) if len(table)}
    unnamed = {f: table for f, table in filled.items() if "participant" not in table.column_names}
    odd = {
        "The participant is the file's name in": list(unnamed),
        "Without trials": [file for file in files if file not in filled],
        "Not read": sorted(set(folder.glob("[!.]*")) - set(files)),
        "These hold the same trials, but count as different people": _copies(unnamed),
    }
    columns = {file: set(table.column_names) for file, table in filled.items()}
    for name in sorted(filter(is_standard, set().union(*columns.values()) - {"participant"})):
        lacking = odd[f"Without a column `{name}`"] = [f for f in filled if name not in columns[f]]
        for file in lacking if name not in ("rt_ms", *OPTIONAL) else ():
            if not (name in _RESPONSES and _RESPONSES & columns[file]):
                other = next(f for f in filled if name in columns[f])
                raise AnalysisError(
                    f"{file} has no column `{name}`, which {other.name} has, only "
                    f"{', '.join(filled[file].column_names)}. Add it, or move the file away."
                )
    notes.append(f"Read {counted(len(files), 'file')} in {folder}.")
    notes += [f"{what}: {_listed(some)}." for what, some in odd.items() if some]
    for file, table in unnamed.items():
        person = pa.repeat(pa.scalar(file.stem, pa.large_string()), len(table))
        filled[file] = table.append_column("participant", person)
    return pa.concat_tables(filled.values() or tables, promote_options="default")


def _copies(tables: dict[Path, pa.Table]) -> list[Path]:
    """Two people may give the same answers, but not in the same times or as 007 and 007 (1)."""
    first: dict[str, Path] = {}
    alike = []
    for file in sorted(tables, key=lambda file: len(file.stem)):
        other = first.setdefault(str(tables[file].to_pydict()), file)
        if other != file:
            timed = "rt_ms" in tables[file].column_names and len(tables[file]["rt_ms"].unique()) > 2
            if timed or re.search(rf"\b{re.escape(other.stem)}\b", file.stem):
                raise AnalysisError(
                    f"{file} holds the same trials as {other.name}. Remove the copy, or, if they "
                    "are two people, add a `participant` column."
                )
            alike += [other, file]
    return sorted(set(alike))


def check_one_file_each(participant: pd.Series, file: np.ndarray) -> None:
    files = pd.Series(file).groupby(participant.to_numpy()).nunique()
    if (files > 1).any():
        raise AnalysisError(
            f"{files.idxmax()!r} is in two files, and there are no trial numbers to tell a copy "
            'from a sequel. Remove one, or join them by file name with `columns={"trial": ""}`.'
        )


def _listed(files: Sequence[Path]) -> str:
    more = f" and {len(files) - 5:,} more" * (len(files) > 5)
    return ", ".join(file.name for file in files[:5]) + more
