"""The options that describe simulated participants."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from categorylab.experiment_server.cli.options import name_values
from categorylab.experiment_server.simulation.population import Population, Setting


def _range(text: str) -> Setting:
    low, high = sorted(map(float, text.split(",")))
    return low, high


_SHARE = click.FloatRange(0, 1)
_MODEL = click.option(
    "--model", help="The model that drives them. [default: disc-lm or gcm, by task]"
)
_OPTIONS = [
    click.option(
        "--fix",
        multiple=True,
        metavar="NAME=V",
        callback=name_values(float),
        help="A parameter's value for everyone, or in `power` their mean. CONDITION:NAME=V sets it "
        "in one condition, and FACTOR:LEVEL:NAME=V in several.",
    ),
    click.option(
        "--vary",
        multiple=True,
        metavar="NAME=LOW,HIGH",
        callback=name_values(_range),
        help="Draw each person's value uniformly from this range; takes the same prefixes.",
    ),
    click.option(
        "--leaning",
        type=float,
        metavar="SD",
        help="How much people differ in their preference for A, in log odds. "
        "[default: 0; for `power` on a line study, as people do]",
    ),
    click.option(
        "--choice-rule",
        type=click.Choice(["max", "sample"]),
        help="Pick the likelier class, or sample by its probability. "
        "[default: max on plankton, else sample]",
    ),
    click.option(
        "--slip",
        type=_SHARE,
        default=Population.slip,
        show_default=True,
        help="The chance that a choice by `max` is a guess.",
    ),
    click.option(
        "--rating-noise",
        type=click.FloatRange(0, 1),
        default=Population.rating_noise,
        show_default=True,
        help="The standard deviation of ratings around the model's probability.",
    ),
    click.option("--careless", type=_SHARE, default=0.0, help="The share who guess throughout."),
    click.option("--dropout", type=_SHARE, default=0.0, help="The share who leave early."),
]


def population_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and hand the command one argument, `population`."""
    return _MODEL(options_but_model(command))


def options_but_model(command: Callable[..., Any]) -> Callable[..., Any]:
    """The same, for a command that names its models in its own way."""

    @wraps(command)
    def gather(fix: dict, vary: dict, model: str | None = None, **given: Any) -> Any:
        manner = ("choice_rule", "slip", "rating_noise", "careless", "dropout", "leaning")
        population = Population(model, fix | vary, **{name: given.pop(name) for name in manner})
        return command(population=population, **given)

    for option in reversed(_OPTIONS):
        gather = option(gather)
    return gather
