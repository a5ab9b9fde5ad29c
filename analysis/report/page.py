"""One self-contained HTML page, and a folder of its figures and tables."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from categorylab.analysis.data.trials import feature_columns, is_export
from categorylab.analysis.errors import notes_log
from categorylab.analysis.report.references import REFERENCES
from categorylab.analysis.report.results import Results
from categorylab.analysis.report.section import Section
from categorylab.analysis.report.style import save

MEDIA_TYPES = {".svg": "image/svg+xml", ".pdf": "application/pdf", ".csv": "text/csv"}
LIBRARIES = ("numpy", "scipy", "pandas", "pingouin", "matplotlib")


def write_page(
    result: Results,
    method: Sequence[Section],
    path: Path,
    name: str,
    provenance: Mapping[str, Any],
    reword: Callable[[str], str],
) -> Path:
    """Returns the folder beside the page. The page itself refers to no other file."""
    folder = path.with_name(f"{path.stem}_files")
    if stale := result.write(folder, reword):
        notes_log.warning(f"Left in {folder} by an earlier run, and not used: {', '.join(stale)}.")
    for figure in result.figures:
        save(result.figure(figure), folder, figure)

    def embed(file: str) -> str:
        content = base64.b64encode((folder / file).read_bytes()).decode("ascii")
        return f"data:{MEDIA_TYPES[Path(file).suffix]};base64,{content}"

    templates = Environment(
        loader=PackageLoader("categorylab.analysis.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    cited = {work for section in result.sections for work in section.references}
    page = templates.get_template("report.html").render(
        name=name,
        simulated=result.simulated,
        headcount=str(result.left_out),
        findings=[finding for section in result.sections for finding in section.findings],
        main_figure=next((one for section in result.sections for one in section.figures), None),
        method=list(filter(None, method)),
        sections=result.sections,
        notes=list(map(reword, result.notes)),
        provenance=dict(provenance) | _provenance(result.left_out.trials) | result.options,
        references=sorted(REFERENCES[work] for work in cited),
        embed=embed,
        next_figure=count(1).__next__,
        next_table=count(1).__next__,
    )
    path.write_text(page, encoding="utf-8")
    return folder


def _provenance(trials: pd.DataFrame) -> dict[str, str]:
    facts = {
        "categorylab": version("categorylab"),
        "Libraries": ", ".join(f"{library} {version(library)}" for library in LIBRARIES),
    }
    for column in ("study", "study_version", "design") if is_export(trials) else ("study_version",):
        if column in trials:
            label = column.replace("_", " ").capitalize()
            facts[label] = ", ".join(sorted(map(str, trials[column].dropna().unique())))
    columns = ["participant", "condition", "phase", *feature_columns(trials)]
    columns += ["category", "choice", "rating", "count", "included"]
    rows = pd.util.hash_pandas_object(trials[columns], index=False).to_numpy()
    facts["Data"] = f"{len(trials):,} rows, fingerprint {hashlib.sha256(rows).hexdigest()[:16]}"
    return facts
