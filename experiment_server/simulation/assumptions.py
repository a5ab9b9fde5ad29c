"""How simulated people differ unless told otherwise, and what was assumed, in words."""

from collections.abc import Sequence
from dataclasses import replace

from categorylab.analysis.models import Model, Parameter
from categorylab.analysis.models.parameters import LETTERS
from categorylab.analysis.models.plausible import CENTRAL
from categorylab.experiment_server.simulation.person import NAME_BITS
from categorylab.experiment_server.simulation.population import Population, Setting, plain
from categorylab.experiment_server.tasks.base import Trial

# With the GCM, this gives the interval of ±5 points that Hendrickson et al. got from 228 people.
LEANING = 2.2
# With the Bayesian model, this gives the ±9 points of their one-category experiment.
LEANING_WITH_ONE_CATEGORY = 3.5
# With DISC-LM, this gives about the trials to criterion of Jarecki et al.'s Experiment 1.
DELTA = (1.0, 90.0)
# Of the way to a parameter's nearer limit. With the GCM on `gratings`, accuracy has an SD near .1.
SPREAD = 0.75


def as_people_differ(
    population: Population,
    model: Model,
    trials: Sequence[Trial],
    is_gradient: bool,
    tested: str | None,
) -> Population:
    """People who are alike would give far too much power, so one value is taken as their mean.

    They differ in the `tested` parameter, and in their leaning or else in the model's scales.
    """
    settings = dict(population.settings)
    if is_gradient and population.leaning is None:
        taught_b = any(trial.category == "B" for trial in trials)
        population = replace(population, leaning=LEANING if taught_b else LEANING_WITH_ONE_CATEGORY)
    parameters = model.parameters_for(*shape_of(trials))
    stated = {*model.pinned, *map(plain, settings)}
    for name, p in parameters.items():
        is_scale = (p.free or p.grid) and p.scale == "log" and p.default > 0 and not p.needs
        # A weight can move only while the others of its set make up for it.
        tied = p.weight and any(
            q.weight == p.weight and n in stated - {name} for n, q in parameters.items()
        )
        if name in model.pinned or tied or not (name == tested or (is_scale and not is_gradient)):
            continue
        is_delta = name == "delta" and model.name.startswith("disc-lm")
        settings = {name: DELTA if is_delta else p.default} | settings
        settings |= {key: _about(value, p) for key, value in settings.items() if plain(key) == name}
    return replace(population, settings=settings)


def _about(value: Setting, parameter: Parameter) -> Setting:
    if isinstance(value, tuple) or parameter.scale == "category":
        return value
    low, high = parameter.limits or parameter.bounds
    room = min(value - (0 if parameter.scale == "log" else low), high - value)
    reach = CENTRAL if parameter.scale == "asinh" else SPREAD * room
    return (max(value - reach, low), value + reach) if reach > 0 else value


def shape_of(trials: Sequence[Trial]) -> tuple[int, int]:
    """The numbers of features and of categories."""
    taught = {trial.category for trial in trials} & set(LETTERS)
    return max(len(trial.stimulus) for trial in trials) or NAME_BITS, len(taught) or 2


def setting_in_words(name: str, value: Setting) -> str:
    if isinstance(value, tuple):
        return f"{name} uniform from {value[0]:g} to {value[1]:g}"
    return f"{name} = {value:g}"


def model_in_words(model: Model, population: Population) -> str:
    given = ", ".join(setting_in_words(*setting) for setting in population.settings.items())
    rest = f"{given} and otherwise " if given else ""
    return f"Simulated people follow {model.name}, with {rest}its default parameters."


def manner_in_words(population: Population, task: str, trials: Sequence[Trial]) -> list[str]:
    """Leaning, response rule, carelessness and dropout, as they bear on such trials."""
    feedback = any(trial.phase == "learn" for trial in trials)
    rated = any(trial.rating is not None for trial in trials)
    sentences = []
    if population.leaning:
        sentences.append(
            f"Each has a lasting preference for or against A, with an SD of {population.leaning:g} "
            "in log odds."
        )
    if population.rule(task, feedback) == "max":
        sentences.append(
            f"They choose the likelier class, but guess on {100 * population.slip:g}% of trials."
        )
    else:
        sentences.append("Choices are sampled from the model's probabilities.")
    if rated and "noise" not in population.settings:
        sentences.append(f"Ratings scatter around P(A) with an SD of {population.rating_noise:g}.")
    sentences.append(
        f"{100 * population.careless:g}% guess throughout and "
        f"{100 * population.dropout:g}% drop out."
    )
    return sentences
