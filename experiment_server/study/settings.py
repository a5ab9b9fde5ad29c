"""What a study file may say. A task extends these models with its own settings."""

import hashlib
import json
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.images import Image
from categorylab.experiment_server.study.mistakes import Mistake, Place

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"


def spelled(pattern: str, fix: str) -> AfterValidator:
    """For text of a certain form. `fix` says in words what `pattern` allows."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{fix}, not {text!r:.60}")
        return text

    return AfterValidator(check)


def optional(default: Any, **constraints: Any) -> Any:
    """A setting that a definition leaves out at its default, so adding it changes no design."""
    return Field(default=default, exclude_if=lambda value: value == default, **constraints)


Name = Annotated[str, spelled(NAME_PATTERN, "use up to 64 plain letters, digits, - and _")]
ColumnName = Annotated[
    str, spelled(r"[a-z][a-z0-9_]*", "start with a letter, and use only a to z, digits and _")
]


class Section(BaseModel):
    """A table of a study file: unknown keys and wrong types are mistakes."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )


class CheckQuestion(Section):
    question: str
    """A question on the instructions."""
    options: list[str] = Field(min_length=2, max_length=20)
    """The answers to choose from."""
    correct: int
    """The right option's number, from 1."""

    @model_validator(mode="after")
    def _correct_is_an_option(self) -> Self:
        if not 1 <= self.correct <= len(self.options):
            raise ValueError(f"set `correct` to an option's number, 1 to {len(self.options)}")
        return self


class Question(Section):
    """A closing question: a choice of `options`, a `scale`, or with neither, free text."""

    name: ColumnName
    """The export's column is `question_NAME`."""
    question: str = Field(min_length=1)
    """What is asked. Free text can name a person, so it is exported only with IDs."""
    options: list[str] = optional([], max_length=20)
    """A choice among these. The export holds the option's text."""
    scale: int = optional(0, ge=0, le=11)
    """A scale of so many points. The export holds the point, from 1."""
    ends: list[str] = optional([])
    """The words at the scale's two ends."""
    required: bool = False
    """Whether it must be answered."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.options and self.scale:
            raise ValueError("give `options` or `scale`, not both")
        if len(self.values) == 1:
            raise ValueError("give at least two answers to choose from")
        if len(self.ends) != (2 if self.scale else 0):
            raise ValueError('give `scale` with its two `ends`, as in ["Not at all", "Very"]')
        return self

    @property
    def values(self) -> list[str]:
        """What an answer may be; none for free text."""
        return [str(number + 1) for number in range(len(self.options) or self.scale)]

    @property
    def column(self) -> str:
        return f"question_{self.name}"


class Condition(Section):
    name: Annotated[
        str, spelled(r"\w[\w .+-]{0,63}", "use up to 64 letters, digits, spaces and . + - _")
    ]
    """The cell's name in the export. Quotas count people by it."""
    quota: int = Field(ge=0, le=1_000_000)
    """How many included participants it needs."""
    factors: dict[ColumnName, str] = {}
    """Further columns of the export, such as `{ order = "blocked" }`. Analyses cross them."""
    story: str = optional("")
    """A page between the instructions and the checks."""
    design: dict[str, Any] = optional({})
    """What it changes of the study's `design`."""
    text: dict[str, str] = optional({})
    """What it changes of the study's `text`."""
    checks: list[CheckQuestion] | None = optional(None)
    """Its own check questions, in place of the study's."""
    questions: list[Question] | None = optional(None)
    """Its own closing questions, in place of the study's."""

    def levels(self) -> dict[str, str]:
        """The export's factor columns for this cell."""
        return self.factors

    def changes(self) -> dict[str, Any]:
        return self.model_dump(include={"design", "text", "checks", "questions"})


class Endings(Section):
    """A completion code or a URL for each way out of the study."""

    completed: str = ""
    """For finishers, also excluded ones. If it is not set, each gets a code of their own."""
    no_consent: str = ""
    """For those who decline."""
    screened_out: str = ""
    """For earlier participants."""
    unsuitable_device: str = ""
    """For those whose window is too small."""
    failed_checks: str = ""
    """For those who fail the check questions."""
    withdrew: str = ""
    """For those who withdraw."""
    full: str = ""
    """For those who find the study full, paused or closed."""

    @field_validator("*")
    @classmethod
    def _code_or_url(cls, ending: str) -> str:
        ending = ending.strip()
        if any(mark in ending for mark in "/:") and not ending.startswith(("https://", "http://")):
            raise ValueError("give a code, or a whole URL that starts with https://")
        return ending


class Recruiting(Section):
    related_studies: list[Name] = []
    """Studies on this server whose Prolific and Connect participants may not take this one."""
    lapse_minutes: float = Field(default=15, gt=0)
    """How long a silent participant holds a place."""
    id_parameter: Annotated[str, spelled(r"\w+", "use only letters, digits and _")] = "id"
    """The parameter that names a person in a plain link."""
    prolific: Endings = Endings()
    """Prolific's completion codes."""
    sona: Endings = Endings()
    """SONA's endings. `completed` is its client-side completion URL, whole."""
    connect: Endings = Endings()
    """CloudResearch Connect's endings. `completed` is the project's completion URL."""
    plain: Endings = Endings()
    """The endings of any other link."""

    def set_up(self) -> list[str]:
        """The recruiters that have an ending. If there are any, only their links admit."""
        tables = {name: table for name, table in self if isinstance(table, Endings)}
        return [name for name, table in tables.items() if any(vars(table).values())]

    @field_validator("sona")
    @classmethod
    def _sona_grants_credit_by_url(cls, sona: Endings) -> Endings:
        if sona.completed and (
            "credit_token=" not in sona.completed or "SonaAPI" in sona.completed
        ):
            raise ValueError("set `completed` to SONA's client-side completion URL, whole")
        return sona


class Exclusions(Section):
    earlier_participation: bool = True
    """Turn away, or flag, people from related studies and imported lists."""


class EarlyInput(Section):
    """For how many milliseconds a new screen ignores input, and records that it came."""

    trial_ms: int = Field(default=100, ge=100, le=60_000)
    """On a trial or a form."""
    feedback_ms: int = Field(default=250, ge=0, le=60_000)
    """On feedback or an example that waits for a key."""
    page_ms: int = Field(default=1000, ge=0, le=60_000)
    """On a page to read, and until 350 ms after the last early key."""


class Study(Section):
    """What every study file says. A task adds its own `design`."""

    task: str
    """`categories`, `lines`, `plankton` or a lab's own."""
    language: Annotated[
        str, spelled(r"[a-z]{2,3}(-[A-Za-z0-9]+)*", "give a language's tag, such as de or pt-BR")
    ] = "en"
    """The pages' language tag. Browsers are told not to translate."""
    demographics: bool = True
    """Whether to ask for age, gender and comments."""
    design: Section = Section()
    """The task's own settings."""
    conditions: Sequence[Condition]
    """The cells to which participants are assigned."""
    checks: list[CheckQuestion] = Field(default=[], max_length=20)
    """Questions on the instructions. An error leads back to them."""
    check_attempts: int = optional(3, ge=2, le=100)
    """Tries at the checks. Whoever fails them all gets the ending `failed_checks`."""
    early_input: EarlyInput = optional(EarlyInput())
    """How long a new screen ignores input."""
    exclusions: Exclusions = Exclusions()
    """The rules that run as a session ends."""
    recruiting: Recruiting = Recruiting()
    """Who is admitted, and where they are sent afterwards."""
    text: dict[str, str] = {}
    """Everything that participants read, in Markdown. `categorylab new` writes out every key."""
    questions: list[Question] = optional([], max_length=limits.QUESTIONS)
    """Questions after the task."""
    # Filled in when the file is read: the hash of each image that it names, by its path.
    images: dict[str, str] = optional({})
    _image_files: Mapping[str, Image] = PrivateAttr({})

    @field_validator("questions")
    @classmethod
    def _questions_fit(cls, questions: list[Question]) -> list[Question]:
        if len({question.name for question in questions}) < len(questions):
            raise ValueError("two questions have the same `name`; rename one")
        if sum(not question.values for question in questions) > limits.FREE_TEXT_QUESTIONS:
            raise ValueError(f"at most {limits.FREE_TEXT_QUESTIONS} may ask for free text")
        return questions

    @field_validator("conditions")
    @classmethod
    def _conditions_are_distinct(cls, conditions: Sequence[Condition]) -> Sequence[Condition]:
        if not 1 <= len(conditions) <= limits.CONDITIONS:
            raise ValueError(f"give 1 to {limits.CONDITIONS} [[conditions]]")
        names = [condition.name for condition in conditions]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two conditions are called `{name}`; rename one")
        return conditions

    def condition(self, name: str) -> Condition:
        return next(condition for condition in self.conditions if condition.name == name)

    def under(self, condition: Condition) -> Self:
        """The study as a condition changes it."""
        if not (condition.design or condition.text) and condition.checks is condition.questions:
            return self
        # Copies of a study share this store, and may have other tables.
        sources = (condition, self.design, self.text, self.checks, self.questions)
        kept = self._merged.get(condition.name)
        if kept is None or any(map(operator.is_not, kept[0], sources)):
            changes = condition.changes()
            alone = {"conditions": [condition.model_dump(exclude=set(changes))]}
            merged = self.model_validate(_merged(self, changes | alone))
            kept = self._merged[condition.name] = sources, {k: getattr(merged, k) for k in changes}
        return self.model_copy(update=kept[1])

    @cached_property
    def _merged(self) -> dict[str, tuple[tuple[Any, ...], dict[str, Any]]]:
        return {}

    @classmethod
    def complete(cls, written: dict[str, Any], folder: StudyFolder) -> Iterator[Mistake]:
        """Before validation: put what other files hold into `written`."""
        yield from ()

    def mistakes(self, condition: Condition) -> Iterator[Mistake]:
        """What is wrong between the tables of `study.under(condition)`.

        Only files are asked, so a stricter rule never locks a stored version.
        """
        yield from ()

    @classmethod
    def may_follow(cls, place: Place, faulty: Place) -> bool:
        """Whether one of `mistakes` at `place` may come only from leaving out a faulty setting."""
        return faulty[0] in ("design", "text")

    def pictures(self) -> Iterator[tuple[Place, str]]:
        """The paths of the images that the design names."""
        yield from ()

    def with_images(self, by_path: Mapping[str, tuple[str, Image]]) -> Self:
        study = self.model_copy(update={"images": {path: by_path[path][0] for path in by_path}})
        study._image_files = dict(by_path.values())
        return study

    @property
    def image_files(self) -> Mapping[str, Image]:
        """By hash, if this study was read from its file. A stored one's are in the database."""
        return self._image_files

    def passages(self) -> dict[Place, str]:
        """Everything that a participant may read, by its place in the file."""
        passages: dict[Place, str] = {("text", key): text for key, text in self.text.items()}
        for table in ("checks", "questions"):
            for index, asked in enumerate(getattr(self, table)):
                passages[table, index, "question"] = asked.question
                for key in ("options", "ends"):
                    for place, option in enumerate(getattr(asked, key, ())):
                        passages[table, index, key, place] = option
        for index, condition in enumerate(self.conditions):
            if condition.story:
                passages["conditions", index, "story"] = condition.story
        return passages

    def doubts(self) -> list[str]:
        """What is allowed but probably unintended, for `categorylab check` to point out."""
        doubts = []
        if not any(condition.quota for condition in self.conditions):
            doubts.append("conditions: every quota is 0, so nobody can start.")
        for recruiter, endings in self.recruiting:
            if isinstance(endings, Endings) and endings.completed:
                doubts += [
                    f"recruiting.{recruiter}.{outcome}: the same as `completed`, which only "
                    "finishers are shown; give it its own."
                    for outcome, ending in endings
                    if outcome != "completed" and ending == endings.completed
                ]
        return doubts

    def shareable(self) -> dict[str, Any]:
        """The definition without completion codes and credit tokens."""
        secret = {"recruiting": {"prolific", "sona", "connect", "plain"}}
        return self.model_dump(mode="json", exclude=secret)


def _merged(base: Any, changes: Any) -> Any:
    """Tables merge; lists and values replace. `false` takes away what is not true or false."""
    if isinstance(base, Section) and isinstance(changes, dict):
        # Only one level, so that what is not changed is shared and not validated again.
        base = {key: getattr(base, key) for key in type(base).model_fields}
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    merged = dict(base)
    for key, change in changes.items():
        if change is False and not isinstance(base.get(key, False), bool):
            del merged[key]
        else:
            merged[key] = _merged(base.get(key), change)
    return merged


def digest(definition: Any) -> str:
    return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:12]
