"""Bayes factors beside R's BayesFactor, and whole reports."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.results import SHARED_DATA, Result, best_of
from categorylab.analysis.stats.bayes_factors import bayes_factors
from tests.analysis.simulated_tables import line_study, plankton_study, staged_study

REFERENCE = SHARED_DATA / "contrast_balanced_228.csv"
R_SCRIPT = Path(__file__).with_name("bayes_factors.R")
R_ITERATIONS = 10_000  # its default


def run() -> list[Result]:
    return [*_bayes_factors(), *_reports()]


def _bayes_factors() -> list[Result]:
    what = "Both Bayes factors, 228 participants"
    if not REFERENCE.exists():
        return [Result(what, None, "s", at_most=0.1, note=f"needs {REFERENCE.name}")]
    wide = pd.read_csv(REFERENCE).pivot_table("rating", ["participant", "condition"], "x1")
    means, groups = wide.to_numpy(), wide.index.codes[1]
    drawn = np.random.default_rng(0).integers(len(means), size=10_000)
    many = means[drawn], groups[drawn]
    small = best_of(lambda: bayes_factors(means, groups), 30)
    large = best_of(lambda: bayes_factors(*many), 30)
    ours = ", ".join(f"{f.bf:.5g} ±{f.error:.2%}" for f in bayes_factors(means, groups).values())
    return [
        Result(what, small, "s", at_most=0.1, note=ours),
        Result("Both Bayes factors, 10,000 participants", large, "s", at_most=0.2),
        Result("Both Bayes factors, 10,000 over 228", large / small, "x", at_most=2),
        _in_r(),
    ]


def _in_r() -> Result:
    what = "The same 228 with lmBF of BayesFactor in R"
    if shutil.which("Rscript"):
        done = subprocess.run(
            ["Rscript", R_SCRIPT, REFERENCE, str(R_ITERATIONS)], capture_output=True
        )
        if done.returncode == 0:
            seconds, *rest = map(float, done.stdout.split())
            return Result(what, seconds, "s", note="{:.5g} ±{:.2%}, {:.5g} ±{:.2%}".format(*rest))
    return Result(what, None, "s", note="needs R and BayesFactor (Debian: r-cran-bayesfactor)")


def _reports() -> list[Result]:
    names = ("four-choice", "twelve-choice", "four-rating", "twelve-rating")
    studies = {
        "line": line_study(dict(zip(names, (0.56, 0.59, 0.57, 0.58), strict=True)), n=125),
        "plankton": plankton_study(np.random.default_rng(0).integers(230, 530, 500)),
        "three-category": staged_study({"slow": 0.1, "fast": 0.3}, n=250, blocks=12),
    }
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for kind, trials in studies.items():
            trials.to_csv(Path(folder) / "trials.csv", index=False)
            command = [sys.executable, "-m", "categorylab", "report", "trials.csv"]
            command += ["-o", "report.html"]
            seconds = best_of(
                lambda c=command: subprocess.run(c, cwd=folder, check=True, capture_output=True), 2
            )
            what = f"Report command, 500 simulated {kind} participants"
            limit = 20 if kind == "three-category" else 10
            results.append(Result(what, seconds, "s", at_most=limit, note=f"{len(trials):,} rows"))
    return results
