"""Accuracy by block and condition, in each stage with feedback."""

import pandas as pd

from categorylab.analysis.stats.effects import Comparer
from categorylab.analysis.stats.stages import PERSON, over_people, person_means, stages, with_blocks
from categorylab.analysis.stats.survival import outcomes


def learning_findings(rows: pd.DataFrame, comparer: Comparer) -> None:
    findings = comparer.findings
    for name, stage in stages(rows, "learn"):
        if stage["correct"].isna().all():
            continue
        stage = with_blocks(stage)
        means = by_block(stage, stage["correct"])
        curve = over_people(means, ["block"]).assign(block_trials=stage["block_trials"].iloc[0])
        findings.add("learning", curve, stage=name)
        if carried := _n_carried(stage, means):
            findings.notes.append(
                f"In {name}, {carried:,} reached the criterion before the last block. Their last "
                "block's accuracy stands for the later ones, which would otherwise hold only the "
                "slower learners."
            )
        sizes = means.groupby(PERSON).size()
        if lacking := int((sizes < curve["block"].nunique()).sum()):
            findings.notes.append(
                f"In {name}, {lacking:,} of {len(sizes):,} participants lack some block. The "
                f"curves and Bayes factors use the blocks that each has, and their mean is "
                f"adjusted for those that they lack. The ANOVA over blocks has to leave them out."
            )
        comparer.compare("learning", means, "block", stage=name, measure="accuracy")


def by_block(stage: pd.DataFrame, values: pd.Series) -> pd.Series:
    """Each person's mean in each block, carried forward for those who stopped by criterion."""
    wide = person_means(stage, values.to_frame("value"), ["block"])["value"].unstack("block")
    reached = outcomes(stage).query("reached")["participant"]
    done = wide.index.isin(reached, level="participant")
    wide.loc[done] = wide.loc[done].ffill(axis="columns", limit_area="outside")
    return wide.stack().dropna()


def _n_carried(stage: pd.DataFrame, means: pd.Series) -> int:
    last = means.reset_index().groupby("participant")["block"].max()
    return int((last > stage.groupby("participant")["block"].max()[last.index]).sum())
