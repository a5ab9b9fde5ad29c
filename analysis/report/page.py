"""One self-contained HTML page, and a folder of its figures and tables."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from categorylab.analysis.data.headcount import Headcount
from categorylab.analysis.data.trials import feature_columns, prepare_trials
from categorylab.analysis.models import get_model
from categorylab.analysis.papers.contrast import contrast, is_simulated
from categorylab.analysis.papers.hendrickson.models import default_models, line_model_findings
from categorylab.analysis.report.illustrations import line_illustrations, plankton_illustrations
from categorylab.analysis.report.participants import demographics, flow, in_words
from categorylab.analysis.report.style import save
from categorylab.analysis.report.tables import shown, write_tables
from categorylab.analysis.report.text import paragraphs
from categorylab.analysis.stats.result import Contrast, Findings, NothingToAnalyse

MEDIA_TYPES = {".svg": "image/svg+xml", ".pdf": "application/pdf", ".csv": "text/csv"}
LIBRARIES = ("numpy", "scipy", "pandas", "pingouin", "matplotlib")
REFERENCES = {
    "lines": [
        (
            "Hendrickson, A. T., Perfors, A., Navarro, D. J., & Ransom, K. (2019).",
            "Sample size, number of categories and sampling assumptions: Exploring some "
            "differences between categorization and generalization.",
            "Cognitive Psychology",
        ),
        (
            "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. (2012).",
            "Default Bayes factors for ANOVA designs.",
            "Journal of Mathematical Psychology",
        ),
    ],
    "plankton": [
        (
            "Jarecki, J. B., Meder, B., & Nelson, J. D. (2018).",
            "Naïve and robust: Class-conditional independence in human classification learning.",
            "Cognitive Science",
        )
    ],
}


def write_report(
    trials: pd.DataFrame,
    path: str | Path,
    *,
    participants: pd.DataFrame | None = None,
    name: str = "Study",
    models: Sequence[str] = (),
    notes: Sequence[str] = (),
    provenance: Mapping[str, Any] | None = None,
    **options: Any,
) -> Path:
    """Write the page to `path`, and return the folder beside it that holds its figures and tables.

    `participants` is the export's table of everyone who started, `models` are fitted to a line
    study in place of the default ones, and `options` are those of `contrast`. `notes` and
    `provenance` are added to the page's own.
    """
    path, trials = Path(path), prepare_trials(trials)
    folder = path.with_name(f"{path.stem}_files")
    for model in models:
        get_model(model)  # a misspelt name is an error, not a gap in the report
    people, findings = Headcount(trials, participants), Findings()
    findings.add("flow", flow(people))
    findings.add("demographics", demographics(people.analysed, is_simulated(trials)))
    people_tables, simulated = findings.tables(), is_simulated(trials)

    result: Contrast | None = None
    try:
        result = contrast(trials, name=name, **options)
    except NothingToAnalyse as reason:
        findings.notes.append(str(reason))
    if result and result.kind == "lines":
        models = models or default_models(result.trials)
        with findings.attempt("fitted models"):
            line_model_findings(result.trials, models, findings)
    tables = (result.tables if result else {}) | findings.tables()
    if "seed" in people.everyone:
        tables["seeds"] = people.everyone[["participant", "seed"]]

    figures = []
    if result and result.kind == "lines":
        figures = list(line_illustrations(result, tables))
    elif result:
        figures = list(plankton_illustrations(result))
    for illustration in figures:
        if simulated:  # a figure travels without its page
            illustration.figure.suptitle(
                "Simulated data", x=0.01, ha="left", size=8, style="italic"
            )
        save(illustration.figure, folder, illustration.name)
    notes = list(notes)
    notes += [*(result.notes if result else []), *findings.notes]
    if stale := write_tables(tables, folder):
        notes.append(f"Left in {folder.name} by an earlier run, and not used: {', '.join(stale)}.")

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
    opening = in_words(people, simulated)
    page = templates.get_template("report.html").render(
        name=name,
        simulated=simulated,
        paragraphs=[opening, *(paragraphs(result) if result else [])],
        notes=notes,
        people_tables=list(shown(people_tables)),
        result_tables=[table for table in shown(tables) if table.name not in people_tables],
        figures=figures,
        provenance=dict(provenance or {}) | _provenance(trials, result, tables, folder),
        references=REFERENCES[result.kind] if result else [],
        embed=embed,
    )
    path.write_text(page, encoding="utf-8")
    return folder


def _provenance(
    trials: pd.DataFrame, result: Contrast | None, tables: Mapping[str, pd.DataFrame], folder: Path
) -> dict[str, str]:
    facts = {
        "categorylab": version("categorylab"),
        "Libraries": ", ".join(f"{library} {version(library)}" for library in LIBRARIES),
    }
    for column in ("study", "study_version", "design"):
        if column in trials:
            label = column.replace("_", " ").capitalize()
            facts[label] = ", ".join(sorted(map(str, trials[column].dropna().unique())))
    columns = ["participant", "condition", "phase", *feature_columns(trials)]
    columns += ["category", "choice", "rating", "count", "included"]
    rows = pd.util.hash_pandas_object(trials[columns], index=False).to_numpy()
    facts["Data"] = f"{len(trials):,} rows, fingerprint {hashlib.sha256(rows).hexdigest()[:16]}"
    facts |= result.options if result else {}
    if result and result.kind == "lines" and "model_fits" in tables:
        facts["Models"] = ", ".join(tables["model_fits"]["model"].unique())
    facts["Seeds"] = "The analysis draws no random numbers." + (
        " Each participant's seed is in seeds.csv." if "seeds" in tables else ""
    )
    facts["Files"] = f"Figures (SVG, PDF) and tables (CSV) are in {folder.name}."
    return facts
