"""A pool of simulated people for each condition, from which many studies are recruited.

The same people take every condition, so that conditions differ by the design and not by chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.parallel import Runner, blocks
from categorylab.analysis.stats.stages import staged
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.samplers import Drawn
from categorylab.experiment_server.simulation.sessions import open_conditions, seed_for, take
from categorylab.experiment_server.simulation.trial_table import trial_table
from categorylab.experiment_server.study.settings import Study

PEOPLE_A_JOB = 25
_KEPT = ["participant", "condition", "trial", "phase", "stage", "block", "item", "choice", "rating"]
_KEPT += ["count", "correct", "criterion_window", "criterion_met"]


@dataclass(frozen=True)
class Pool:
    sessions: pd.DataFrame  # a row for each condition and `person`, who counts from 1
    responses: pd.DataFrame  # of the included, as `staged` gives them; `participant` is the row
    trials: pd.DataFrame  # the same people's whole trial table, if it was asked for

    @classmethod
    def simulate(
        cls,
        study: Study,
        population: Population,
        size: int,
        seconds_a_trial: float | None,
        seed: int,
        runner: Runner,
        whole: bool = False,
    ) -> "Pool":
        work = partial(_take_all, study, population, seconds_a_trial, seed, whole)
        parts = zip(*runner.map(work, blocks(size, PEOPLE_A_JOB)), strict=True)
        return cls(*(pd.concat(part, ignore_index=True) for part in parts))

    def by_person(self, means: pd.Series) -> np.ndarray:
        """Means by participant and one more level, shaped (people, conditions, values)."""
        wide = means.droplevel("condition").unstack(means.index.names[0])
        rows = wide.reindex(self.sessions.index).to_numpy(float)
        return rows.reshape(self.sessions["person"].max(), -1, rows.shape[1])

    def overall(self) -> np.ndarray:
        """Each person's accuracy, or without feedback their P(A): (people, conditions, 1)."""
        rows = self.responses
        p_a = rows["rating"].fillna((1.0 * (rows["choice"] == "A")).where(rows["choice"].notna()))
        each = rows["correct"] if (rows["phase"] == "learn").any() else p_a
        means = each.astype(float).groupby(rows["participant"]).mean().reindex(self.sessions.index)
        return means.to_numpy().reshape(self.sessions["person"].max(), -1, 1)

    def samplers(self, means: np.ndarray) -> Sequence["PoolSampler"]:
        finished = (self.sessions["ended_by"] != "dropout").to_numpy().reshape(means.shape[:2])
        included = self.sessions["included"].to_numpy().reshape(means.shape[:2])
        return [
            PoolSampler(means[:, place], finished[:, place], included[:, place])
            for place in range(means.shape[1])
        ]


@dataclass(frozen=True)
class PoolSampler:
    means: np.ndarray
    finished: np.ndarray
    included: np.ndarray
    at_once: int = 64

    def draw(self, seed: int, size: int) -> Drawn:
        who = np.random.default_rng(seed).integers(len(self.means), size=size)
        means = self.means[who]
        return Drawn(means, means, self.finished[who], self.included[who], who)


def _take_all(
    study: Study,
    population: Population,
    seconds_a_trial: float | None,
    seed: int,
    whole: bool,
    people: range,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    conditions, rows, included = open_conditions(study), [], {}
    for person in people:
        for place, condition in enumerate(conditions):
            session = take(study, condition, population, seed_for(seed, person), seconds_a_trial)
            learning = [trial for trial in session.trials if trial.phase == "learn"]
            missed = any(trial.details.get("criterion_met") is False for trial in learning)
            rows.append(
                {
                    "condition": condition.name,
                    "person": person + 1,
                    "ended_by": session.ended_by or "dropout",
                    "included": session.included,
                    "n_trials": len(learning) or sum(t.phase == "test" for t in session.trials),
                    "missed": missed or session.ended_by in ("time-limit", "trial-limit"),
                }
            )
            if session.included and len(conditions) > 1:
                included[str(person * len(conditions) + place)] = session
    if not included:
        return pd.DataFrame(rows), pd.DataFrame(), pd.DataFrame()
    trials = prepare_trials(trial_table(included))
    responses = staged(trials).filter(_KEPT).astype({"participant": int})
    return pd.DataFrame(rows), responses, trials if whole else pd.DataFrame()
