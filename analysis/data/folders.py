"""Checks across the files of a folder. `file` gives each row's place in `files`."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from categorylab.analysis.data.cells import BadCell, folded
from categorylab.analysis.data.table_files import Cells
from categorylab.analysis.data.trials import is_standard
from categorylab.analysis.errors import AnalysisError

_RESPONSES = {"choice", "rating"}


def listed(files: Sequence[Path]) -> str:
    more = f" and {len(files) - 5:,} more" * (len(files) > 5)
    return ", ".join(file.name for file in files[:5]) + more


def check_same_columns(
    files: Sequence[Path], parts: Sequence[Cells], columns: Sequence[set[str]], file: np.ndarray
) -> list[str]:
    """Refuse a file without a standard column that another has; note those that it may lack."""
    used, notes = np.unique(file), []
    names = set().union(*(columns[at] for at in used)) - {"participant"}
    for name in sorted(filter(is_standard, names)):
        lacking = [at for at in used if name not in columns[at]]
        for at in lacking:
            if name != "rt_ms" and not (name in _RESPONSES and _RESPONSES & columns[at]):
                other = next(files[i] for i in used if name in columns[i])
                also = f" It is missing from {listed([files[i] for i in lacking])}."
                raise AnalysisError(
                    f"{parts[at].place}, row {parts[at].rows_above + 1}: there is no column "
                    f"`{name}`, which {other.name} has, only {', '.join(parts[at].header)}. Rename "
                    f"or add the column, or move the file away.{also * (len(lacking) > 1)}"
                )
        if lacking:
            notes.append(f"Without a column `{name}`: {listed([files[at] for at in lacking])}.")
    return notes


def check_copies(
    files: Sequence[Path], unnamed: Sequence[int], table: pd.DataFrame, file: np.ndarray
) -> list[str]:
    """Refuse a second copy of a file whose name is its participant; note what may be one."""
    if len(unnamed) < 2:
        return []
    hashes = pd.util.hash_pandas_object(table.drop(columns="participant"), index=False).to_numpy()
    starts = np.searchsorted(file, np.arange(len(files) + 1))
    by_content: dict[bytes, list[int]] = {}
    for at in unnamed:
        if content := hashes[starts[at] : starts[at + 1]].tobytes():
            by_content.setdefault(content, []).append(at)
    alike = [same for same in by_content.values() if len(same) > 1]
    for same in alike:
        # Two people may give the same few answers, but not in the same times.
        own = table.iloc[starts[same[0]] : starts[same[0] + 1]]
        timed = "rt_ms" in own and own["rt_ms"].nunique() > 2
        words = {at: _words(files[at]) for at in same}
        for first, copy in combinations(sorted(same, key=lambda at: len(files[at].stem)), 2):
            if timed or words[first] in words[copy]:
                problem = (
                    "the two files hold the same trials, and would count as two people. Remove "
                    "the copy, or, if they are two people, add a `participant` column."
                )
                raise BadCell(int(starts[copy]), "participant", problem, int(starts[first]))
    if not alike:
        return []
    some = [files[at] for same in alike for at in same]
    return [
        f"These files repeat one another's trials, but count as different people: {listed(some)}."
    ]


def _words(file: Path) -> str:
    """So that `007` is found in `007 (1)` and `Copy of 007`, and not in `0071`."""
    return " ".join(["", *re.findall(r"[^\W_]+", folded(without_copy_number(file.stem))), ""])


def without_copy_number(name: str) -> str:
    return re.sub(r" ?\([0-9]+\)$", "", name)


def check_one_file_each(participant: pd.Series, file: np.ndarray) -> None:
    person = pd.factorize(participant)[0]
    first_row = np.unique(person, return_index=True)[1][person]
    if (again := file != file[first_row]).any():
        row = int(again.argmax())
        problem = (
            f"{participant[row]!r} is in two files, and there are no trial numbers to tell a copy "
            "from a sequel. Remove one file, or add a `trial` column."
        )
        raise BadCell(row, "participant", problem, int(first_row[row]))
