"""What a study file may say. A task extends these models with its own settings."""

import hashlib
import json
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from categorylab.experiment_server import limits

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"


class Section(BaseModel):
    """A table of a study file: unknown keys and wrong types are mistakes."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )


class Condition(Section):
    name: str = Field(pattern=r"^\w[\w .+-]{0,63}$")
    quota: int = Field(ge=0, le=1_000_000)
    factors: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], str] = {}

    def levels(self) -> dict[str, str]:
        """The export's factor columns for this cell."""
        return self.factors


class CheckQuestion(Section):
    question: str
    options: list[str] = Field(min_length=2, max_length=20)
    correct: int

    @model_validator(mode="after")
    def _correct_is_an_option(self) -> Self:
        if not 1 <= self.correct <= len(self.options):
            raise ValueError(f"set `correct` to an option's number, 1 to {len(self.options)}")
        return self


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
    related_studies: list[Annotated[str, Field(pattern=NAME_PATTERN)]] = []
    lapse_minutes: float = Field(default=15, gt=0)
    id_parameter: str = Field(default="id", pattern=r"^\w+$")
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


class Study(Section):
    task: str
    language: str = Field(default="en", pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]+)*$")
    demographics: bool = True
    design: Section = Section()
    conditions: Sequence[Condition]
    checks: list[CheckQuestion] = Field(default=[], max_length=20)
    exclusions: Exclusions = Exclusions()
    recruiting: Recruiting = Recruiting()
    text: dict[str, str] = {}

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

    def passages(self) -> dict[str, str]:
        """Everything that a participant may read, by its field in the file."""
        passages = {f"text.{key}": text for key, text in self.text.items()}
        for number, check in enumerate(self.checks, 1):
            passages[f"checks[{number}].question"] = check.question
            for place, option in enumerate(check.options, 1):
                passages[f"checks[{number}].options[{place}]"] = option
        return passages

    def doubts(self) -> list[str]:
        """What is allowed but probably unintended, for `categorylab check` to point out."""
        doubts = []
        if not any(condition.quota for condition in self.conditions):
            doubts.append("conditions: every quota is 0, so nobody can start.")
        for recruiter, endings in self.recruiting:
            if isinstance(endings, Endings) and endings.completed:
                doubts += [
                    f"recruiting.{recruiter}.{outcome}: the same as `completed`, so these people "
                    "will look like finishers."
                    for outcome, ending in endings
                    if outcome != "completed" and ending == endings.completed
                ]
        return doubts

    def shareable(self) -> dict[str, Any]:
        """The definition without completion codes and credit tokens."""
        secret = {"recruiting": {"prolific", "sona", "connect", "plain"}}
        return self.model_dump(mode="json", exclude=secret)


def digest(definition: Any) -> str:
    return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:12]
