"""Screens to HTML."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, Template
from markdown_it import MarkdownIt
from markupsafe import Markup

from categorylab.experiment_server import limits
from categorylab.experiment_server.sessions import flow
from categorylab.experiment_server.sessions.messages import Reply
from categorylab.experiment_server.study import texts
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks import task_type
from categorylab.experiment_server.tasks.base import Screen, Task
from categorylab.experiment_server.tasks.responses import RATINGS

_TEMPLATES = Path(__file__).parent / "templates" / "participant"
# HTML in a study file stays text.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@lru_cache(maxsize=4096)
def _paragraphs(markdown: str) -> Markup:
    return Markup(_MARKDOWN.render(markdown))


@lru_cache(maxsize=4096)
def _phrase(markdown: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(markdown.strip()))


class Say:
    """A study's texts for a template: `say("key")` is one line of it, as HTML."""

    def __init__(self, study: Study, values: Mapping[str, Any]) -> None:
        self._text = study.text
        self._values = values

    def __call__(self, key: str, **values: Any) -> Markup:
        return self.phrase(self._text[key], **values)

    def plain(self, key: str) -> str:
        return texts.fill(self._text[key], self._values).strip()

    def phrase(self, markdown: str, **values: Any) -> Markup:
        return _phrase(texts.fill(markdown, {**self._values, **values}))

    def paragraphs(self, markdown: str, **values: Any) -> Markup:
        return _paragraphs(texts.fill(markdown, {**self._values, **values}))


@cache
def _environment(task: str) -> Environment:
    loader = FileSystemLoader([task_type(task).folder, _TEMPLATES])
    environment = Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
    environment.globals.update(limits=limits, RATINGS=RATINGS, texts=texts)
    return environment


@cache
def _template(task: str, name: str) -> Template:
    return _environment(task).get_template(name)


@lru_cache(maxsize=4096)
def _say_for(task: Task) -> Say:
    return Say(task.study, task.placeholders())


def render(study: Study, template: str, task: Task | None = None, **context: Any) -> str:
    say = _say_for(task) if task else Say(study, {})
    return _template(study.task, template).render(context, study=study, task=task, say=say)


def _html(reply: Reply, screen: Screen) -> str:
    if screen.recurs and reply.task:
        html = _render_once(reply.task)(screen.template, **screen.context)
    else:
        html = render(reply.study, screen.template, reply.task, **screen.context)
    if screen.number is not None:
        html = html.replace("{number}", str(screen.number))
    return html.replace("<!--picture-->", screen.picture()) if screen.picture else html


@lru_cache(maxsize=4096)
def _render_once(task: Task) -> Callable[..., str]:
    return cache(partial(render, task.study, task=task))


def reply_body(reply: Reply, *, with_frame: bool) -> dict[str, Any]:
    """The JSON for a reply. The frame is the part of the page that surrounds every screen."""
    body: dict[str, Any] = {
        "step": reply.step,
        "screen": reply.screen.name,
        "html": _html(reply, reply.screen),
    }
    if reply.feedback:
        body["feedback"] = _html(reply, reply.feedback)
    if with_frame:
        task = reply.task
        window = task_type(reply.study.task).window(task.whole_study if task else reply.study)
        skips = [*(one.name for one in task.stages()), flow.END] if task and reply.may_skip else []
        body["frame"] = render(
            reply.study,
            "frame.html",
            window=window,
            started=bool(task),
            kind=reply.kind,
            skips=skips,
        )
        if task and (images := task.images()):
            body["images"] = list(images)
    if reply.kind == "simulated":
        body["view"] = reply.view()
    return body
