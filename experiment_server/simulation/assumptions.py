"""How simulated people differ unless told otherwise, and what was assumed, in words."""

from collections.abc import Sequence
from dataclasses import replace

from categorylab.analysis.models import Model, get_model
from categorylab.experiment_server.simulation.population import Population, Setting
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks.base import Trial

# With the GCM, this gives the interval of ±5 points that Hendrickson et al. got from 228 people.
LEANING = 2.2
# With the Bayesian model, this gives the ±9 points of their one-category experiment.
LEANING_WITH_ONE_CATEGORY = 3.5
# With DISC-LM, this gives about the trials to criterion of Jarecki et al.'s Experiment 1.
DELTA = (1.0, 90.0)
# Times a scale's default. With the GCM on `gratings`, accuracy then has an SD of about .1.
OF_THE_DEFAULT = (0.25, 1.75)


def as_people_differ(population: Population, study: Study, leaning: float = 0) -> Population:
    """With the model looked up, and differences between people where none were stated."""
    model = get_model(population.model_for(study.task))
    population = replace(population, model=model)
    if leaning and population.leaning is None:
        return replace(population, leaning=leaning)
    if model.name.startswith("disc-lm") and "delta" not in model.pinned:
        return replace(population, settings={"delta": DELTA, **population.settings})
    return population


def with_scales_varied(population: Population, study: Study) -> Population:
    """People differ in each scale that the model fits, such as specificity, unless it is stated."""
    model, (low, high) = get_model(population.model_for(study.task)), OF_THE_DEFAULT
    stated = {*model.pinned, *(name.rpartition(":")[2] for name in population.settings)}
    varied = {
        name: (max(low * p.default, p.bounds[0]), min(high * p.default, p.bounds[1]))
        for name, p in model.parameters_for(2).items()
        if p.free and p.scale == "log" and p.default > 0 and not (p.weight or p.needs)
        if name not in stated
    }
    return replace(population, settings={**varied, **population.settings})


def usual_leaning(trials: Sequence[Trial]) -> float:
    """For a generalization study with such trials."""
    taught_b = any(trial.category == "B" for trial in trials)
    return LEANING if taught_b else LEANING_WITH_ONE_CATEGORY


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
