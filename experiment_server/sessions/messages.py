"""What a participant's browser may send, and what it gets back."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks.base import Item, Screen, Task, Trial

Milliseconds = Annotated[float, Field(ge=0, le=1e12)]
Name = Annotated[str, Field(pattern=r"^[\w-]{1,40}$")]
Step = Annotated[int, Field(ge=0, le=limits.SCREENS_A_SESSION)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Message(Body):
    # The browser makes its own token, so a start whose reply was lost can be repeated safely.
    token: str = Field(pattern=r"^[0-9a-f]{32}$")

    @property
    def token_hash(self) -> str:
        return hashlib.sha256(self.token.encode()).hexdigest()


class Arrival(Message):
    link: str = Field(default="", max_length=4000)  # the page's query string
    reconsiders: bool = False  # they had declined, and want to see the consent form again


class Simulator(Body):
    seed: int = Field(ge=0, lt=2**53)
    model: str = Field(max_length=200)
    parameters: dict[str, float] = Field(default={}, max_length=1000)
    keep_quotas: bool = False
    proof: str = Field(default="", max_length=64)  # of the simulation key


def in_condition(settings: Mapping[str, Item], condition: str) -> dict[str, Item]:
    """The parameters that hold in a condition, where `CONDITION:NAME` outranks `NAME`."""
    common = {name: value for name, value in settings.items() if ":" not in name}
    scope = f"{condition}:"
    return common | {n.removeprefix(scope): v for n, v in settings.items() if n.startswith(scope)}


class Start(Arrival):
    consent: str | None = Field(default=None, max_length=64)  # the form's fingerprint
    simulator: Simulator | None = None


class Departure(Arrival):
    reason: Literal["no_consent", "unsuitable_device"]


class BrowserEvent(Body):
    kind: Literal["viewport", "blur", "focus", "hidden", "visible", "reconnected", "too_early"]
    detail: dict[Name, float] = Field(default={}, max_length=8)
    step: Step | None = None  # the screen on which it happened, if not the current one
    key: Name | None = None  # the same whenever this event is sent


class Events(Message):
    events: list[BrowserEvent] = Field(default=[], max_length=limits.EVENTS_A_REQUEST)


class Response(Events):
    step: Step
    answer: dict[str, str] = {}
    rt_ms: Milliseconds | None = None
    rt_lost: Literal["reloaded", "hidden", "unfocused", "dialog", "too-small"] | None = None
    feedback_ms: Milliseconds | None = None  # of the trial before this step
    # By the names in `tasks.timing`; others are not kept.
    timing: dict[Name, Milliseconds] | None = Field(default=None, max_length=16)
    skip_to: str | None = Field(default=None, max_length=64)  # in a preview, in place of an answer


@dataclass(slots=True)
class Reply:
    """The screen to show next. `step` and `task` are None until a session has started."""

    study: Study
    screen: Screen
    kind: str = "real"
    step: int | None = None
    task: Task | None = None
    feedback: Screen | None = None
    feedback_category: str | None = None
    may_skip: bool = False

    def add_feedback(self, trial: Trial | None) -> "Reply":
        if trial and self.task and (feedback := self.task.feedback(trial)):
            self.feedback, self.feedback_category = feedback, trial.category
        return self

    def view(self) -> dict[str, Any]:
        """The reply as a simulated participant sees it."""
        return {
            "step": self.step,
            "screen": self.screen.name,
            "condition": self.task and self.task.condition.name,
            "cue": self.screen.cue,
            "feedback": self.feedback_category,
        }
