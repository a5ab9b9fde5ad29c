"""The task registry. Other packages add to it through the `categorylab.tasks` entry points."""

from functools import cache
from importlib.metadata import entry_points

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.tasks.base import Task
from categorylab.experiment_server.tasks.categories.task import CategoriesTask
from categorylab.experiment_server.tasks.lines.task import LinesTask
from categorylab.experiment_server.tasks.plankton.task import PlanktonTask

BUILT_IN: dict[str, type[Task]] = {
    "categories": CategoriesTask,
    "lines": LinesTask,
    "plankton": PlanktonTask,
}


@cache
def task_type(name: str) -> type[Task]:
    if name in BUILT_IN:
        return BUILT_IN[name]
    installed = entry_points(group="categorylab.tasks")
    if name not in installed.names:
        known = ", ".join(sorted({*BUILT_IN, *installed.names}))
        raise UserError(f"there is no task `{name}`; use one of: {known}")
    return installed[name].load()
