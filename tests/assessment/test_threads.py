"""Small books never reach the threads, so this one is just large enough."""

import joblib
import numpy as np
from laws import motor

from covermap import assess_coverage
from covermap.assessment.crossfit import BRIEF_CORRECTION_ROWS, BRIEF_LAW_ROWS


def test_folds_on_threads_give_the_sequential_result():
    book = motor(max(BRIEF_LAW_ROWS, BRIEF_CORRECTION_ROWS), 0)

    def assess():
        return assess_coverage(book.X, book.y, *book.scaled_interval(0.75), point=book.point)

    with joblib.parallel_config("threading", n_jobs=2):
        threaded = assess()
    with joblib.parallel_config("sequential"):
        sequential = assess()
    np.testing.assert_array_equal(threaded.eta_hat, sequential.eta_hat)
    assert threaded.p_under == sequential.p_under
    assert threaded.segments.equals(sequential.segments)
