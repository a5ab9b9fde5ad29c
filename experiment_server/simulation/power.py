"""What a study is likely to find, by running it many times on simulated people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from categorylab.analysis.models import get_model
from categorylab.analysis.parallel import Progress, Runner, blocks
from categorylab.analysis.stats.bayes_factors import FIXED_SCALE, check_scale
from categorylab.analysis.stats.gradient_contrasts import MAX_CONDITIONS
from categorylab.analysis.stats.gradients import CRITICAL_RANGE, DECIMALS, range_in_data_units
from categorylab.analysis.stats.mixed_model import MAX_CELLS, MAX_VALUES
from categorylab.analysis.stats.range_check import range_notes
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.assignment import Cell
from categorylab.experiment_server.simulation import assumptions, evidence, lengths
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.replication import Comparison, Experiment, comparisons
from categorylab.experiment_server.simulation.samplers import generalization_trials, sampler_for
from categorylab.experiment_server.simulation.sessions import (
    SECONDS_A_PLANKTON_TRIAL,
    load,
    open_conditions,
    rehearse,
    seed_for,
)
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks.base import Trial

MOST_PEOPLE = 100_000
MOST_REPLICATIONS = 100_000
MOST_SIZES = 50
OF_THE_QUOTAS = (0.25, 0.5, 1, 2)  # the sample sizes, if none are given
REPLICATIONS_A_JOB = 10
SESSIONS_A_JOB = 25
TWINS = 64


@dataclass(frozen=True)
class Power:
    """`kind` says which tables there are; see docs/planning.md. The sentences are for people."""

    kind: Literal["evidence", "length"]
    tables: dict[str, pd.DataFrame]
    assumptions: list[str]
    notes: list[str]


def power(
    study: Study | str,
    sizes: Sequence[int] | None = None,
    population: Population | None = None,
    *,
    replications: int = 1000,
    threshold: float = 3,
    target: float = 0.8,
    null: bool = False,
    critical_range: tuple[float, float] = CRITICAL_RANGE,
    prior_scale: float = FIXED_SCALE,
    seconds_a_trial: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    dask: str | None = None,
    studies_folder: Path | None = Path("studies"),
    progress: Progress | None = None,
) -> Power:
    """The chance of each outcome when `sizes` people start, over all conditions together.

    A study with test responses to one feature gets Bayes factors. Any other gets the lengths of
    `replications` sessions a condition.
    """
    runner, study = Runner(workers, dask, progress), load(study, studies_folder)
    conditions = open_conditions(study)
    sizes = sorted(set(_default_sizes(study) if sizes is None else sizes))
    _check(sizes, replications, threshold, target, seconds_a_trial or 0)
    check_scale(prior_scale)
    population = population or Population()
    rehearsals = [rehearse(study, condition, population) for condition in conditions]
    tested = [generalization_trials(trials) for trials in rehearsals]
    leaning = assumptions.usual_leaning(rehearsals[0]) if all(tested) else 0
    population = assumptions.as_people_differ(population, study, leaning)
    assumed = _in_words(study, population, rehearsals)

    if not all(tested):
        if null:
            raise UserError("This study's power analysis has no Bayes factors, so no `null=True`.")
        work = partial(lengths.session_lengths, study, population, seconds_a_trial, seed)
        sessions = pd.concat(runner.map(work, blocks(replications, SESSIONS_A_JOB)))
        if study.task == "plankton" and seconds_a_trial is None:
            seconds_a_trial = SECONDS_A_PLANKTON_TRIAL
        if seconds_a_trial is not None:
            assumed.append(f"A trial takes {seconds_a_trial:g} seconds.")
        return _lengths(study, sessions, sizes, assumed, _if_alike(population))

    kinds = ["choice" if trials[0].rating is None else "rating" for trials in tested]
    compared = comparisons({c.name: kind for c, kind in zip(conditions, kinds, strict=True)})
    values = _critical_values(tested, critical_range, compared)
    sources = [conditions[kinds.index(kind)] for kind in kinds] if null else conditions
    samplers = [
        sampler_for(study, source, population, values, seed_for(seed)) for source in sources
    ]
    differs = _truth(study, sources, population, values, compared)
    cells = [Cell(condition.name, condition.quota or 1, 0, 0) for condition in conditions]
    experiment = Experiment(cells, samplers, compared, sizes, prior_scale, seed)
    done = runner.map(experiment.run, blocks(replications, REPLICATIONS_A_JOB))
    factors, sums = (pd.concat(parts, ignore_index=True) for parts in zip(*done, strict=True))

    if null:
        firsts = " or ".join(dict.fromkeys(source.name for source in sources))
        assumed.append(f"The null is true: everyone responds as in {firsts}.")
    assumed.append(
        f"The Bayes factors use the {len(values)} test values from {values[0]:g} to "
        f"{values[-1]:g} and a prior scale of {prior_scale:g}."
    )
    table = evidence.chances(factors, differs, threshold)
    tables = {
        "power": table,
        "recruitment": evidence.recruitment(table, target),
        "conditions": evidence.condition_summary(sums),
        "replications": factors,
    }
    shown = pd.DataFrame(
        [
            (condition.name, trial.phase, trial.stimulus[0], trial.category)
            for condition, trials in zip(conditions, rehearsals, strict=True)
            for trial in trials
        ],
        columns=["participant", "phase", "x1", "category"],
    )
    notes = _warnings(tables, population) + range_notes(shown, (values[0], values[-1]))
    return Power("evidence", tables, assumed, notes)


def _default_sizes(study: Study) -> list[int]:
    planned = sum(condition.quota for condition in study.conditions)
    return [min(max(math.ceil(planned * part), 1), MOST_PEOPLE) for part in OF_THE_QUOTAS]


def _check(
    sizes: list[int], replications: int, threshold: float, target: float, pace: float
) -> None:
    rules = {
        f"Give 1 to {MOST_SIZES} sample sizes, each from 1 to {MOST_PEOPLE:,}.": (
            1 <= len(sizes) <= MOST_SIZES and 1 <= sizes[0] <= sizes[-1] <= MOST_PEOPLE
        ),
        f"Give 1 to {MOST_REPLICATIONS:,} replications.": 1 <= replications <= MOST_REPLICATIONS,
        "The threshold is a Bayes factor above 1, such as 3 or 10.": 1 < threshold < math.inf,
        "The target power is a share between 0 and 1, such as 0.8.": 0 < target < 1,
        "A trial takes 0 seconds or more.": 0 <= pace < math.inf,
    }
    if broken := [rule for rule, kept in rules.items() if not kept]:
        raise UserError(" ".join(broken))


def _in_words(study: Study, population: Population, rehearsals: list[Sequence[Trial]]) -> list[str]:
    trials = [trial for rehearsal in rehearsals for trial in rehearsal]
    return [
        assumptions.model_in_words(get_model(population.model_for(study.task)), population),
        *assumptions.manner_in_words(population, study.task, trials),
    ]


def _critical_values(
    tested: list[list[Trial]], critical_range: tuple[float, float], compared: list[Comparison]
) -> np.ndarray:
    """Also refuses a design that `contrast` would refuse."""
    if not compared:
        raise UserError(
            "Bayes factors compare conditions, and this study has no two open conditions with the "
            "same response type."
        )
    x = np.unique(np.round([trial.stimulus[0] for trials in tested for trial in trials], DECIMALS))
    low, high = range_in_data_units(pd.DataFrame({"x1": x}), critical_range)
    values = x[(x >= low) & (x <= high)]
    widest = max(len(comparison.members) for comparison in compared)
    if widest > MAX_CONDITIONS:
        raise UserError(f"At most {MAX_CONDITIONS} conditions can be compared, not {widest}.")
    most = min(MAX_VALUES, MAX_CELLS // widest)
    if not 2 <= len(values) <= most:
        raise UserError(
            f"Bayes factors need 2 to {most} test values in the critical range, and {low:g} to "
            f"{high:g} holds {len(values)}. Choose another with `critical_range=`."
        )
    return values


def _truth(
    study: Study,
    sources: list[Condition],
    population: Population,
    values: np.ndarray,
    compared: list[Comparison],
) -> dict[tuple[str, str], bool]:
    """Conditions differ if the same people, put into each of them, would believe differently."""
    careful = replace(population, careless=float(population.careless == 1), dropout=0)
    samplers = [sampler_for(study, source, careful, values, 0) for source in sources]
    beliefs = np.array([sampler.draw(0, TWINS).beliefs for sampler in samplers])
    return {
        (kind, name): bool((np.ptp(beliefs[list(members)], axis=0) > 1e-9).any())
        for kind, name, members in compared
    }


def _warnings(tables: dict[str, pd.DataFrame], population: Population) -> list[str]:
    notes = [
        f"The exclusion rules remove {row.excluded:.0%} of the simulated people in "
        f"{row.condition}. If real people would pass, these are the wrong model or parameters."
        for row in tables["conditions"].itertuples()
        if row.excluded > 0.5
    ]
    failed = tables["power"].groupby("n")["p_not_computed"].max()
    notes += [
        f"At n = {n:,}, up to {share:.1%} of a comparison's replications left too few people "
        "or too little noise for a Bayes factor. They count as inconclusive."
        for n, share in failed[failed > 0].items()
    ]
    return notes + _if_alike(population)


def _if_alike(population: Population) -> list[str]:
    if population.leaning or tuple in map(type, population.settings.values()):
        return []
    return ["These people differ only by chance. Real ones differ more, so this is too hopeful."]


def _lengths(
    study: Study, sessions: pd.DataFrame, sizes: list[int], assumed: list[str], doubts: list[str]
) -> Power:
    summary = lengths.length_summary(study, sessions)
    tables = {
        "trials_to_criterion": summary,
        "precision": lengths.precision(summary, sizes),
        "sessions": sessions.reset_index(drop=True),
    }
    notes = [
        f"To fill the quota of {row.quota:,} in {row.condition}, expect to recruit {row.recruit:,}."
        if row.included
        else f"Nobody in {row.condition} is included, so no number of people fills its quota."
        for row in summary.itertuples()
    ]
    return Power("length", tables, assumed, notes + doubts)
