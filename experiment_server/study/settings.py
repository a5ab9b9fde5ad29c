"""What a study file may say. A task extends these models with its own settings."""

import hashlib
import json
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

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
    options: list[str] = Field(min_length=2, max_length=20)
    correct: int

    @model_validator(mode="after")
    def _correct_is_an_option(self) -> Self:
        if not 1 <= self.correct <= len(self.options):
            raise ValueError(f"set `correct` to an option's number, 1 to {len(self.options)}")
        return self


class Question(Section):
    """A closing question: a choice of `options`, a `scale`, or with neither, free text."""

    name: ColumnName
    question: str = Field(min_length=1)
    options: list[str] = optional([], max_length=20)
    scale: int = optional(0, ge=0, le=11)
    ends: list[str] = optional([])
    required: bool = False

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
    quota: int = Field(ge=0, le=1_000_000)
    factors: dict[ColumnName, str] = {}
    story: str = optional("")
    # What this condition changes of the study's own tables; see `Study.under`.
    design: dict[str, Any] = optional({})
    text: dict[str, str] = optional({})
    checks: list[CheckQuestion] | None = optional(None)
    questions: list[Question] | None = optional(None)

    def levels(self) -> dict[str, str]:
        """The export's factor columns for this cell."""
        return self.factors

    def changes(self) -> dict[str, Any]:
        return self.model_dump(include={"design", "text", "checks", "questions"})


class Image(NamedTuple):
    media_type: str
    content: bytes


class Endings(Section):
    """A completion code or a URL for each way out of the study."""

    completed: str = ""
    no_consent: str = ""
    screened_out: str = ""
    unsuitable_device: str = ""
    failed_checks: str = ""
    withdrew: str = ""
    full: str = ""  # also while the study is paused or closed

    @field_validator("*")
    @classmethod
    def _code_or_url(cls, ending: str) -> str:
        ending = ending.strip()
        if any(mark in ending for mark in "/:") and not ending.startswith(("https://", "http://")):
            raise ValueError("give a code, or a whole URL that starts with https://")
        return ending


class Recruiting(Section):
    related_studies: list[Name] = []
    lapse_minutes: float = Field(default=15, gt=0)
    id_parameter: Annotated[str, spelled(r"\w+", "use only letters, digits and _")] = "id"
    prolific: Endings = Endings()
    sona: Endings = Endings()
    connect: Endings = Endings()
    plain: Endings = Endings()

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


class EarlyInput(Section):
    """For how many milliseconds a new screen ignores input, and records that it came."""

    trial_ms: int = Field(default=100, ge=100, le=60_000, description="On a trial or a form.")
    feedback_ms: int = Field(
        default=250, ge=0, le=60_000, description="On feedback or an example that waits for a key."
    )
    page_ms: int = Field(
        default=1000,
        ge=0,
        le=60_000,
        description="On a page to read; longer while keys are mashed.",
    )


class Study(Section):
    task: str
    language: Annotated[
        str, spelled(r"[a-z]{2,3}(-[A-Za-z0-9]+)*", "give a language's tag, such as de or pt-BR")
    ] = "en"
    demographics: bool = True
    design: Section = Section()
    conditions: Sequence[Condition]
    checks: list[CheckQuestion] = Field(default=[], max_length=20)
    check_attempts: int = optional(
        3, ge=2, le=100, description="Tries at the checks; who fails them all is asked to return."
    )
    early_input: EarlyInput = optional(EarlyInput())
    exclusions: Exclusions = Exclusions()
    recruiting: Recruiting = Recruiting()
    text: dict[str, str] = {}
    questions: list[Question] = optional([], max_length=limits.QUESTIONS)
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
