"""Things in a valid study file that its author probably did not mean."""

from collections.abc import Collection, Iterator

from experiment_server.study import Study
from experiment_server.study_files import task_texts
from experiment_server.tasks import task_type


def advice(study: Study, offered: Collection[str]) -> Iterator[str]:
    """`offered` holds the names of all studies that the server would offer."""
    task = task_type(study.task)
    if study.language.split("-")[0] != "en":
        same = [key for key, text in task_texts(task).items() if study.text[key] == text]
        if same:
            yield f"text: still in English: {', '.join(same)}."
    for name in study.recruiting.related_studies:
        if name not in offered:
            yield f"recruiting.related_studies: no study file is called `{name}`."
    yield from study.doubts()
