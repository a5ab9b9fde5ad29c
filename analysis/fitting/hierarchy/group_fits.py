"""From people's own fits to the hierarchical ones."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from multiprocessing.pool import ThreadPool

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.data.factors import Factors
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting.hierarchy.chains import CHAINS, Groups
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood
from categorylab.analysis.fitting.hierarchy.posterior import posterior
from categorylab.analysis.fitting.hierarchy.scales import Scales
from categorylab.analysis.fitting.hierarchy.tables import group_tables, person_table
from categorylab.analysis.fitting.plan import UNLIKE_SCALES, Plan
from categorylab.analysis.models.base import Vectorised
from categorylab.analysis.parallel import Runner, Tally

FEWEST_PEOPLE = 3
MOST_CONDITIONS = 12
MOST_STEPS = 1_000_000
WORK = 5e10  # as `Layout.work` counts it; about a minute
RUNS_A_STEP = 4 * CHAINS
GROUP_UNSETTLED = "hierarchical fit not converged"
ADVICE = (
    "Do not report these figures. Run longer chains on the model itself, as with `steps=16000`, or "
    "fix a parameter that the data say little about."
)
PERSON_UNSETTLED = "own estimate not converged"


class GroupFits(pd.DataFrame):
    """The fits of `hierarchical=True`, with two more tables.

    `group` has each parameter's location, spread and differences between conditions, and `draws`
    their posterior draws, by chain and draw.
    """

    _metadata = ["group", "draws"]

    @classmethod
    def of(cls, fits: pd.DataFrame, group: pd.DataFrame, draws: pd.DataFrame) -> "GroupFits":
        found = cls(fits)
        found.group, found.draws = group, draws
        return found


def _bearing(own: pd.DataFrame) -> dict[str, set[str]]:
    """The conditions in their order, each with its parameters."""
    estimated = own.groupby("condition")["estimated"].agg(" ".join)
    if len(estimated) > MOST_CONDITIONS:
        raise AnalysisError(
            f"A hierarchical fit compares at most {MOST_CONDITIONS} conditions, and there are "
            f"{len(estimated)}."
        )
    return {name: set(estimated[name].split()) for name in in_order(own["condition"])}


def shrink(
    plans: Sequence[Plan],
    tables: Sequence[pd.DataFrame],
    runner: Runner,
    seed: int,
    steps: int | None,
    factors: Factors,
) -> tuple[list[pd.DataFrame], pd.DataFrame, pd.DataFrame]:
    """The plans' tables with shrunken estimates, the groups' table, and the draws."""
    tables, groups, draws = [table.copy() for table in tables], [], []
    for place, (plan, table) in enumerate(zip(plans, tables, strict=True)):
        own = table[table["not_fitted"] == ""]
        if len(own) < FEWEST_PEOPLE or not (scales := Scales.of(plan)).names:
            if len(own):
                table.loc[own.index, "flags"] = _joined(own["flags"], "not hierarchical")
            continue
        likelihood, who = Likelihood.of(plan, own.index.to_numpy())
        bearing, ordered = _bearing(own), own.loc[who]
        condition = pd.Index(list(bearing)).get_indexer(ordered["condition"])
        members = Groups(condition, scales.centre, scales.prior_sd)
        start = scales.roughly({name: ordered[name].to_numpy(float) for name in scales.space.used})
        affordable = WORK // (RUNS_A_STEP * plan.work * getattr(plan.model.learner, "unshared", 1))
        with on_all_cores(likelihood, runner.stage(place, len(plans))) as likelihood:
            found = posterior(likelihood, members, start, seed, steps, int(affordable))
            people, cell = person_table(found, likelihood, scales.space.estimated)
        group, drawn = group_tables(found, scales, bearing, cell, factors, own)
        for column in people:  # A parameter stays empty for those on whom it has no bearing.
            name = column if column in own else column.rpartition("_")[0]
            table[column] = people[column].set_axis(who).where(own[name].notna())
        # The flags of a person's own best fit do not apply to the shrunken one.
        flags = pd.Series(np.where(found.unsettled, PERSON_UNSETTLED, ""), who)
        flags = _joined(flags, GROUP_UNSETTLED * (not group["converged"].all()))
        unlike = own["flags"].str.contains(UNLIKE_SCALES).any()
        table.loc[who, "flags"] = _joined(flags, UNLIKE_SCALES * bool(unlike))
        groups.append(group.assign(model=plan.model.name, **plan.part))
        labels = [plan.model.name] * (len(plans) > 1) + [f"{k} {v}" for k, v in plan.part.items()]
        draws.append(drawn.add_prefix("".join(f"{label} " for label in labels)))
    if not groups:
        raise AnalysisError(
            f"A hierarchical fit needs at least {FEWEST_PEOPLE} participants, and a free parameter "
            "that is not on a grid."
        )
    return tables, pd.concat(groups, ignore_index=True), pd.concat(draws, axis="columns")


def parts_of(group: pd.DataFrame) -> list[str]:
    """The columns that tell one hierarchical fit from another: the model, and any `by`."""
    return list(group.loc[:, "model":])


def _joined(flags: pd.Series, flag: str) -> pd.Series:
    return (flags + "; " + flag).str.strip("; ")


@contextmanager
def on_all_cores(likelihood: Likelihood, runner: Runner) -> Iterator[Likelihood]:
    """Of this machine: a chain's steps are too short to send to a cluster."""
    likelihood = replace(likelihood, tally=Tally(runner.progress))
    with threadpool_limits(1):  # BLAS rounds differently on more threads
        if min(runner.cores, len(likelihood.objectives)) == 1:
            yield likelihood
        elif isinstance(likelihood.objectives[0].model.learner, Vectorised):
            with ThreadPool(runner.cores) as pool:
                yield replace(likelihood, spread=pool.map)
        else:
            yield replace(likelihood, spread=Runner(runner.workers).map)
