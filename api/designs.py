"""From an environment that a search found to a study that can be run."""

from pathlib import Path

import pandas as pd

from categorylab.analysis.data.trials import feature_columns
from categorylab.analysis.data.writing import write_csv
from categorylab.experiment_server.catalogue.copies import plankton_study, write_new


def write_design(
    environment: pd.DataFrame, folder: str | Path, name: str = "plankton-designed"
) -> Path:
    """Write environment.csv and a plankton study in that environment. Returns its file."""
    stimuli = environment[feature_columns(environment)].astype(int).astype(str).agg("".join, axis=1)
    study = plankton_study(zip(stimuli, environment["p"], environment["p_a"], strict=True))
    file = write_new(study, Path(folder), name)
    write_csv(environment, file.with_name("environment.csv"))
    return file
