"""Things in a valid study file that its author probably did not mean."""

from collections.abc import Collection, Iterator

from categorylab.analysis.crossing import FEWEST_CONDITIONS, why_not_crossed
from categorylab.experiment_server.catalogue.files import read_study, study_files
from categorylab.experiment_server.catalogue.validation import task_texts
from categorylab.experiment_server.study.mistakes import field_name
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks import task_type


def advice(study: Study, offered: Collection[str]) -> Iterator[str]:
    """`offered` holds the names of all studies that the server would offer."""
    if study.language.split("-")[0] != "en" and (fields := _still_in_english(study)):
        yield f"still in English: {', '.join(fields)}."
    for name in study.recruiting.related_studies:
        if name not in offered:
            yield f"recruiting.related_studies: no study file is called `{name}`."
    usual = task_texts(task_type(study.task))["debrief"]
    if any(one.story and study.under(one).text["debrief"] == usual for one in study.conditions):
        yield "text.debrief: it does not mention the `story`. If that is untrue, say so there."
    levels = [condition.factors for condition in study.conditions]
    if len(named := {tuple(sorted(own)) for own in levels}) > 1:
        sets = "; ".join(", ".join(factors) or "none" for factors in sorted(named))
        yield f"conditions: they name different factors ({sets}), so no factor can be tested."
    elif len(levels) >= FEWEST_CONDITIONS and (reason := why_not_crossed(levels)):
        yield f"conditions: {reason}, so the factors do not cross, and none can be tested."
    yield from study.doubts()


def _still_in_english(study: Study) -> list[str]:
    english = set(task_texts(task_type(study.task)).values())
    for file in study_files(None).values():
        english.update(read_study(file).passages().values())
    versions = [study, *map(study.under, study.conditions)]
    places = (
        place for one in versions for place, text in one.passages().items() if text in english
    )
    return list(map(field_name, dict.fromkeys(places)))
