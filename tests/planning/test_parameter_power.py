"""The power to find a difference in a model's parameter."""

import pytest

import categorylab as cl
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.simulation import power as module

STUDY = "lines-categorization"


@pytest.fixture(autouse=True)
def small_pool(monkeypatch):
    monkeypatch.setattr(module, "SMALLEST_POOL", 40)


@pytest.mark.parametrize("null", [False, True])
def test_a_difference_is_found_at_its_size_and_none_under_the_null(null):
    first = module.load(STUDY, None).conditions[0].name
    settings = {"specificity": (14, 18), f"{first}:specificity": (7, 9)}
    people = cl.Population("gcm", settings, leaning=0)
    found = cl.power(
        STUDY, [60], people, parameter="specificity", replications=10, null=null, workers=1
    )
    row = found.tables["power"].iloc[0]
    assert row["comparison"].endswith(f"minus {first}")
    assert row["truth"] == ("no effect" if null else "effect")
    assert row["difference"] == pytest.approx(0 if null else 0.693, abs=0.2)  # log(16 / 8)
    assert row["power"] >= 0.8
    assert row["p_misleading"] <= 0.1


@pytest.mark.parametrize(
    ("study", "model", "parameter", "message"),
    [
        ("plankton-stories", None, "pie", "Choose from: pi, delta"),
        ("plankton-stories", "alcove", "phi", "up to 3 free parameters"),
        ("plankton-deterministic", None, "pi", "only one"),
    ],
)
def test_what_cannot_be_compared_is_refused(study, model, parameter, message):
    with pytest.raises(UserError, match=message):
        cl.power(study, [30], cl.Population(model), parameter=parameter)
