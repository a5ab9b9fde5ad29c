"""The numbers behind the two papers' model figures, from the models alone."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import predict, prediction_table
from categorylab.analysis.models.people import People
from categorylab.analysis.papers.jarecki import environments

# Hendrickson, Perfors, Navarro and Ransom (2019).
A_EXAMPLES = {4: (0.21, 0.25, 0.35, 0.43), 12: tuple(v / 100 for v in range(21, 44, 2))}
B_EXAMPLES = (0.73, 0.77, 0.85, 0.87)
VALUES = np.arange(1, 200) / 200
GCM = {"specificity": 10, "threshold": 1}
BASE_RATES = {"pseudo_count": 0}  # the paper's figures take P(c) = n_c / N
# The paper illustrates with four hypotheses and does not give their ends; these are ours.
HYPOTHESES = ((0.20, 0.44), (0.16, 0.48), (0.11, 0.53), (0.05, 0.59))

# Jarecki, Meder and Nelson (2018).
PIS = (0, 0.9, 0.99, 0.999999, 1)
APPENDIX_PIS, APPENDIX_DELTAS = (0, 0.99, 1), (1, 4, 20, 148)
LEARNERS, TRIALS, TRIALS_A_BIN = 200, 50, 5
MAX_SIMULATED_TRIALS = 1_000_000
ONE_FEATURE = "001, 010, 100"


def theory_tables(learners: int = LEARNERS, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Every figure's numbers, by the figure's name."""
    return {name: make() for name, make in recipes(learners, seed).items()}


def recipes(learners: int, seed: int) -> dict[str, Callable[[], pd.DataFrame]]:
    strong, weak, two = "bayesian-strong", "bayesian-weak", B_EXAMPLES
    strong_rates, weak_rates = f"{strong}-base-rates", f"{weak}-base-rates"
    appendix = partial(
        learning_curves, APPENDIX_PIS, APPENDIX_DELTAS, learners, seed=seed, pool=True
    )
    return {
        "hendrickson_fig1": lambda: _panels(_strength(_of_both("gcm")), _of_a("gcm", two)),
        "hendrickson_fig2": lambda: _panels(_strength(_of_a("gcm")), _of_a("gcm")),
        "hendrickson_fig3": lambda: _panels(*map(_four_hypotheses, A_EXAMPLES), _of_a(strong)),
        "hendrickson_fig4": lambda: _panels(_of_both(strong), _of_a(strong_rates, two)),
        "hendrickson_fig8": lambda: _panels(_of_a(weak), _of_a(weak, two), _of_a(weak_rates, two)),
        "hendrickson_fig9": lambda: _panels(*(_of_a(m, two) for m in (weak, weak_rates, strong))),
        "hendrickson_fig11": lambda: _panels(_of_a("gcm-scaled-threshold")),
        "jarecki_fig2": environments.classifications,
        "jarecki_fig3": environments.parameters,
        "jarecki_fig4": partial(learning_curves, learners=learners, seed=seed),
        "jarecki_figA1": lambda: appendix().query("measure == 'accuracy'").reset_index(drop=True),
    }


def _panels(*curves: pd.DataFrame) -> pd.DataFrame:
    """With `panel`, `curve` (a category), `n_examples`, `x1` and `value`."""
    table = pd.concat(curves, keys=list("abc"[: len(curves)]), names=["panel"])
    return table.reset_index("panel").reset_index(drop=True)


def _curve(model: str, a: Sequence[float], b: Sequence[float] = ()) -> pd.DataFrame:
    parameters = GCM if "gcm" in model else BASE_RATES if "base-rates" in model else {}
    labels = ["A"] * len(a) + ["B"] * len(b) + [None] * len(VALUES)
    trials = pd.DataFrame({"participant": "model", "x1": [*a, *b, *VALUES], "category": labels})
    p_a = predict(trials, model, parameters).to_numpy()[-len(VALUES) :]
    return pd.DataFrame({"curve": "A", "n_examples": len(a), "x1": VALUES, "value": p_a})


def _of_a(model: str, b: Sequence[float] = ()) -> pd.DataFrame:
    return pd.concat(_curve(model, a, b) for a in A_EXAMPLES.values())


def _of_both(model: str) -> pd.DataFrame:
    """Generalization from each category's examples, as if it were the only one."""
    return pd.concat([_of_a(model), _curve(model, B_EXAMPLES).assign(curve="B")])


def _strength(curves: pd.DataFrame) -> pd.DataFrame:
    """Against a threshold of 1, the odds of accepting a stimulus are its summed similarity."""
    return curves.assign(value=curves["value"] / (1 - curves["value"]))


def _four_hypotheses(n: int) -> pd.DataFrame:
    """Each interval's posterior, at its two ends, and the gradient that the four add up to."""
    ends = np.array(HYPOTHESES)
    weights = (ends[:, 1] - ends[:, 0]) ** -n
    weights /= weights.sum()
    holds = (ends[:, :1] <= VALUES) & (ends[:, 1:] >= VALUES)
    curves = {"A": (VALUES, weights @ holds)}
    curves |= {
        f"hypothesis {i + 1}": pair for i, pair in enumerate(zip(ends, weights, strict=True))
    }
    return pd.concat(
        pd.DataFrame({"curve": name, "n_examples": n, "x1": x, "value": value})
        for name, (x, value) in curves.items()
    )


def learning_curves(
    pis: Sequence[float] = PIS,
    deltas: Sequence[float] = (1,),
    learners: int = LEARNERS,
    trials: int = TRIALS,
    seed: int = 0,
    pool: bool = False,
) -> pd.DataFrame:
    """DISC-LM's mean accuracy by stimulus, and its belief in independence, in bins of five trials.

    Learners choose the class that they find more likely, and guess at a tie. Accuracy is the chance
    that feedback agrees. Every setting meets the same sequences. `pool` joins 001, 010 and 100.
    """
    if min(learners, trials) < 1 or learners * trials > MAX_SIMULATED_TRIALS:
        raise AnalysisError(
            f"Learners × trials must be from 1 to {MAX_SIMULATED_TRIALS:,}, not {learners:,} × "
            f"{trials:,}."
        )
    rng, tables = np.random.default_rng(seed), []
    for environment in environments.ENVIRONMENTS:
        drawn = _sequences(environments.environment(environment), learners, trials, rng)
        last_trial = np.minimum(-(-drawn["trial"] // TRIALS_A_BIN) * TRIALS_A_BIN, trials)
        stimulus = drawn["stimulus"].mask(pool & (drawn["p_a"] < 0.5), ONE_FEATURE)
        for pi, delta in product(pis, deltas):
            fits = pd.DataFrame(
                [{"participant": "all", "pooled": "study", "pi": pi, "delta": delta}]
            )
            found = prediction_table(drawn, "disc-lm", fits)
            chooses_a = People().chances(found[["p_a", "p_b"]].to_numpy(), maximise=True)[:, 0]
            measures = {
                "accuracy": (0.5 + (2 * chooses_a - 1) * (drawn["p_a"] - 0.5), stimulus),
                "belief": (found["belief"], pd.Series("all", drawn.index)),
            }
            for measure, (values, group) in measures.items():
                bins = values.groupby([group.rename("stimulus"), last_trial.rename("last_trial")])
                setting = {"environment": environment, "pi": pi, "delta": delta, "measure": measure}
                tables.append(bins.agg(n="size", value="mean").reset_index().assign(**setting))
    columns = ["environment", "pi", "delta", "measure", "stimulus", "last_trial", "n", "value"]
    return pd.concat(tables, ignore_index=True)[columns]


def _sequences(
    table: pd.DataFrame, learners: int, trials: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Simulated learning trials, already in the canonical order."""
    drawn = table.take(rng.choice(len(table), learners * trials, p=table["p"]))
    return drawn.reset_index(drop=True).assign(
        participant=np.repeat([f"{i:07}" for i in range(learners)], trials),
        trial=np.tile(np.arange(1, trials + 1), learners),
        phase="learn",
        category=np.where(rng.random(len(drawn)) < drawn["p_a"], "A", "B"),
    )
