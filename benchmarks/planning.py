"""Power and recovery, as whole commands on two cores."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.results import Result, best_of

POWER = "power {} -n 200 --replications 1000"


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:

        def seconds(arguments: str) -> float:
            command = [sys.executable, "-m", "categorylab", *arguments.split()]
            command += ["--seed", "1", "--workers", "2", "-o", "."]
            return best_of(
                lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), 1
            )

        def lines(study: str, options: str = "") -> Result:
            taken = seconds(f"{POWER.format(study)} {options}")
            factors = pd.read_csv(Path(folder) / "replications.csv")["log10_bf"].count()
            what = f"Power, 1,000 replications of 200 people, {study} {options}".strip()
            return Result(what, taken, "s", at_most=60, note=f"{factors:,} Bayes factors")

        results = [lines("lines-categorization"), lines("lines-sampling", "--null")]
        misleading = pd.read_csv(Path(folder) / "power.csv")["p_misleading"]
        return [
            *results,
            Result(
                "Misleading evidence under that null, worst test",
                100 * misleading.max(),
                "%",
                at_most=5,
                note=f"mean {misleading.mean():.1%}, at a threshold of 3",
            ),
            Result("Power, 1,000 plankton sessions", seconds("power plankton-probabilistic"), "s"),
            Result(
                "Recovery, 2 models of 200 line participants",
                seconds("recover lines-categorization --model gcm --model bayesian -n 200"),
                "s",
            ),
            Result(
                "Recovery, 2 models of 200 plankton participants",
                seconds("recover plankton-deterministic --model disc-lm --model gcm -n 200"),
                "s",
            ),
        ]
