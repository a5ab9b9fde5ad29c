"""The columns that every export has, in the codebook's words."""

from datetime import datetime

from categorylab.experiment_server.tasks.base import Column

WHO = {
    "participant": Column(
        str, "The participant's name in this database: p and a number, or sim if simulated."
    ),
    "condition": Column(str, "The cell of the design to which they were assigned."),
}
OUTCOME = {
    "included": Column(bool, "False if the participant is excluded or has not finished."),
    "exclusion_reason": Column(str, "Why they are excluded; several reasons are joined by '; '."),
    "ended_by": Column(
        str,
        "What ended the task: completed, criterion, time-limit or trial-limit. Empty if it has "
        "not ended.",
    ),
    "task": Column(str, "The study's task: categories, lines, plankton or a lab's own."),
    "study": Column(str, "The study's name."),
    "study_version": Column(int, "The version that they took; study-vN.toml defines version N."),
    "design": Column(
        str, "A fingerprint of the task, its conditions and its texts. Equal values, equal designs."
    ),
    "simulated": Column(bool, "True if a model made the responses, and not a person."),
}
SESSION = {
    "status": Column(
        str,
        "finished: ended the task. active: under way. dropped out: silent for longer than "
        "lapse_minutes, or gave up on Prolific. failed checks: used up their attempts at the "
        "check questions. withdrawn: had their answers deleted.",
    ),
    "last_screen": Column(str, "The screen that they have reached; `done` is the last one."),
    "n_trials": Column(int, "How many rows they have in the trials table, examples included."),
    "check_attempts": Column(
        int, "How often they submitted the check questions. Empty if the study has none."
    ),
    "early_presses": Column(
        int, "How many presses were ignored for coming too early; the events say on which screens."
    ),
    "started_at": Column(datetime, "When they gave consent."),
    "finished_at": Column(datetime, "When they ended the task."),
    "duration_s": Column(float, "Seconds from consent to the end of the task, breaks included."),
    "bonus": Column(float, "The bonus that they earned by performance, if the study has one."),
    "age": Column(int, "Their age in years, if they gave it."),
    "gender": Column(str, "woman, man, other or unsaid, if they answered."),
    "seed": Column(int, "The seed of their trial sequence and counterbalancing."),
    "decided_by_hand": Column(bool, "True if a researcher's decision outranks the rules."),
}
# Free text can name a person as surely as an ID does.
IDENTIFYING = {
    "recruiter": Column(str, "Where they came from: prolific, sona, connect or plain."),
    "recruiter_id": Column(str, "Their ID at the recruiter. Do not share."),
    "completion_code": Column(str, "The code that their last screen showed. Do not share."),
    "comments": Column(str, "What they typed at the end. Read it before you share it."),
    "decision_reason": Column(
        str, "The reason typed for a decision by hand. Read it before you share it."
    ),
}
POSITION = {
    "trial": Column(int, "The presentation's place in the participant's sequence, from 1."),
    "phase": Column(
        str,
        "study: a labelled example, without a response. learn: a response, then feedback. "
        "test: a response only.",
    ),
}
RESPONSE = {
    "category": Column(
        str,
        "The label that was shown or fed back, in canonical coding: A, B, ... Empty if the trial "
        "taught none.",
    ),
    "choice": Column(
        str,
        "The label chosen: A, B, ..., or not-A where only A was taught. Empty after a time-out.",
    ),
    "rating": Column(float, "The rated probability of A, from 0 to 1."),
    "rt_ms": Column(
        float,
        "Milliseconds from the stimulus's first frame to the response, by the browser. Empty "
        "unless the page was in view throughout.",
    ),
    "rt_lost": Column(
        str,
        "Why rt_ms is empty. reloaded: the page was loaded again, so the stimulus may have been "
        "seen before. hidden, unfocused: another tab or window was in front. dialog: the question "
        "on withdrawing was open. too-small: the window was. timed-out: the deadline passed.",
    ),
    "feedback_ms": Column(
        float,
        "Milliseconds from the response to the feedback's first frame, by the browser. Empty if "
        "there was no feedback, or the page closed before reporting it.",
    ),
}
MOMENT = {
    "step": Column(int, "The screen's place in the session, from 0. It links trials and events."),
    "elapsed_s": Column(float, "Seconds from consent until the server stored this row."),
}
EVENT = {
    "kind": Column(
        str,
        "screen: answered a screen that is not a trial. resumed: reloaded or reopened the link. "
        "returned: answered after a long gap. reconnected: had to resend an answer. viewport: the "
        "window's size or zoom. blur, focus, hidden, visible: left or came back to the window. "
        "too_early: presses that were ignored, with the first one's time from the onset.",
    ),
    "detail": Column(
        str,
        "A JSON object, such as the screen and its answer, or the window's size in CSS pixels. "
        "page_ms counts from the page's loading.",
    ),
}
FIXED = frozenset(WHO | OUTCOME | SESSION | IDENTIFYING | POSITION | RESPONSE | MOMENT) | {"count"}
