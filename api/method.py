"""A study's definition in the words of a Method section."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from categorylab.analysis.data.trials import counted
from categorylab.analysis.report.numbers import listed
from categorylab.analysis.report.section import Pictures
from categorylab.analysis.report.sections.method import Description
from categorylab.experiment_server.catalogue.outline import describe, outlines, shelves
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.study.texts import fill
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Stage

MOST_SHELVES, MOST_ON_A_SHELF = 16, 8
STIMULI = {
    "shapes": "geometric shapes",
    "grating": "Gabor patches",
    "lines": "rectangles that each held one black line",
    "plankton": "drawings of plankton",
    "image": "pictures",
    "text": "short texts",
}
COUNTERBALANCED = {
    "labels": "which label named which category",
    "keys": "which key stood for which label",
    "features": "which property drew which feature",
    "ends": "which end of a feature was 1",
}
TIMES = {
    "fixation_ms": "a fixation cross of {:,} ms",
    "stimulus_ms": "the stimulus for {:,} ms",
    "deadline_ms": "a deadline of {:,} ms",
}
FEEDBACK = {"full": "that named the category", "right-or-wrong": "that said only right or wrong"}
RESPONSES = {
    "choice": "chose a category",
    "rating": "rated the probability of A",
    "old-new": "said whether the item was old or new",
}
_UNMARKED = str.maketrans("{}", "[]", "*#")
_TWINS = range(8)  # seeds enough to see which placeholders are drawn for each person
# By their keys under [exclusions]; the others only qualify these.
EXCLUSIONS = {
    "earlier_participation": "had taken part before",
    "criterion_missed": "missed a learning criterion",
    "accuracy": "had an accuracy of {accuracy:.0%} or less{where}",
    "catch_failures": "failed more than {catch_failures} of the catch trials",
    "too_fast": "gave more than {too_fast:.0%} of their answers in under {too_fast_ms} ms",
    "same_key": "made more than {same_key:.0%} of their choices with one key",
    "time_outs": "let more than {time_outs:.0%} of the trials time out",
    "away_seconds": "were away from the page for more than {away_seconds:g} s",
}


def description(versions: Mapping[int, Study], participants: pd.DataFrame) -> Description:
    """Of the latest version."""
    study = versions[max(versions)]
    design = list(_design(study))
    if len(versions) > 1:
        design.append(
            f"Participants took versions {listed(list(map(str, versions)))} of the study. This "
            f"section describes version {max(versions)}."
        )
    parts = (
        list(_stimuli(study)),
        list(_procedure(study)),
        [_exclusions(study), *_changed(study, participants)],
    )
    return Description(design, *parts, list(_pictures(study)))


def _design(study: Study) -> Iterator[str]:
    names = [condition.name for condition in study.conditions]
    levels: dict[str, dict[str, None]] = {}
    for condition in study.conditions:
        for factor, level in condition.levels().items():
            levels.setdefault(factor, {})[level] = None
    factors = [f"{name} ({', '.join(own)})" for name, own in levels.items() if len(own) > 1]
    factors = factors if len(factors) > 1 else []  # One only names the conditions again.
    if len(names) > 1:
        yield (
            f"Each participant was assigned to one of {len(names)} conditions: {listed(names)}."
            + f" These differed in {listed(factors)}." * bool(factors)
        )
    # The line task tells its story in parts.
    for part, verb in (("story", "read"), ("reveal", "then read"), ("reminder", "kept seeing")):
        for story, who in _alike({c.name: _as_read(study, c, part) for c in study.conditions}):
            if plain := " ".join(story.translate(_UNMARKED).split()):
                yield f"{f'Those in {who}' if who else 'Everyone'} {verb}: “{plain}”"


def _as_read(study: Study, condition: Condition, part: str) -> str:
    """With the placeholders filled that are the same for everyone."""
    first, *others = (task_type(study.task)(study, condition, s).placeholders() for s in _TWINS)
    alike = {key: value for key, value in first.items() if all(o[key] == value for o in others)}
    return fill(getattr(condition, part, ""), alike)


def _stimuli(study: Study) -> Iterator[str]:
    said = {c.name: _stimuli_of(study.task, study.under(c).design) for c in study.conditions}
    for text, who in _alike(said):
        if text:
            yield f"Those in {who} saw {text}" if who else f"The stimuli were {text}"


def _stimuli_of(task: str, design: Any) -> str:
    if task == "categories":
        kind, features = design.stimuli.kind, design.features
        drawn = [key for key, is_on in design.counterbalance if is_on]
        drawn = [key for key in drawn if len(features) > {"features": 1, "ends": 0}.get(key, -1)]
    elif task == "lines":
        kind, features = task, [" or ".join(f"its {one}" for one in design.dimensions)]
        drawn = ["labels", *["features"] * (len(design.dimensions) > 1), *["ends"] * design.reverse]
    elif task == "plankton":
        kind, drawn = task, ["labels", "features", "ends"]
        features = [counted(len(design.environment[0].stimulus), "binary feature")]
    else:
        return ""
    text = STIMULI.get(kind, kind) + f", varying in {listed(features)}" * bool(features)
    text += f". The labels were {listed([f'“{label}”' for label in design.labels])}."
    if drawn:
        text += f" We drew for each participant {listed([COUNTERBALANCED[key] for key in drawn])}."
    return text


def _pictures(study: Study) -> Iterator[Pictures]:
    found = shelves(study)
    several = len({tuple(shelf.conditions) for shelf in found}) > 1
    rows = {}
    for shelf in found[:MOST_SHELVES]:
        step = -(-len(shelf.exhibits) // MOST_ON_A_SHELF)
        heading = f"{', '.join(shelf.conditions)}: " * several + f"{shelf.group}, {shelf.category}"
        rows[heading] = [(one.name, one.picture) for one in shelf.exhibits[::step]]
    if any(picture for row in rows.values() for _, picture in row):
        shown, total = sum(map(len, rows.values())), sum(len(shelf.exhibits) for shelf in found)
        some = f" These are {shown:,} of the {total:,}." * (shown < total)
        yield Pictures("The stimuli by category", f"Drawn without counterbalancing.{some}", rows)


def _procedure(study: Study) -> Iterator[str]:
    checks = f" and had to pass {counted(len(study.checks), 'check question')}" * bool(study.checks)
    yield f"The study ran in a browser. After giving consent, people read instructions{checks}."
    found = outlines(study)
    for name in dict.fromkeys(stage.name for outline in found for stage in outline.stages):
        said = {
            outline.condition.name: _stage(stage, study.under(outline.condition), outline.condition)
            for outline in found
            for stage in outline.stages
            if stage.name == name
        }
        for text, who in _alike(said, len(found)):
            yield f"In the {name} phase, {f'those in {who}' if who else 'participants'} {text}"
    bonuses = {
        c.name: _bonus(getattr(study.under(c).design, "bonus", None)) for c in study.conditions
    }
    for text, who in _alike(bonuses):
        if text:
            yield f"{f'Those in {who}' if who else 'Participants'} earned {text}."
    if study.questions:
        asked = [f"“{one.question}”" for one in study.questions]
        yield f"At the end, we asked {listed(asked)}"


def _bonus(bonus: Any) -> str:
    if not bonus:
        return ""

    def money(amount: float) -> str:
        return (
            f"{bonus.currency}{amount:.2f}"
            if amount == round(amount, 2)
            else f"{bonus.currency}{amount:g}"
        )

    rates = {"right answer": bonus.per_correct, "criterion reached": bonus.per_criterion}
    earned = [f"{money(rate)} for each {what}" for what, rate in rates.items() if rate]
    return f"a bonus of {listed(earned)}, up to {money(bonus.cap)}"


def _stage(stage: Stage, study: Study, condition: Any) -> str:
    length = describe(stage._replace(settings=())).removeprefix(f"{stage.kind}, ")
    design: Any = study.design
    phase = getattr(design, "phases", {}).get(stage.name)
    if stage.kind == "study":
        text = f"studied {length}, each with its label."
    else:
        response = phase.response if phase else getattr(condition, "response_type", "choice")
        text = f"did {length}. On each trial they {RESPONSES[response]}"
        if phase and phase.confidence:
            text += f" and rated their confidence from 1 to {design.confidence_points}"
        feedback = phase.feedback_given if phase else stage.kind == "learn" and "full"
        text += f", and got feedback {FEEDBACK[feedback]}." if feedback else ", without feedback."
    return f"{text} {_timing(phase)}" if phase else text


def _timing(phase: Any) -> str:
    order = {
        "shuffled": "in random order",
        "fixed": "in a fixed order",
        "by-category": "one category at a time",
        "by-frequency": "at random, each at its own frequency",
    }
    if phase.together:
        return "The items were on show together."
    parts = [words.format(ms) for key, words in TIMES.items() if (ms := getattr(phase, key))]
    if phase.feedback_given and phase.feedback_delay_ms:
        parts.append(f"a feedback delay of {phase.feedback_delay_ms:,} ms")
    if phase.feedback_given and phase.feedback_duration_ms:
        parts.append(f"feedback for {phase.feedback_duration_ms:,} ms")
    parts.append(f"a gap of {phase.gap_ms:,} ms")
    catch = f", with {counted(phase.catch_trials, 'catch trial')}" * bool(phase.catch_trials)
    return f"The items came {order[phase.order]}{catch}. A trial had {listed(parts)}."


def _exclusions(study: Study) -> str:
    rules = dict(study.exclusions)
    phases = getattr(study.design, "phases", {})
    if not any(phase.catch_trials for phase in phases.values()):
        rules.pop("catch_failures", None)
    stages = rules.pop("accuracy_phases", [])
    where = " inside the range of A’s examples" if study.task == "lines" else ""
    where = f" in {listed(stages)}" if stages else where
    stated = [
        EXCLUSIONS.get(key, f"broke the rule {key} = {{{key}}}").format(**rules, where=where)
        for key, value in rules.items()
        if value is not None and value is not False and key != "too_fast_ms"
    ]
    return f"The study file excludes participants who {listed(['did not finish', *stated], 'or')}."


def _changed(study: Study, participants: pd.DataFrame) -> Iterator[str]:
    """A rule can be run again with another threshold than the file's."""
    stated = [0, *(value for _, value in study.exclusions if isinstance(value, int | float))]
    for column, thresholds in participants.filter(regex="^rule_.*_threshold$").items():
        applied = thresholds.dropna().unique()
        if other := [f"{value:g}" for value in applied if value not in stated]:
            rule = column.removeprefix("rule_").removesuffix("_threshold").replace("_", " ")
            yield f"For {rule}, the threshold that was applied was {listed(other, 'or')}."


def _alike(by_condition: Mapping[str, str], n: int = 0) -> list[tuple[str, str]]:
    """Each distinct text, and its conditions, which are not named if they are all `n`."""
    names: dict[str, list[str]] = {}
    for name, text in by_condition.items():
        names.setdefault(text, []).append(name)
    return [
        (text, listed(own) * (len(own) < (n or len(by_condition)))) for text, own in names.items()
    ]
