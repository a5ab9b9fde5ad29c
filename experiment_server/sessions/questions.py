"""The forms at the end of a session, and their answers as they are stored."""

from collections.abc import Sequence

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.study.settings import Question
from categorylab.experiment_server.tasks.base import Answer

GENDERS = ("woman", "man", "other", "unsaid")
OLDEST = 120

Answers = dict[str, int | str | None]


def demographics(answer: Answer) -> Answers:
    """Each may be empty."""
    age, gender = (answer.get(name, "").strip() for name in ("age", "gender"))
    if set(answer) - {"age", "gender", "comments"}:
        raise Refusal(422, "bad-answer", "This screen takes only age, gender and comments.")
    if age and not (age.isdecimal() and len(age) <= 3 and 1 <= int(age) <= OLDEST):
        raise Refusal(422, "bad-answer", f"age must be a whole number from 1 to {OLDEST}.")
    if gender and gender not in GENDERS:
        raise Refusal(422, "bad-answer", f"gender must be one of {', '.join(GENDERS)}.")
    return {
        "age": int(age) if age else None,
        "gender": gender or None,
        "comments": _typed(answer, "comments"),
    }


def closing(questions: Sequence[Question], answer: Answer) -> Answers:
    """A choice is kept as its option's text, a scale as its point, from 1."""
    if unknown := set(answer) - {question.name for question in questions}:
        raise Refusal(422, "bad-answer", f"This screen has no question {min(unknown):.40}.")
    answers: Answers = {}
    for question in questions:
        given: int | str | None = _typed(answer, question.name)
        # A browser lets a required text of spaces through, so only its absence is refused.
        if question.required and (question.name not in answer or (question.values and not given)):
            raise Refusal(422, "bad-answer", f"{question.name} needs an answer.")
        if given is not None and (values := question.values):
            if given not in values:
                raise Refusal(422, "bad-answer", f"{question.name} must be 1 to {len(values)}.")
            given = question.options[int(given) - 1] if question.options else int(given)
        answers[question.column] = given
    return answers


def _typed(answer: Answer, name: str) -> str | None:
    # A form sends each line break as two characters.
    text = answer.get(name, "").replace("\r\n", "\n").strip()
    if len(text) > limits.FREE_TEXT_LENGTH:
        raise Refusal(422, "bad-answer", f"{name} may be {limits.FREE_TEXT_LENGTH} long at most.")
    return text or None
