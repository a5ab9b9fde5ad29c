"""Trial-by-trial loops, compiled by Numba when they are first run."""

from collections.abc import Callable
from functools import cache
from threading import Lock

import numpy as np

from categorylab.analysis.models.batch import Batch, distinct_examples
from categorylab.analysis.models.parameters import Values

_first_use = Lock()


def run_loop(loop: Callable[..., None], batch: Batch, values: Values, *names: str) -> np.ndarray:
    """Call `loop(probes, seen, examples, labels, kinds, values, out)` for each person.

    `kinds` numbers the distinct examples. `values` is (candidates, names), and the loop fills `out`
    (categories, candidates, probes).
    """
    with _first_use:
        compiled = _compiled(loop)
    people, probes = batch.seen.shape
    table = np.empty((people, max(len(values[name]) for name in names), len(names)))
    for column, name in enumerate(names):
        table[..., column] = values[name][..., 0].T
    out = np.ones((people, batch.n_categories, table.shape[1], probes))
    arrays = (batch.probes, batch.seen, batch.examples, batch.labels)
    y, seen, x, labels = map(np.ascontiguousarray, arrays)  # other layouts would compile anew
    kinds = np.ascontiguousarray(batch.derived(distinct_examples)[1])
    for i, n in enumerate(batch.n_probes.tolist()):
        compiled(y[i, :n], seen[i, :n], x[i], labels[i], kinds[i], table[i], out[i])
    return np.ascontiguousarray(out.transpose(1, 2, 0, 3))


@cache
def _compiled(loop: Callable[..., None]) -> Callable[..., None]:
    import numba

    # Sums may be reordered, so that they run on vectors. Infinities and NaN keep their meaning.
    relaxed = {"reassoc", "contract", "nsz"}
    return numba.njit(loop, cache=True, nogil=True, fastmath=relaxed, error_model="numpy")
