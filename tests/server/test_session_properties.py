"""Any order of retries, reloads, rival tabs and races leaves a gapless log."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.people import Person
from tests.studies import SHORT_PLANKTON, write_study

MOVES = st.lists(
    st.tuples(
        st.sampled_from(["answer", "answer", "race", "retry", "stale", "reload", "other browser"]),
        st.sampled_from(["left", "right"]),
        st.integers(0, 99),
    ),
    min_size=10,
    max_size=40,
)


@settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(moves=MOVES)
def test_the_log_holds_exactly_the_acknowledged_answers(app, moves):
    design = SHORT_PLANKTON | {"max_trials": 12}
    write_study("study", "plankton-probabilistic", {"quota": 10_000}, design=design)
    person = Person(app, "study", f"?id={secrets.token_hex(8)}").start()
    acknowledged, sent = {}, []

    def send(step, answer):
        message = {"token": person.token, "step": step, "answer": answer}
        response = app.test_client().post("/s/study/respond", json=message)
        assert response.status_code in (200, 409, 422)
        if response.status_code == 200:
            sent.append((step, answer))
            if "feedback" in response.json:
                given_back = (answer, response.json["feedback"])
                assert acknowledged.setdefault(step, given_back) == given_back
        return response.status_code

    for move, button, number in moves:
        answer = {"response": button} if person.screen == "learn" else {}
        if move == "answer":
            send(person.step, answer)
        elif move == "race":
            rivals = [answer, answer, {"response": "left"} if answer else {}]
            with ThreadPoolExecutor(3) as pool:
                list(pool.map(send, [person.step] * 3, rivals))
        elif move == "retry" and sent:
            assert send(*sent[number % len(sent)]) == 200
        elif move == "stale":
            send(number % 25, {"response": button})
        elif move == "other browser" and person.session.status == "active":
            person.token = secrets.token_hex(16)
        assert person.arrive().step == len({step for step, _ in sent})

    trials = person.trials
    assert [trial.trial for trial in trials] == list(range(1, len(acknowledged) + 1))
    assert {trial.step: json.loads(trial.answer) for trial in trials} == {
        step: answer for step, (answer, _) in acknowledged.items()
    }
