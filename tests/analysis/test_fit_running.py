"""A long fit: on any number of workers, with progress, and stopped by Ctrl-C."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from categorylab.analysis.fitting import batching, fit
from tests.analysis.model_data import gratings, respond
from tests.documents import blocks
from tests.planning.test_running import cluster  # noqa: F401

# Notes each process that begins to fit, in the file `begun`.
TELLS = """
import os, pathlib
start = Prototypes.__init__
def begin(self, *args, **kwargs):
    pathlib.Path("begun", str(os.getpid())).touch()
    start(self, *args, **kwargs)
Prototypes.__init__ = begin
"""


def test_a_pool_is_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(batching, "WORK_A_CHUNK", 1)
    trials = respond(gratings(4, 60), "gcm", {"specificity": 5})
    one, three = (fit(trials, "gcm", pooled=True, workers=n) for n in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_a_cluster_fits_our_models_and_a_files(cluster):  # noqa: F811
    Path("my_lab.py").write_text(blocks("models.md", "python")[-1], encoding="utf-8")
    trials, models = respond(gratings(2, 40), "gcm", {}), ["gcm", "my_lab.py:MODEL"]
    pd.testing.assert_frame_equal(fit(trials, models, dask=cluster), fit(trials, models, workers=1))


@pytest.mark.skipif(sys.platform == "win32", reason="it signals a process group")
@pytest.mark.parametrize(("people", "models"), [(2, "--model alcove"), (60, "")])
def test_ctrl_c_stops_threads_and_processes_and_writes_nothing(people, models):
    Path("my_lab.py").write_text(blocks("models.md", "python")[-1] + TELLS, encoding="utf-8")
    Path("begun").mkdir()
    gratings(people, 1900).to_csv("trials.csv", index=False)
    line = f"-m categorylab fit trials.csv --model my_lab.py:MODEL {models} --workers 2 -o out"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while process.poll() is None and len(list(Path("begun").iterdir())) < 1 + (people > 2):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        # The pipe closes only when every worker has ended too.
        _, said = process.communicate(timeout=20)
    assert (process.returncode, said.partition("\n")[2].split()) == (1, ["Aborted!"])
    assert not Path("out").exists()
