"""A simulated participant taking a task with no server and no database."""

from categorylab.experiment_server.sessions import flow
from categorylab.experiment_server.sessions.messages import Reply
from categorylab.experiment_server.simulation.bot import Bot
from categorylab.experiment_server.tasks.base import Task, Trial


def take_offline(task: Task, bot: Bot) -> tuple[list[Trial], str | None]:
    """The trials, and why the task ended (None for a dropout). No time passes."""
    position, trials = flow.first_position(task), list[Trial]()
    reply = Reply(task.study, position.screen, "simulated", 0, task)
    while (answer := bot.answer(reply.view())) is not None:
        outcome = flow.advance(task, position, answer, 0)
        trials += outcome.trials
        if outcome.ended_by:
            return trials, outcome.ended_by
        position = flow.position(task, outcome.state)
        reply = Reply(task.study, position.screen, "simulated", (reply.step or 0) + 1, task)
        reply.add_feedback(outcome.answered)
    return trials, None
