"""Any valid study can be simulated, exported, read back and fitted; any other gets a message."""

import copy
import random
from pathlib import Path

import pandas as pd
import pytest
import tomlkit

import categorylab as cl
from categorylab.experiment_server.catalogue.files import read_study
from categorylab.experiment_server.catalogue.versions import design_digest
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.simulation.sessions import rehearse
from categorylab.stimuli.kinds import KINDS
from tests.documents import blocks
from tests.studies import write_toml

ODD_VALUES = [0, -1, 1, 0.5, 1e30, 10**20, "", "A", "Z", "../x", "{nope}", "é\n=1", True, False]
ODD_VALUES += [[], [[]], [1, "a"], ["A", "A"], {}, {"a": 1}, [{}], float("nan"), float("inf")]


def random_study(seed):
    chance = random.Random(seed)
    pick, maybe = chance.choice, lambda: chance.random() < 0.4
    letters, kind = "ABCDEFGHIJKL"[: pick([1, 2, 2, 3, 5, 12])], pick(["shapes", "grating", "text"])
    features = {"shapes": ["size", "shade", "rotation"], "text": [None] * 3}.get(kind)
    features = (features or list(KINDS[kind].features))[: pick([1, 2, 3])]

    def item(name, **more):
        x = [round(chance.random(), 2) for _ in features]
        if kind == "text":
            return {"name": name, "x": x, "text": f"<b>{name}</b>"} | more
        drawn = {"mean": x, "sd": [0.1] * len(x), "n": 3}
        return {"name": name} | (drawn if maybe() else {"x": x}) | more

    old = [item(f"=é {letter}", category=letter, repeats=pick([1, 2])) for letter in letters]
    if len(letters) == 1:
        old.append(item("outside", category="not-A"))
    elif maybe():
        old.append(item("either", p={"A": 0.25, "B": 0.75}))
    learning = {"kind": "learn", "items": ["old"], "blocks": pick([3, 4, 6])}
    learning["feedback"] = pick(["full", "full", "right-or-wrong"])
    for key, value in {
        "stop": pick([{"run": 4}, {"accuracy": 0.7, "blocks": 2}, {"minutes": 0.2}]),
        "deadline_ms": 1500,
        "confidence": True,
        "catch_trials": 1,
        "break_every": 3,
        "feedback_delay_ms": 500,
    }.items():
        if maybe():
            learning[key] = value
    phases = {"look": {"kind": "study", "items": ["old"], "together": maybe()}} if maybe() else {}
    response = pick(["choice", "choice", *["rating"] * (len(letters) <= 2)])
    phases["learning"] = learning
    phases["transfer"] = {"kind": "test", "items": ["old", "new"], "response": response}
    if maybe():
        phases["memory"] = {"kind": "test", "items": ["old", "newer"], "response": "old-new"}
    design = {
        "labels": [f"Kind {letter}" for letter in letters],
        "stimuli": {"kind": kind} | ({} if kind == "text" else {"features": features}),
        "items": {"old": old, "new": [item("n1"), item("n2")], "newer": [item("n3")]},
        "phases": phases,
        "counterbalance": {"labels": True},
    }
    if maybe():
        design["bonus"] = {"currency": "£", "per_correct": 0.01, "cap": 0.1}
    second = {"name": "2.0", "quota": 2, "story": "A story."}
    second["design"] = {"phases": {"learning": {"blocks": 5}}}
    conditions = [{"name": "NA", "quota": 2}, *[second] * maybe()]
    return {"task": "categories", "design": design, "conditions": conditions}


def save(study):
    file = Path("studies/own.toml")
    file.parent.mkdir(exist_ok=True)
    file.write_text(tomlkit.dumps(study), encoding="utf-8")
    return file


@pytest.mark.parametrize("seed", range(16))
def test_a_valid_study_goes_from_simulation_to_the_same_fit_in_every_format(seed):
    save(random_study(seed))
    assert cl.simulate("own", 3, seed=seed).total() == 3
    stored = cl.fit("own", "gcm", simulated=True, include_excluded=True)
    assert len(stored) == 3
    assert (stored["not_fitted"] == "").all()
    file_format = ["csv", "xlsx", "parquet"][seed % 3]
    cl.export_study("own", "out", simulated=True, file_format=file_format)
    pd.testing.assert_frame_equal(cl.fit("out", "gcm", include_excluded=True), stored)
    # With every default written out it is the same design, so that their data are pooled.
    written, exported = (read_study(Path(f)) for f in ("studies/own.toml", "out/study-v1.toml"))
    assert design_digest(exported) == design_digest(written)


def places(table):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        yield table, key
        if isinstance(value, dict | list):
            yield from places(value)


def test_a_damaged_study_gets_a_message_or_still_runs():
    refused = 0
    for seed in range(400):
        chance, study = random.Random(seed), random_study(seed % 40)
        table, key = chance.choice(list(places(study)))
        if chance.random() < 0.2:
            del table[key]
        else:
            table[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        try:
            read = read_study(save(study))
        except UserError as error:
            refused += 1
            assert "own.toml" in str(error), seed
            assert not any(sign in str(error) for sign in ("^[", "pydantic", "Traceback")), seed
        else:
            for condition in read.conditions:
                assert rehearse(read, condition, cl.Population()), seed
    assert 250 < refused < 400


def test_catch_trials_come_before_anyone_can_meet_the_criterion():
    study = random_study(0)
    learning = {"kind": "learn", "items": ["old"], "blocks": 50, "stop": {"run": 8}}
    study["design"]["phases"] = {"learning": learning | {"catch_trials": 3}}
    save(study | {"conditions": study["conditions"][:1]})
    cl.simulate("own", 10)
    trials = cl.load_study("own", simulated=True)[0]
    assert set(trials.groupby("participant")["catch_passed"].count()) == {3}
    assert trials["trial"][trials["catch_passed"].notna()].max() <= 8


def test_check_notes_a_misspelt_factor_and_a_rule_that_cannot_fire():
    study = random_study(0)
    study["design"]["phases"]["learning"]["catch_trials"] = 1
    study["conditions"] = [
        {"name": "one", "quota": 1, "factors": {"feedback": "full"}},
        {"name": "two", "quota": 1, "factors": {"feeback": "partial"}},
    ]
    notes = " ".join(cl.check(save(study)).notes)
    assert "different factors (feeback; feedback)" in notes
    assert "can exclude nobody" in notes


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ({"delay": "late", "frame": "Expert"}, "no condition has delay `now` and frame `Expert`"),
        ({"delay": "late", "frame": "novice"}, "2 conditions have delay `late` and frame `novice`"),
        ({"delay": "late", "frame": "expert"}, None),
    ],
)
def test_factors_that_fail_to_cross_are_named_before_and_after_the_study(last, reason):
    cells = [("now", "novice"), ("now", "expert"), ("late", "novice")]
    levels = [*({"delay": delay, "frame": frame} for delay, frame in cells), last]
    conditions = [{"name": f"c{n}", "quota": 3, "factors": own} for n, own in enumerate(levels)]
    write_toml("own", blocks("../README.md", "toml")[0], conditions=conditions)
    cl.simulate("own", 12, seed=1)
    for notes in (cl.check("own").notes, cl.contrast("own", simulated=True).notes):
        named = [note for note in notes if "do not cross" in note]
        assert [reason in note for note in named] == [True] * bool(reason)


def test_check_notes_a_bonus_that_was_written_in_cents():
    bonus = {"currency": "£", "per_correct": 2, "cap": 1.5}
    write_toml("own", blocks("../README.md", "toml")[0], design__bonus=bonus)
    assert "£2.00 is promised at once" in " ".join(cl.check("own").notes)


def test_own_images_or_texts_must_say_whether_their_labels_may_be_drawn():
    study = next(
        s for s in map(random_study, range(40)) if "features" not in s["design"]["stimuli"]
    )
    study["design"]["counterbalance"] = {"keys": False}
    with pytest.raises(UserError, match=r"whether the labels mean something.*line \d+"):
        read_study(save(study))
    study["design"]["counterbalance"] = False
    assert not read_study(save(study)).design.counterbalance.labels
