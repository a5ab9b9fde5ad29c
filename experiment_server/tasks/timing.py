"""What the browser times by frames, and what it reports of that."""

from typing import NamedTuple

from markupsafe import Markup

from categorylab.experiment_server.tasks.base import Column


class Pace(NamedTuple):
    """A screen's timing. `attributes()` goes on its template's outer element."""

    fixation_ms: int = 0
    stimulus_ms: int | None = None
    deadline_ms: int | None = None
    duration_ms: int | None = None  # of a screen that takes no answer
    feedback_delay_ms: int = 0
    gap_ms: int = 0
    stays: bool = False  # the stimulus remains until the feedback comes

    def attributes(self) -> Markup:
        given = {name.replace("_", "-"): int(v) for name, v in self._asdict().items() if v}
        return Markup("data-paced" + "".join(f' data-{name}="{v}"' for name, v in given.items()))


# Known when a trial is answered.
DURING = {
    "fixation_ms": Column(float, "How long the fixation cross really showed."),
    "stimulus_ms": Column(
        float, "How long the stimulus really showed, up to the answer if that came first."
    ),
    "confidence_rt_ms": Column(float, "From the confidence scale's first frame to the answer."),
    "away_ms": Column(
        float, "How long the page was hidden or out of focus since the last answer, if it was."
    ),
}
# Known only as the next screen shows, so they come with its answer.
AFTER = {
    "feedback_late_ms": Column(
        float,
        "How much later than its delay the feedback came, because the server's reply was not "
        "there yet; 0 if it came on time.",
    ),
    "feedback_duration_ms": Column(float, "How long the feedback really showed."),
    "gap_ms": Column(float, "How long the blank after this trial really lasted."),
}
TIMING = DURING | AFTER
