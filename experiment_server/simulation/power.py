"""What a study is likely to find, by running it many times on simulated people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from categorylab.analysis.models import get_model
from categorylab.analysis.parallel import Progress, Runner, blocks
from categorylab.analysis.stats.bayes_factors import FIXED_SCALE, check_scale
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.assignment import Cell
from categorylab.experiment_server.simulation import assumptions, evidence, lengths
from categorylab.experiment_server.simulation.gradient_power import (
    comparisons,
    critical_values,
    truth,
)
from categorylab.experiment_server.simulation.parameter_power import parameter_test, planned_fit
from categorylab.experiment_server.simulation.pool import Pool
from categorylab.experiment_server.simulation.population import Population, plain
from categorylab.experiment_server.simulation.replication import Experiment, Test
from categorylab.experiment_server.simulation.samplers import (
    Sampler,
    generalization_trials,
    sampler_for,
)
from categorylab.experiment_server.simulation.sessions import (
    SECONDS_A_PLANKTON_TRIAL,
    load,
    open_conditions,
    rehearse,
    seed_for,
)
from categorylab.experiment_server.simulation.stage_power import stage_tests
from categorylab.experiment_server.simulation.trial_table import trial_row
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks.base import Trial

MOST_PEOPLE = 100_000
MOST_REPLICATIONS = 100_000
MOST_SIZES = 50
OF_THE_QUOTAS = (0.25, 0.5, 1, 2)  # the sample sizes, if none are given
REPLICATIONS_A_JOB = 10
SMALLEST_POOL = 200  # where conditions are compared


@dataclass(frozen=True)
class Power:
    """The tables are described in docs/simulation.md. `kind` says if there are Bayes factors."""

    kind: Literal["evidence", "length"]
    tables: dict[str, pd.DataFrame]
    assumptions: list[str]
    notes: list[str]


def power(
    study: Study | str,
    sizes: Sequence[int] | None = None,
    population: Population | None = None,
    *,
    parameter: str | None = None,
    replications: int | None = None,
    threshold: float = 3,
    target: float = 0.8,
    null: bool = False,
    critical_range: tuple[float, float] | None = None,
    prior_scale: float = FIXED_SCALE,
    seconds_a_trial: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    dask: str | None = None,
    studies_folder: Path | None = Path("studies"),
    progress: Progress | None = None,
) -> Power:
    """The chance of each outcome when `sizes` people start, over all conditions together.

    A study of test responses to one feature is simulated afresh each time. Any other is recruited
    from a pool of `replications` people a condition, which also gives its sessions' lengths.
    `parameter` asks instead for the evidence that the conditions differ in that parameter of the
    population's model, by a hierarchical fit. `replications` is 1,000, or 200 for a parameter.
    """
    runner, study = Runner(workers, dask, progress), load(study, studies_folder)
    conditions = open_conditions(study)
    sizes = sorted(set(_default_sizes(study) if sizes is None else sizes))
    if replications is None:
        replications = usual_replications(parameter)
    _check(sizes, replications, threshold, target, seconds_a_trial or 0)
    check_scale(prior_scale)
    population = (population or Population()).by_condition(study.conditions)
    model = get_model(population.model_for(study.task))
    population = replace(population, model=model)
    rehearsals = [rehearse(study, condition, population) for condition in conditions]
    tested = [generalization_trials(trials) for trials in rehearsals]
    is_gradient = all(tested) and study.task != "categories"
    seen = [trial for trials in rehearsals for trial in trials]
    population = assumptions.as_people_differ(population, model, seen, is_gradient, parameter)
    assumed, notes = [assumptions.model_in_words(model, population)], list[str]()
    assumed += assumptions.manner_in_words(population, study.task, seen)
    tables: dict[str, pd.DataFrame] = {}
    kinds = ["choice" if not trials or trials[0].rating is None else "rating" for trials in tested]
    # Under the null, each condition is generated as the first of its kind.
    origins = [kinds.index(kind) if null else place for place, kind in enumerate(kinds)]
    sources = [conditions[place] for place in origins]

    tests: Sequence[Test]
    samplers: Sequence[Sampler]
    if is_gradient and not parameter:
        names = [condition.name for condition in conditions]
        tests = compared = comparisons(dict(zip(names, kinds, strict=True)), prior_scale)
        values = critical_values(
            _rehearsed(conditions, rehearsals), critical_range, compared, notes
        )
        samplers = [sampler_for(study, one, population, values, seed_for(seed)) for one in sources]
        differs = truth(study, sources, population, values, compared)
        assumed.append(
            f"The Bayes factors use the {len(values)} test values from {values[0]:g} to "
            f"{values[-1]:g} and a prior scale of {prior_scale:g}."
        )
    else:
        if null and len(conditions) == 1:
            raise UserError("With one condition there are no Bayes factors, so no `null=True`.")
        if parameter and len(conditions) == 1:
            raise UserError("`parameter=` compares conditions, and this study has only one.")
        if parameter:  # so that what cannot be fitted is refused at once
            planned_fit(_rehearsed(conditions, rehearsals), parameter, model, population)
        if study.task == "plankton" and seconds_a_trial is None:
            seconds_a_trial = SECONDS_A_PLANKTON_TRIAL
        if seconds_a_trial is not None:
            assumed.append(f"A trial takes {seconds_a_trial:g} seconds.")
        size = max(replications, SMALLEST_POOL * (len(conditions) > 1))
        stages = 3 if parameter else min(len(conditions), 2)
        first, second, runner = (runner.stage(place, stages) for place in (0, 1, stages - 1))
        pool = Pool.simulate(study, population, size, seconds_a_trial, seed, first, bool(parameter))
        tables, notes = _lengths(study, pool.sessions, sizes)
        assumed_of_tests = f"The Bayes factors have a prior scale of {prior_scale:g}."
        if parameter:
            if pool.trials.empty:
                raise UserError("The exclusion rules remove all of these simulated people.")
            plan = planned_fit(pool.trials, parameter, model, population)
            fitted = parameter_test(plan, parameter, pool, population, origins, seed, second)
            tests, differs, assumed_of_tests = [fitted], fitted.differs, fitted.in_words()
            own = pool.samplers(pool.overall())
        else:
            staged = stage_tests(pool, conditions, prior_scale)
            if not staged:
                return Power("length", tables, assumed, notes + _if_alike(population))
            own = pool.samplers(staged[0].means)
            tests = staged = [replace(test, means=test.means[:, origins]) for test in staged]
            differs = {key: is_real for test in staged for key, is_real in test.truth().items()}
        samplers = [own[place] for place in origins]
        assumed.append(
            f"Each study is recruited from a pool of {size:,} simulated people a condition. "
            + assumed_of_tests
        )

    set_apart = dict.fromkeys(plain(name) for name in population.settings if ":" in name)
    notes += [
        f'For the power to find the difference in {name} itself, add `parameter="{name}"`.'
        for name in set_apart
        if not parameter
    ]
    if null:
        firsts = " or ".join(dict.fromkeys(source.name for source in sources))
        assumed.append(f"The null is true: everyone responds as in {firsts}.")
    cells = [Cell(condition.name, condition.quota or 1, 0, 0) for condition in conditions]
    experiment = Experiment(cells, samplers, tests, sizes, seed)
    done = runner.map(experiment.run, blocks(replications, REPLICATIONS_A_JOB))
    factors, sums = (pd.concat(parts, ignore_index=True) for parts in zip(*done, strict=True))
    table = evidence.chances(factors, differs, threshold)
    tables |= {
        "power": table,
        "recruitment": evidence.recruitment(table, target),
        "conditions": evidence.condition_summary(sums),
        "replications": factors,
    }
    return Power("evidence", tables, assumed, _warnings(tables, population) + notes)


def usual_replications(parameter: str | None) -> int:
    """A hierarchical fit of each study takes far longer than its contrasts."""
    return 200 if parameter else 1000


def _rehearsed(conditions: Sequence[Condition], rehearsals: list[Sequence[Trial]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"participant": condition.name, "condition": condition.name, **trial_row(trial)}
        for condition, trials in zip(conditions, rehearsals, strict=True)
        for trial in trials
    )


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
    study: Study, sessions: pd.DataFrame, sizes: list[int]
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    summary = lengths.length_summary(study, sessions)
    tables = {
        "trials_to_criterion": summary,
        "precision": lengths.precision(summary, sizes),
        "sessions": sessions,
    }
    notes = [
        f"To fill the quota of {row.quota:,} in {row.condition}, expect to recruit {row.recruit:,}."
        if row.included
        else f"Nobody in {row.condition} is included, so no number of people fills its quota."
        for row in summary.itertuples()
    ]
    return tables, notes
