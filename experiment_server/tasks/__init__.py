"""The task registry. Other packages add to it through the `categorylab.tasks` entry points."""

from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.tasks.base import Task

# A class, or where to import it from once a study uses it.
BUILT_IN: dict[str, type[Task] | str] = {
    "categories": f"{__name__}.categories.task:CategoriesTask",
    "lines": f"{__name__}.lines.task:LinesTask",
    "plankton": f"{__name__}.plankton.task:PlanktonTask",
}


@cache
def task_type(name: str) -> type[Task]:
    if task := BUILT_IN.get(name):
        return resolve_name(task) if isinstance(task, str) else task
    installed = entry_points(group="categorylab.tasks")
    if name not in installed.names:
        known = ", ".join(sorted({*BUILT_IN, *installed.names}))
        raise UserError(f"there is no task `{name}`; use one of: {known}")
    return installed[name].load()
